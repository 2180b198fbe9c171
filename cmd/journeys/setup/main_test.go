//go:build unix

// Package setup_test sets repositories up with init, and shares their checks through a team's file.
package setup_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// standIn plans one subtask for codex, approves what it reviews, and implements by adding a file.
const standIn = `#!/bin/sh
[ "$1" = --version ] && echo "stand-in 1.0" && exit
case $PWD in
*/__planner__) coordinate-agents propose --input "$SCRATCH/plan.json" ;;
*/__reviewer__) coordinate-agents verdict --decision REVIEW_APPROVED ;;
*) echo done > note.txt; coordinate-agents done --commit-all ;;
esac
`

// npm installs by making a folder, and runs a script by running the commit's file of that name.
const npm = `#!/bin/sh
case $1 in
ci) [ -f package-lock.json ] && . ./install.sh ;;
install) . ./install.sh ;;
run) . "./$2.sh" ;;
esac
`

const goalID = "task-note"

// machine has stand-ins for the named CLIs and for npm, and a clone in which nothing is set up.
func machine(t *testing.T, programs ...string) *apptest.Repo {
	r := apptest.Empty(t, "repo")
	for _, program := range programs {
		r.Write(filepath.Join(r.Bin, program), standIn)
	}
	r.Write(filepath.Join(r.Bin, "npm"), npm)
	plan := apptest.Graph(goalID, schemas.SubtaskSpec{ID: "note", Implementer: "codex", Spec: "Write a note."})
	plan.ParentTask.Planner, plan.ParentTask.Reviewer = "codex", "codex"
	r.Write(filepath.Join(r.Scratch, "plan.json"), r.Read(r.File(plan)))
	return nodeProject(r)
}

// nodeProject has no lock file. Its tests need the set-up command, and its linter passes.
func nodeProject(r *apptest.Repo) *apptest.Repo {
	r.Write("package.json", `{"scripts": {"test": "x", "lint": "x"}, "devDependencies": {"tester": "1"}}`)
	r.Write(".gitignore", "node_modules\npackage-lock.json\n")
	r.Write("install.sh", "mkdir -p node_modules/tester")
	r.Write("test.sh", `[ -d node_modules/tester ] || { echo "Cannot find module 'tester'"; exit 1; }`)
	r.Write("lint.sh", "true")
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Git("add", ".")
	r.Git("commit", "--quiet", "--message=Start")
	return r
}

func initYes(r *apptest.Repo, flags ...string) api.InitResult {
	r.T.Helper()
	return apptest.Get[api.InitResult](r, append([]string{"init", "--yes"}, flags...)...)
}

// outcomes words each check as NAME=STATE, with + if it passed and ! if it failed.
func outcomes(result api.InitResult) string {
	var words []string
	for _, check := range result.Checks {
		word := fmt.Sprintf("%s=%s", check.SkipName(), check.State)
		if check.Failed() {
			word += "!"
		} else if check.Result != nil {
			word += "+"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func cast(w schemas.Workflow) string {
	return fmt.Sprint(w.Planner, " ", w.Implementer, " ", w.Reviewer)
}

func project(r *apptest.Repo) schemas.ProjectConfig {
	r.T.Helper()
	return *apptest.Get[api.ConfigListResult](r, "config", "list").Project
}

// commands words the project's set-up command and checks.
func commands(r *apptest.Repo) string {
	r.T.Helper()
	config := project(r)
	lines := []string{strings.Join(config.Worktrees.Setup, " ")}
	for _, check := range config.Checks {
		lines = append(lines, strings.Join(append([]string{check.Name + ":", check.Line()}, check.Allow...), " "))
	}
	return strings.Join(lines, "; ")
}
