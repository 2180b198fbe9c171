//go:build install && unix

package installtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// released is the oldest commit whose running sessions this source has to take over.
const released = "a967262"

// olderSource is that commit. A checkout without it stands in, under an earlier version.
func olderSource(r *apptest.Repo) *apptest.Repo {
	if exec.Command("git", "-C", checkout, "cat-file", "-e", released).Run() != nil {
		r.T.Logf("this checkout lacks %s; upgrading from its own source", released)
		source := clone(r, "older")
		const file = "cmd/internal/wire/build.go"
		source.Write(file, strings.Replace(source.Read(file), `"`+wire.Version+`"`, `"0.0.1"`, 1))
		return source
	}
	return sourceAt(r, released)
}

// sourceAt is the source of a commit in this checkout's history.
func sourceAt(r *apptest.Repo, commit string) *apptest.Repo {
	r.T.Helper()
	archive := filepath.Join(r.Scratch, "released.tar")
	if out, err := exec.Command("git", "-C", checkout, "archive", "--output", archive, commit).CombinedOutput(); err != nil {
		r.T.Fatalf("this test needs a clone with the whole history, for %s: %s", commit, out)
	}
	source := r.In(filepath.Join(r.Scratch, "older"))
	r.Must(os.Mkdir(source.Root, 0o755))
	build(source, "tar", "-xf", archive)
	return source
}

func TestAnUpgradeKeepsRunningAgents(t *testing.T) {
	r := apptest.Empty(t, "repo")
	older, newer := olderSource(r), clone(r, "newer")
	build(older, "make", "build")
	program := filepath.Join(r.Bin, "coordinate-agents")
	r.Must(os.Rename(older.Path("bin/coordinate-agents"), program))
	r.OlderRelease = true
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("README.md", "hello\n")
	r.AddShell("shell")
	r.Do("task", "create", "--id", "task-tea", "--title", "Tea", "--spec", "Make tea.", "--worktree", "--planner", "shell", "--implementer", "shell", "--reviewer", "shell")
	r.Do("task", "dispatch", "task-tea")
	session := apptest.Get[api.SessionListResult](r, "session", "list").Sessions[0]
	id := string(session.ID)
	say := func(line, answer string) {
		t.Helper()
		r.Do("session", "write", id, "$ "+line)
		output := ""
		if !apptest.Eventually(func() bool {
			output = r.Run("session", "read", id).Stdout
			return strings.Contains(output, answer)
		}) {
			t.Fatalf("the agent never said %q:\n%s", answer, output)
		}
	}
	say(`kind=green; echo "I chose $kind"`, "I chose green")
	oldDaemon := *r.Daemon().PID

	build(newer, "make", "install", "PREFIX="+filepath.Dir(r.Bin))
	r.OlderRelease = false
	say(`echo "it is still $kind"`, "it is still green")
	daemon := r.Daemon()
	if *daemon.PID == oldDaemon || daemon.Version != wire.Version || !apptest.Eventually(func() bool { return !apptest.Alive(oldDaemon) }) {
		t.Errorf("the daemon %d was not replaced: %+v", oldDaemon, daemon)
	}
	apptest.WantAll(t, r.Run("session", "read", id).Stdout, "I chose green")

	typeAttached(r, id, `$ echo "attached to $kind"`, "attached to green")

	r.Do("session", "write", id, `$ echo $kind > tea; coordinate-agents done --commit-all --summary "$kind tea"`)
	r.Do("task", "wait", "task-tea")
	apptest.Same(t, "the task", apptest.Get[api.TaskResult](r, "task", "status").Task.Status, schemas.TaskStatusReviewing)
	apptest.WantAll(t, r.Run("task", "diff").Stdout, "+green")
	apptest.Same(t, "the launches", strings.Join(r.Launches(), " "), id)
	r.Do("journal", "verify")
	r.Do("journal", "replay")

	build(newer, "make", "install", "PREFIX="+filepath.Dir(r.Bin))
	r.Do("status")
	apptest.Same(t, "the daemon after installing the same build", *r.Daemon().PID, *daemon.PID)
}

// typeAttached attaches on a terminal, types a line, and detaches once it has seen the answer.
func typeAttached(r *apptest.Repo, id, line, answer string) {
	r.T.Helper()
	viewer := r.Command("coordinate-agents", "session", "attach", id)
	terminal, err := pty.StartWithSize(viewer, &pty.Winsize{Cols: 120, Rows: 30})
	r.Must(err)
	defer terminal.Close()
	defer time.AfterFunc(apptest.Patience, func() { _ = viewer.Process.Kill() }).Stop()
	var seen []byte
	for _, step := range [][2]string{{"detaches", line + "\r"}, {answer, "\x1d"}, {"Detached", ""}} {
		for chunk := make([]byte, 4096); !bytes.Contains(seen, []byte(step[0])); {
			n, err := terminal.Read(chunk)
			seen = append(seen, chunk[:n]...)
			if err != nil {
				r.T.Fatalf("the viewer ended (%v) without showing %q:\n%q", viewer.Wait(), step[0], seen)
			}
		}
		_, _ = terminal.WriteString(step[1])
	}
	r.Must(viewer.Wait())
}
