//go:build unix

package display_test

import (
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const initQuestion = "Set the repository up like this?"

// makeRepo is newcomersRepo with a "claude" too, and with the make targets test, lint and check, of which lint fails.
func makeRepo(t *testing.T) *apptest.Repo {
	r := newcomersRepo(t)
	r.Write(filepath.Join(r.Bin, "claude"), scriptedCodex)
	r.Write(filepath.Join(r.Bin, "make"), "#!/bin/sh\n[ $1 != lint ] || { echo a stray semicolon; exit 2; }\n")
	r.Git("rm", "--quiet", "go.mod")
	r.Commit("Makefile", "test:\nlint:\ncheck:\n")
	return r
}

func TestInitAsksOnATerminal(t *testing.T) {
	t.Parallel()
	r := makeRepo(t)
	for keys, code := range map[string]int{"\n": 0, "n\n": 0, "y\x03": 130} {
		term := onTerminal(r, 100, 60, "init")
		term.answer(initQuestion, 1, keys)
		term.end(code)
	}
	apptest.Same(t, "events", len(r.Events()), 0)

	term := onTerminal(r, 100, 200, "init")
	term.answer(initQuestion, 1, "r\n")
	term.answer("Who plans?", 1, "gemini\n")
	term.answer("Who plans?", 2, "claude\n")
	term.answer("Who implements?", 1, "\n")
	term.answer("Who reviews?", 1, "\n")
	term.answer(initQuestion, 2, "c\n")
	term.answer("Which are to be left out?", 1, "check\n")
	term.answer(initQuestion, 3, "y\n")
	term.answer("Adopt lint, though it fails now?", 1, "y\n")
	term.answer("Share the checks with your team?", 1, "y\n")
	screen, _ := term.end(0)
	wantAll(t, screen, "a stray semicolon", "The repository is set up", `coordinate-agents run "GOAL" --excuse lint`)
	project := apptest.Get[api.ConfigListResult](r, "config", "list").Project
	apptest.Same(t, "the roles", project.Workflow, schemas.Workflow{Planner: "claude", Implementer: "codex", Reviewer: "claude"})
	apptest.Same(t, "the checks", schemas.ShellLine(project.CheckNames()...), "test lint")
	apptest.Contains(t, "the team's file", r.Read(schemas.TeamChecksFile), `"test"`, `"lint"`)
}

func TestRunOffersInitAndTheTeamsChecks(t *testing.T) {
	t.Parallel()
	const offer = `Run "coordinate-agents init" first?`
	r := makeRepo(t)
	term := onTerminal(r, 100, 60, "run", "add CSV export")
	term.answer(offer, 1, "\n")
	screen, _ := term.end(1)
	wantAll(t, words(screen), "`coordinate-agents init` gives the roles")

	r.Commit(schemas.TeamChecksFile, `{"checks": [{"name": "ours", "command": ["make", "test"]}]}`)
	term = onTerminal(r, 100, 200, "run", "add CSV export", "--yes")
	term.answer(offer, 1, "y\n")
	term.await("ours: make test")
	term.answer("Trust these commands?", 1, "t\n")
	term.answer(initQuestion, 1, "y\n")
	term.end(0)
	apptest.Same(t, "the state", r.GraphOf("task-add-csv-export").State, schemas.GraphApproved)

	r.Commit(schemas.TeamChecksFile, `{"checks": [{"name": "ours", "command": ["make", "lint"]}]}`)
	r.Commit(schemas.TeamFolder+"/all.md", "Keep commits small.")
	term = onTerminal(r, 100, 200, "run", "add CSV export", "--yes")
	term.await("ours: make lint")
	term.answer("Trust these commands?", 1, "k\n")
	term.answer("Trust these instructions?", 1, "t\n")
	screen, _ = term.end(0)
	wantTimes(t, screen, offer, 0)
}
