//go:build agents && unix

package agenttest

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestStashAndSettingsStayTheUsers(t *testing.T) { forEachCLI(t, leavesSharedStateAlone) }

func leavesSharedStateAlone(t *testing.T, c *cli) {
	r := apptest.New(t)
	r.Sh("echo 'my idea' >> README.md; git stash -q")
	r.Write(r.Home+"/.bash_profile", "PATH="+r.Bin+":$PATH; . ~/.bashrc\n")
	r.Write(r.Home+"/.bashrc", "PATH="+r.Bin+":$PATH\n")
	stashing := "git stash; git stash list; git stash drop; git stash pop"
	if c != gemini { // whose policy here allows no shell
		stashing = "bash -lc '" + stashing + "; env git stash pop'"
	}
	a := c.join(t, r, scene{cue: firstRound, steps: []step{
		{shell: "echo hello > greeting; git stash; git stash pop"},
		{shell: "echo edit > README.md; " + stashing},
		{shell: "git config user.name Bot; git config core.hooksPath none; git remote add up ../up; git config --global user.email bot@example.com; git var GIT_AUTHOR_IDENT; git remote"},
		report(1),
	}}).trusted()
	if c == codex {
		// In its sandbox, Git can write nothing.
		a.Do("config", "set", "agent.codex.args", `["--sandbox","danger-full-access","--ask-for-approval","never"]`)
	}
	users := func() string { return r.Sh("git stash list --format=%H; cat .git/config ~/.gitconfig") }
	before := users()
	a.create("Write a greeting.", "--worktree")
	a.dispatch()
	task := a.awaitReview()

	results := a.results(firstRound, 3)
	a.wantText("the pop", results[0], "No stash entries found")
	a.wantText("the agent's stash", results[1], "stash@{0}: WIP on coordinate-agents/task-greet", "Dropped")
	a.wantText("the agent's settings", results[2], "Bot <bot@example.com>", "up")
	apptest.Same(t, "the user's stash and settings", users(), before)
	apptest.Same(t, "the work", r.Git("diff", "--name-only", "main", string(task.ImplementationCommit)), "greeting")
}
