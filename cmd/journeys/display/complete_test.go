//go:build unix

package display_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

// tab gives the answer to a Tab at the end of a line.
func tab(r *apptest.Repo, line string) string {
	r.T.Helper()
	words := strings.Split(line, " ")
	last := len(words) - 1
	result := r.Run(slices.Concat([]string{"__complete", "=" + words[last]}, words[:last])...)
	if result.Code != 0 || result.Stderr != "" {
		r.T.Errorf("%q: %+v", line, result)
	}
	return result.Stdout
}

// wantOffered asks again while a busy machine keeps the daemon from answering in time.
func wantOffered(r *apptest.Repo, line, want string) {
	r.T.Helper()
	var got []string
	if !apptest.Eventually(func() bool {
		began := time.Now()
		got = nil
		for offer := range strings.Lines(tab(r, line)) {
			got = append(got, strings.Fields(offer)[0])
		}
		return time.Since(began) < 2*time.Second
	}) || strings.Join(got, " ") != want {
		r.T.Errorf("%q offers %q, not %q", line, got, want)
	}
}

func repoToComplete(t *testing.T) *apptest.Repo {
	r := apptest.New(t)
	r.Do("task", "create", "--id", "task-tea", "--title", "Tea: $(touch made) \x1b[2J\ntask-forged", "--planner", "fake", "--implementer", "fake", "--reviewer", "fake")
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-search", apptest.Writes("index"), apptest.Writes("query"))))
	r.Write("plan-of-work.json", "{}")
	return r
}

func TestATabOffersWhatFitsThere(t *testing.T) {
	t.Parallel()
	r := repoToComplete(t)
	r.AddShell("shell")
	ended := string(apptest.Get[api.SessionOpenResult](r, "session", "open", "shell").Session.ID)
	r.Do("session", "close", ended, "--no-graceful")
	live := string(apptest.Get[api.SessionOpenResult](r, "session", "open", "shell").Session.ID)
	for line, want := range map[string]string{
		"gr":                                 "graph",
		"scr":                                "",
		"--v":                                "--version",
		"help rel":                           "release",
		"daemon st":                          "status stop",
		"--json release ":                    "approve land restore",
		"task list --s":                      "--status --search",
		"session close --no":                 "--no-graceful",
		"task list --status rev":             "REVIEWING",
		"task review --decision=C":           "--decision=CHANGES_REQUESTED",
		"task status ":                       "task-tea",
		"task create --id ":                  "",
		"task graph-status --id ":            "task-search",
		"report task-":                       "task-search task-tea",
		"graph diff task-search ":            "index query",
		"graph stop --id task-search q":      "query",
		"graph amend task-search --subtask ": "index query",
		"graph diff task-none ":              "",
		"session read ":                      live + " " + ended,
		"session write ":                     live,
		"run --implementer sh":               "shell",
		"config get agent.fake.c":            "agent.fake.command",
		"run --input ":                       ":files",
		"run --goal-file ":                   ":files",
		"check add test -- ":                 ":files",
		"nonsense --":                        "",
	} {
		wantOffered(r, line, want)
	}
	wantOffered(r.In(r.Scratch), "--root "+r.Root+" task status ", "task-tea")
	if answer := tab(r, "task status "); strings.Contains(answer, "\x1b") {
		t.Errorf("a title reaches the terminal: %q", answer)
	}
	pair := apptest.Get[api.WorkspaceResult](r, "workspace", "create", "--planner", "shell", "--implementer", "shell", "--share-checkout").Workspace.ID
	wantOffered(r, "workspace close ", string(pair))
}

func TestATabWakesADaemonButMakesNoJournal(t *testing.T) {
	t.Parallel()
	fresh := apptest.Empty(t, "fresh")
	wantOffered(fresh, "task status ", "")
	fresh.Git("init", "--quiet")
	wantOffered(fresh, "task status ", "")
	wantOffered(fresh, "agent add mine --adapter gen", "generic-cli")
	if fresh.Exists(".git/agent-bus") || fresh.Exists(".agent-bus") {
		t.Error("a Tab wrote to the repository")
	}

	r := repoToComplete(t)
	r.Do("daemon", "stop")
	wantOffered(r, "task status ", "task-tea")

	old, newer := *r.Daemon().PID, *r
	newer.Bin = r.Scratch
	r.Must(os.WriteFile(filepath.Join(newer.Bin, "coordinate-agents"), []byte(r.Read(filepath.Join(r.Bin, "coordinate-agents"))), 0o700))
	// Running it fails as busy while a process forked during that write has yet to start its own program.
	apptest.Eventually(func() bool { return newer.Command("coordinate-agents", "--version").Run() == nil })
	wantOffered(&newer, "task status ", "task-tea")
	apptest.Same(t, "the daemon after a newer program's Tab", *r.Daemon().PID, old)
}

func TestRealShellsComplete(t *testing.T) {
	t.Parallel()
	for shell, c := range map[string]struct{ args, load string }{
		"bash": {"--norc", `eval "$(coordinate-agents completion bash)"`},
		"zsh":  {"-f", `autoload -U compinit; compinit -u -D; source <(coordinate-agents completion zsh)`},
		"fish": {"--no-config", `set fish_autosuggestion_enabled 0; coordinate-agents completion fish | source`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil && os.Getenv("CI") == "" {
				t.Skip(err)
			}
			r := repoToComplete(t).With("TERM=xterm")
			r.Need(shell)
			term := commandOnTerminal(r, 160, 60, r.Command(shell, c.args))
			term.press(c.load + "; printf 'is %s\\n' loaded\r")
			term.await("is loaded")
			for _, step := range [][2]string{
				{"gra\tdif\ttask-s\tq\t", "graph diff task-search query"},
				{"task stat\t\t--js\t", "task status task-tea --json"},
				{"task list --status=REV\t", "task list --status=REVIEWING"},
				{"task review --decision cha\t", "task review --decision CHANGES_REQUESTED"},
				{"graph create --input plan-\t", "graph create --input plan-of-work.json"},
				{"graph validate --input=plan-\t", "graph validate --input=plan-of-work.json"},
			} {
				term.press("coordinate-agents " + step[0])
				term.await("coordinate-agents " + step[1])
				term.press("\x15")
			}
			term.press("exit 0\r")
			term.end(0)
			if r.Exists("made") {
				t.Error("the shell ran a title")
			}
		})
	}
}
