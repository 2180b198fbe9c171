//go:build unix

package setup_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const proposed = "npm install --no-package-lock; test: npm run test; lint: npm run lint"

func TestInitAndRunAreAllThatItTakes(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex", "claude")
	goal := []string{"run", "add a note", "--id", goalID, "--yes"}
	apptest.Contains(t, "the hint", r.Fails(schemas.CodeExecutableNotFound, goal...).Hint, "coordinate-agents init")

	// Neither an ignored lock file nor an edit is part of HEAD.
	r.Write("package-lock.json", "{}")
	r.Write("lint.sh", "exit 1")
	result := r.Run("init", "--yes")
	apptest.Same(t, "the exit code", result.Code, 0)
	apptest.WantAll(t, result.Stderr, "Trying", "npm install --no-package-lock", "npm run test")
	apptest.WantAll(t, result.Stdout, "planner, implementer", "adopted", "passed", `coordinate-agents run "GOAL"`)
	apptest.Same(t, "the commands", commands(r), proposed)
	apptest.Same(t, "the checkout", r.Git("status", "--porcelain"), "M lint.sh")
	apptest.Same(t, "the worktrees", strings.Count(r.Git("worktree", "list"), "\n"), 0)

	graph := r.RunsTo(schemas.StopApproved, goal...).Graph
	apptest.Same(t, "the reviewer", graph.ParentTask.Reviewer, "claude")
	apptest.Same(t, "the checks", strings.Join(graph.Subtasks[0].Evidence[0].Checks.Names, " "), "test lint")
}

func TestWithoutYesInitOnlyProposes(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	result := r.Run("init")
	apptest.Same(t, "the exit code", result.Code, 0)
	apptest.WantAll(t, result.Stdout, "npm run test", "Nothing was run or changed", "coordinate-agents init --yes")
	proposal := apptest.Get[api.InitResult](r, "init", "--share", "--skip", "lint")
	apptest.Same(t, "the proposal", outcomes(proposal), "setup=proposed test=proposed lint=left-out")
	apptest.Same(t, "events", len(r.Events()), 0)
	for _, path := range []string{".agent-bus", ".coordinate-agents", r.Worktree(), proposal.UserConfigPath} {
		apptest.Same(t, path, r.Exists(path), false)
	}
}

func TestTheReviewerComesFromAnotherVendor(t *testing.T) {
	t.Parallel()
	for installed, want := range map[string]string{
		"claude":              "claude claude claude",
		"codex claude gemini": "codex codex claude",
		"gemini agy":          "gemini gemini gemini",
		"gemini agy opencode": "gemini gemini opencode",
		"codex agy":           "codex codex antigravity",
	} {
		t.Run(installed, func(t *testing.T) {
			t.Parallel()
			r := machine(t, strings.Fields(installed)...)
			apptest.Same(t, "the roles", cast(initYes(r, "--no-try").Workflow), want)
			apptest.Same(t, "the project's", cast(project(r).Workflow), want)
		})
	}
}

func TestRolesChosenOnceServeOtherRepositories(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex", "claude", "gemini")
	apptest.Same(t, "remembered", initYes(r, "--no-try", "--planner", "claude", "--reviewer", "gemini").Remembered, true)

	second := nodeProject(r.In("../second"))
	graph := second.RunsTo(schemas.StopApproved, "run", "add a note", "--id", goalID, "--yes").Graph
	apptest.Same(t, "the planner", graph.ParentTask.Planner, "claude")
	apptest.Same(t, "the reviewer", graph.ParentTask.Reviewer, "gemini")

	third := nodeProject(r.In("../third"))
	own := initYes(third, "--no-try", "--implementer", "gemini")
	apptest.Same(t, "a repository's own", cast(own.Workflow), "claude gemini codex")
	apptest.Same(t, "remembered", own.Remembered, false)
	initYes(third, "--no-try", "--remember")
	apptest.Same(t, "the first", cast(project(r).Workflow), "claude codex gemini")
	apptest.Same(t, "a fourth", cast(project(nodeProject(r.In("../fourth"))).Workflow), "claude gemini codex")
}

func TestAnAgentOfOneProjectIsNotRemembered(t *testing.T) {
	t.Parallel()
	r := machine(t)
	r.AddFake("fake")
	result := initYes(r, "--no-try", "--remember")
	apptest.Same(t, "the roles", cast(result.Workflow), "fake fake fake")
	apptest.Same(t, "the user's file", r.Exists(result.UserConfigPath), false)
	apptest.Contains(t, "the warnings", strings.Join(result.Warnings, "\n"), "not remembered")
}

func TestWhatFailsOnHeadIsShownAndNotAdopted(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	r.Commit("lint.sh", "echo a stray semicolon; exit 3")
	r.Commit("Makefile", "test:\nlint:\n")
	result := r.Run("init", "--yes")
	apptest.WantAll(t, result.Stdout, "lint exited with code 3, and so was not adopted", "a stray semicolon", "check add lint -- npm run lint",
		"make-lint could not be started", "make-test is left out, since it most likely repeats")
	apptest.Same(t, "make test was tried", strings.Contains(result.Stderr, "make test"), false)
	apptest.Same(t, "the commands", commands(r), "npm install --no-package-lock; test: npm run test")
	r.RunsTo(schemas.StopApproved, "run", "add a note", "--id", goalID, "--yes")
}

