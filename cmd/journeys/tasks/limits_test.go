//go:build unix

package tasks_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// under runs commands of the program in a shell that has first run settings.
func under(r *apptest.Repo, settings string, lines ...string) {
	r.T.Helper()
	script := settings + "; coordinate-agents " + strings.Join(lines, "; coordinate-agents ")
	if result := r.Launch(r.Command("sh", "-ec", script)).Wait(); result.Code != 0 {
		r.T.Fatalf("%s: %+v", script, result)
	}
}

func hasModes(r *apptest.Repo, modes map[string]fs.FileMode) {
	r.T.Helper()
	for name, want := range modes {
		info, err := os.Stat(r.Path(name))
		r.Must(err)
		apptest.Same(r.T, "the mode of "+name, info.Mode().Perm(), want)
	}
}

// notesLimits is shell that appends to a file its umask, and its limits on open files and file size.
func notesLimits(name string) string {
	return `echo $(umask) $(ulimit -S -n) $(ulimit -S -f) $COORDINATE_AGENTS_LIMITS >> "$SCRATCH/` + name + `"`
}

func TestEachCallersUmaskAndLimitsApply(t *testing.T) {
	t.Parallel()
	for name, starter := range map[string]string{
		"open":  "umask 000; ulimit -S -n 300; ulimit -S -f 1",
		"tight": "umask 077; ulimit -n 200; ulimit -f 4000",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.AllowScratch()
			r.AddCheck("test", notesLimits("check"))
			r.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+notesLimits("hook")+"\n")
			create(r, "task-one", notesLimits("agent")+"; mkdir new; echo x > new/file; report; exit", "--worktree")
			r.Do("daemon", "stop")
			r.Must(os.RemoveAll(r.Path(".git/info")))
			under(r, starter, "daemon start")

			under(r, "umask 027; ulimit -S -n 500; ulimit -S -f 90000", "task dispatch", "task wait")
			for _, who := range []string{"agent", "hook", "check"} {
				apptest.Same(t, "the limits of the "+who, noted(r, who), "0027 500 90000\n")
			}
			blob := r.Git("rev-parse", "coordinate-agents/task-one:new/file")
			hasModes(r, map[string]fs.FileMode{
				r.Worktree("task-one"): 0o750, r.Worktree("task-one", "README.md"): 0o640, ".git/objects/" + blob[:2] + "/" + blob[2:]: 0o440,
			})

			under(r, "umask 022", "task review --decision REVIEW_APPROVED", "release approve task-one --confirm "+schemas.ReleaseWord, "release land task-one")
			hasModes(r, map[string]fs.FileMode{"new": 0o755, "new/file": 0o644, ".git/index": 0o644, ".git/agent-bus/limits": 0o700})
		})
	}
}

func TestTheDispatchersUmaskOutlastsTheDaemon(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("work")
	create(r, "task-one", "gate work; "+works)
	under(r, "umask 027", "task dispatch --session-wait-ms 0")
	gate.Reached()
	under(r, "umask 000", "daemon stop", "daemon start")
	gate.Open()
	r.Do("task", "wait")
	hasModes(r, map[string]fs.FileMode{".git/index": 0o640})
}

func TestADaemonThatCanApplyTheLimitsStays(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	first := *r.Daemon().PID
	under(r, "umask 077; ulimit -n 100", "task create Work")
	r.Do("task", "create", "More")
	apptest.Same(t, "the daemon", *r.Daemon().PID, first)
}
