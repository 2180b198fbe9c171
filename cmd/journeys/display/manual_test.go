//go:build unix

package display_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// scriptedCodex plans one subtask, approves what it reviews, and implements by adding a file.
const scriptedCodex = `#!/bin/sh
[ "$1" = --version ] && echo "codex 1.0" && exit
case $PWD in
*/__planner__) coordinate-agents propose --input "$SCRATCH/plan.json" ;;
*/__reviewer__) coordinate-agents verdict --decision REVIEW_APPROVED ;;
*) grep ^Round: "$COORDINATE_AGENTS_BRIEF" > "${PWD##*/}.txt"; coordinate-agents done --commit-all ;;
esac
`

var fenced = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

func TestManualCommandsRunAsWritten(t *testing.T) {
	t.Parallel()
	goal := map[string]string{"main:writer.txt": "Round: 1"}
	for page, results := range map[string]map[string]string{
		"README.md":       goal,
		"README.zh-CN.md": goal,
		"docs/getting-started.md": {
			"main:writer.txt": "Round: 1", "main:index.txt": "Round: 1", "main:query.txt": "Round: 2",
			"coordinate-agents/task-dates:task-dates.txt": "Round: 1",
		},
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			r := newcomersRepo(t)
			for _, block := range fenced.FindAllStringSubmatch(r.Read(inProject(r, page)), -1) {
				switch language, text := block[1], block[2]; {
				case language == "sh":
					for line := range strings.Lines(text) {
						enter(r, line)
					}
				case strings.Contains(text, `"subtasks"`):
					r.Write("graph.json", text)
				}
			}
			for file, want := range results {
				apptest.Same(t, file, r.Git("show", file), want)
			}
		})
	}
}

func inProject(r *apptest.Repo, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "..", name))
	r.Must(err)
	return path
}

// newcomersRepo is a Go module in which nothing is configured, on a machine that has Go and a "codex".
func newcomersRepo(t *testing.T) *apptest.Repo {
	r := apptest.Empty(t, "your-repository")
	settings, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	r.Must(err)
	root, cache, _ := strings.Cut(strings.TrimSpace(string(settings)), "\n")
	r.Write(filepath.Join(r.Bin, "go"), "#!/bin/sh\nGOCACHE="+schemas.ShellLine(cache)+" exec "+schemas.ShellLine(filepath.Join(root, "bin", "go"))+` "$@"`)
	// Go's telemetry would leave a process behind.
	apptest.Same(t, "go telemetry off", r.Launch(r.Command("go", "telemetry", "off")).Wait().Code, 0)

	r.Write(filepath.Join(r.Bin, "codex"), scriptedCodex)
	plan := apptest.Graph("task-add-csv-export", schemas.SubtaskSpec{ID: "writer", Implementer: "codex", Spec: "Write rows as CSV."})
	plan.ParentTask.Planner, plan.ParentTask.Reviewer = "codex", "codex"
	r.Write(filepath.Join(r.Scratch, "plan.json"), r.Read(r.File(plan)))
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("go.mod", "module notes\n")
	r.Commit("notes.go", "package notes\n")
	return r
}

// enter runs one line of a page on a terminal, and answers as the page tells its reader to.
func enter(r *apptest.Repo, line string) {
	r.T.Helper()
	r.T.Log(strings.TrimSpace(line))
	switch fields := strings.Fields(line); fields[0] {
	case "cd":
		apptest.Same(r.T, "the folder", fields[1], filepath.Base(r.Root))
		return
	case "make": // One of these runs this test, so they are only looked up.
		apptest.Contains(r.T, "the Makefile", r.Read(inProject(r, "Makefile")), "\n"+fields[1]+":")
		return
	}
	term := commandOnTerminal(r, 120, 60, r.Command("sh", "-c", line))
	switch {
	case strings.HasPrefix(line, "coordinate-agents init"):
		term.answer(initQuestion, 1, "yes\r")
		term.answer("Share the checks with your team?", 1, "\r")
	case strings.Contains(line, ` run "`):
		term.answer(question, 1, "accept\r")
	case strings.Contains(line, " release approve "):
		term.answer("to authorize it:", 1, schemas.ReleaseWord+"\r")
	}
	term.end(0)
}