func TestNoCheckIsAdoptedThatNeedsTheFilesOfOneThatIsLeftOut(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	r.Commit("test.sh", "touch node_modules/built; exit 1")
	r.Commit("lint.sh", "[ -e node_modules/built ]")
	apptest.Same(t, "the outcomes", outcomes(initYes(r)), "setup=adopted+ test=left-out! lint=left-out!")
}

func TestInitLeadsARunPastTheUsersOwnChecksThatFail(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	r.Do("check", "add", "red", "--", "sh", "-c", "echo a stray semicolon; exit 1")
	linter := r.Write(filepath.Join(r.Bin, "linter"), "#!/bin/sh\n")
	r.Do("check", "add", "absent", "linter")
	r.Must(os.Remove(linter))
	apptest.WantAll(t, r.Run("init", "--yes").Stdout, "a command that you chose fails", "check remove absent", `run "GOAL" --excuse red`)
	r.Do("check", "remove", "absent")
	r.RunsTo(schemas.StopApproved, "run", "add a note", "--id", goalID, "--yes", "--excuse", "red")
}

func TestASecondVendorThatIsInstalledLaterIsPointedOut(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	apptest.Same(t, "warnings", len(initYes(r, "--no-try").Warnings), 0)
	r.Write(filepath.Join(r.Bin, "claude"), standIn)
	apptest.Contains(t, "the warnings", strings.Join(initYes(r, "--no-try").Warnings, "\n"), "init --reviewer claude")
}

func TestChecksAreTriedWithoutASetUpThatFails(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	r.Commit("install.sh", "mkdir -p node_modules/tester; echo no network; exit 1")
	apptest.Same(t, "the outcomes", outcomes(initYes(r)), "setup=left-out! test=left-out! lint=adopted+")

	r.Do("check", "remove", "lint")
	apptest.WantAll(t, r.Run("init", "--yes", "--skip", "lint").Stdout, "test was tried without the set-up command", "lint is left out, since you asked")
	r.Do("config", "set", "worktrees.setup", `["npm", "install"]`)
	apptest.Same(t, "with the user's own", outcomes(initYes(r)), "setup=kept! test=left-out lint=left-out")
}

func TestATrialIsConfined(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	secret := r.Write(filepath.Join(r.Home, "diary", "today"), "private")
	r.Commit("lint.sh", "cat "+secret)
	result := r.Run("init", "--yes")
	apptest.WantAll(t, result.Stdout, "lint was denied", "coordinate-agents check add lint --allow ", " -- npm run lint")
	apptest.Same(t, "the file was read", strings.Contains(result.Stdout, "private"), false)
}

func TestInitAgainKeepsWhatTheUserHasSet(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex", "claude")
	first := initYes(r)
	events := len(r.Events())
	apptest.Same(t, "again", outcomes(initYes(r)), "setup=kept+ test=kept+ lint=kept+")
	apptest.Same(t, "events", len(r.Events()), events)

	r.Do("check", "remove", "lint")
	r.Do("check", "add", "test", "false")
	r.Do("setup", "configure", "claude", "--role", "all")
	r.Must(os.Remove(filepath.Join(r.Bin, "claude")))
	before := r.Read(first.ProjectConfigPath)
	again := initYes(r)
	apptest.Same(t, "the outcomes", outcomes(again), "setup=kept+ test=kept!")
	apptest.Same(t, "the file", r.Read(first.ProjectConfigPath), before)
	apptest.Same(t, "the suggestion", again.Suggested[0].Name, "lint")
	apptest.Contains(t, "the warnings", strings.Join(again.Warnings, "\n"), "claude keeps its role, but cannot be started")
}

func TestInitRefusesBeforeItChangesAnything(t *testing.T) {
	t.Parallel()
	r := machine(t)
	apptest.Contains(t, "the hint", r.Fails(schemas.CodeExecutableNotFound, "init", "--yes").Hint, "setup configure")
	r.Write(filepath.Join(r.Bin, "codex"), standIn)
	apptest.Contains(t, "the message", r.Fails(schemas.CodeInvalidAgentConfig, "init", "--yes", "--reviewer", "codx").Message, `did you mean "codex"`)
	apptest.Contains(t, "the message", r.Fails(schemas.CodeInvalidArgument, "init", "--yes", "--skip", "lnt").Message, `did you mean "lint"`)
	r.With("COORDINATE_AGENTS_SESSION=session_00000000-0000-4000-8000-000000000000").Fails(schemas.CodeRoleForbidden, "init", "--yes")
	r.In(r.Scratch).Fails(schemas.CodeNotARepository, "init", "--yes")
	r.Git("switch", "--quiet", "--orphan", "empty")
	apptest.Contains(t, "the hint", r.Run("init", "--yes").Stderr, "make a first commit")
	apptest.Same(t, "events", len(r.Events()), 0)
}

func TestAnInterruptedInitSavesNothing(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	gate := r.Gate("install")
	r.AllowScratch()
	r.Commit("install.sh", `read -r _ < "$SCRATCH/gate-install"`)
	process := r.Start("init", "--yes")
	gate.Reached()
	r.Must(process.Cmd.Process.Signal(syscall.SIGINT))
	apptest.Same(t, "the exit code", process.Wait().Code, 130)

	// This one waits for the first to end.
	r.Commit("install.sh", "mkdir -p node_modules/tester")
	apptest.Same(t, "the outcomes", outcomes(initYes(r)), "setup=adopted+ test=adopted+ lint=adopted+")
	apptest.Same(t, "the worktrees", strings.Count(r.Git("worktree", "list"), "\n"), 0)
}
