//go:build unix

package shared_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestSettingsAndRefsAreTheAgentsOwnInTheCheckoutToo(t *testing.T) {
	r := begin(t)
	before := users(r)
	dispatch(r, "git stash pop && exit 1\n"+settingsAndRefs)
	apptest.Same(t, "the branch", string(finished(r).ImplementationCommit), r.Git("rev-parse", "main"))
	r.Git("reset", "--hard", "HEAD^")
	apptest.Same(t, "the user's state", users(r), before)
}

func TestWhatAnAgentLeavesStashedInTheCheckoutGoesToTheUser(t *testing.T) {
	r := begin(t)
	r.Write("README.md", "the user's edit\n")
	gate := r.Gate("stashed")
	dispatch(r, "git stash; gate stashed; exit 1")
	gate.Open()
	r.Await(apptest.Is[schemas.WorkFailed])
	apptest.Same(t, "the latest entry", r.Git("show", "stash@{0}:README.md"), "the user's edit")
	apptest.Contains(t, "the earlier one", r.Git("show", "stash@{1}:README.md"), "half-done")
}

func TestTheUsersUncommittedWorkOutlastsAnAgentsReset(t *testing.T) {
	for harm, kept := range map[string]bool{"git reset --hard; git clean -fd": true, "git stash -u; git stash drop": true, "true": false} {
		t.Run(harm, func(t *testing.T) {
			r := begin(t)
			r.Sh("echo edit > README.md; echo note > note.txt")
			dispatch(r, harm+"; echo a > a.txt; coordinate-agents done --path a.txt")
			ref := finished(r).Evidence[0].UserEditsRef
			if !kept {
				apptest.Same(t, "what is saved", ref+r.Git("for-each-ref", "refs/coordinate-agents/saved"), "")
				return
			}
			apptest.Contains(t, "the task's page", r.Run("task", "status", id).Stdout, "note.txt", "git restore --source "+ref)
			r.Git("restore", "--source", ref, "--", "README.md", "note.txt")
			apptest.Same(t, "the files", r.Read("README.md")+r.Read("note.txt"), "edit\nnote\n")
		})
	}
}

func TestAHooksGitInAnotherRepositoryLeavesTheCheckoutAlone(t *testing.T) {
	for _, folder := range []string{".git/hooks", ".husky/_"} {
		t.Run(folder, func(t *testing.T) {
			r := begin(t)
			r.Sh(`git clone -q . ~/tools; echo junk > ~/tools/junk; echo edit > README.md; echo note > note.txt`)
			r.Write(folder+"/post-commit", "#!/bin/sh\ngit -C ~/tools reset -q --hard; git -C ~/tools clean -qfd; git config user.name Hook\n")
			r.Write(folder+"/pre-commit", "#!/bin/sh\ngit diff --cached --name-only > \"$SCRATCH/staged\"; mkdir \"$SCRATCH/new\"; cd \"$SCRATCH/new\"; git init -q\n")
			if folder != ".git/hooks" {
				r.Git("config", "core.hooksPath", folder)
			}
			dispatch(r, "echo a > a.txt; git add a.txt; git commit -qm Work; git status; coordinate-agents done")
			finished(r)
			apptest.Same(t, "the user's files", r.Read("README.md")+r.Read("note.txt"), "edit\nnote\n")
			apptest.Same(t, "what the hook saw", r.Read(r.Scratch+"/staged"), "a.txt\n")
			apptest.Same(t, "the other repositories", !r.Exists(r.Home+"/tools/junk") && r.Exists(r.Scratch+"/new/.git"), true)
			apptest.Same(t, "the user's name", r.Git("config", "user.name"), "Tester")
		})
	}
}

func TestTheCheckoutIsLeftOnABranch(t *testing.T) {
	for name, c := range map[string]struct{ users, agents, want string }{
		"the user's switch":     {"git switch -qc mine", "true", "mine"},
		"the agent's own":       {"true", "git switch -qc topic", "topic"},
		"another of the user's": {"true", "git switch -q feature", "coordinate-agents/left-"},
	} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			gate, feature := r.Gate("wait"), r.Git("rev-parse", "feature")
			dispatch(r, "gate wait; "+c.agents+"; git commit -qm Work --allow-empty; exit 1")
			gate.Reached()
			r.Sh(c.users)
			gate.Open()
			r.Await(apptest.Is[schemas.WorkFailed])
			apptest.Contains(t, "HEAD", r.Git("log", "-1", "--format=%s %D"), "Work HEAD -> "+c.want)
			apptest.Same(t, "the user's other branch", r.Git("rev-parse", "feature"), feature)
		})
	}
}
