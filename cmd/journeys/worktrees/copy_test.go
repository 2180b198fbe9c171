//go:build unix

package worktrees_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// describe gives the names and contents of all files in folders, but for our own state.
func describe(r *apptest.Repo, folders ...string) string {
	r.T.Helper()
	if !r.Exists(r.Bin + "/find") {
		r.Need("find", "cksum", "sort")
	}
	return shell(r.In(".."), "find "+strings.Join(folders, " ")+" -name agent-bus -prune -o -type f -exec cksum {} + -o -print | sort")
}

func createTask(r *apptest.Repo, script string) {
	r.T.Helper()
	r.Do("task", "create", "Work", "--id", "task-one", "--implementer", "fake", "--spec", "RUN: "+script)
}

func land(r *apptest.Repo) {
	r.T.Helper()
	r.Do("graph", "review", id, "--decision", "REVIEW_APPROVED")
	r.Do("release", "approve", id, "--confirm", schemas.ReleaseWord)
	r.Do("release", "land", id)
}

func TestWorkForTheCheckoutFollowsIt(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"copied":               "cp -a repo new",
		"renamed-and-replaced": "mv repo new; git clone -q new repo",
	} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			createTask(r, "echo x > work.txt; report; exit")
			r.Do("workspace", "create", "--planner", "fake", "--implementer", "fake", "--session-wait-ms", "0")
			r.Do("workspace", "close", "--all")
			r.Shutdown()
			shell(r.In(".."), script)
			before, here := describe(r, "repo"), r.In("../new")

			here.Do("task", "dispatch")
			here.Do("task", "wait")
			apptest.Same(t, "the work", here.Git("show", "main:work.txt"), "x")
			pair := apptest.Get[api.WorkspaceListResult](here, "workspace", "list").Workspaces[0]
			pair = apptest.Get[api.WorkspaceResult](here, "workspace", "restart", string(pair.ID), "--session-wait-ms", "0").Workspace
			apptest.Same(t, "where the pair works", pair.Checkout, here.Root)
			apptest.Same(t, "what is at the old path", describe(r, "repo"), before)
			apptest.Same(t, "the replay", apptest.Get[api.JournalReplayResult](here, "journal", "replay").MatchesLive, true)
		})
	}
}

func TestAnImportedJournalLeadsIntoNoOtherRepository(t *testing.T) {
	r := begin(t)
	createTask(r, "echo x > work.txt; report; exit")
	r.Do("journal", "export", "--output", r.Scratch+"/export")
	r.Git("clone", "--quiet", ".", "../clone")
	clone := r.In("../clone")
	clone.Do("journal", "import", "--input", r.Scratch+"/export")
	clone.Fails(schemas.CodeNotARepository, "task", "dispatch")
}

func TestACopyMadeInMidRunLeavesTheOriginalAtWork(t *testing.T) {
	r := begin(t)
	inWorktree, inCheckout := r.Gate("worktree"), r.Gate("checkout")
	createTask(r, "echo $ROUND > work.txt; [ $ROUND = 1 ] && gate checkout; report; exit")
	r.Do("task", "dispatch", "task-one", "--session-wait-ms", "0")
	inCheckout.Reached()
	start(r, "echo $ROUND > a.txt; [ $ROUND = 1 ] && gate worktree; report; exit")
	inWorktree.Reached()
	sessions := apptest.Get[api.SessionListResult](r, "session", "list").Sessions
	r.KillDaemon() // so that no file changes under cp
	shell(r.In(".."), "cp -a repo copy")
	r.Do("task", "list")
	const files = "repo/work.txt repo/.git/index repo/.git/refs/heads repo/.git/worktrees/a/gitdir repo.worktrees"
	before, copied := describe(r, files), r.In("../copy")

	for _, session := range sessions {
		copied.Run("session", "write", string(session.ID), "--input", "exit")
		copied.Do("session", "close", string(session.ID))
	}
	copied.Do("task", "resume", "task-one")
	copied.Do("task", "dispatch", "task-one")
	copied.Do("task", "wait", "task-one")
	copied.Do("graph", "stop", id)
	finish(copied)
	land(copied)
	copied.Do("gc", "--older-than", "0")
	copied.Git("worktree", "repair")
	apptest.Same(t, "the copy's work", copied.Git("show", "main:work.txt", "main:a.txt"), "2\n2")
	apptest.Same(t, "the original", describe(r, files), before)

	inCheckout.Open()
	inWorktree.Open()
	r.Do("task", "wait", "task-one")
	r.Do("graph", "wait", id)
	apptest.Same(t, "the original's work", r.Git("show", "main:work.txt", "coordinate-agents/"+id+"/a:a.txt"), "1\n1")
}

func TestACopyGoesOnInWorktreesOfItsOwn(t *testing.T) {
	t.Parallel()
	for name, layout := range map[string]struct{ dir, script, original, copied, draft string }{
		"beside":            {"", "cp -a repo copy", "repo", "copy", "edit"},
		"of-the-same-name":  {"", "cp -a repo repo.git", "repo", "repo.git", "edit"},
		"original-renamed":  {"", "cp -a repo copy; mv repo old", "old", "copy", "edit"},
		"with-the-folder":   {"", "mkdir scratch/copy; cp -a repo repo.worktrees scratch/copy", "repo", "scratch/copy/repo", "later"},
		"worktrees-inside":  {"trees", "cp -a repo copy", "repo", "copy", "later"},
		"one-chosen-folder": {"../trees", "cp -a repo copy", "repo", "copy", "edit"},
	} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			if layout.dir != "" {
				r.Do("config", "set", "worktrees.dir", layout.dir)
			}
			worktree := leaveDraft(r)
			r.Shutdown()
			r.Write(worktree+"/draft", "later")
			top := r.In("..")
			shell(top, layout.script)
			original, copied := top.In(layout.original), top.In(layout.copied)
			before := describe(r, layout.original, worktree)

			apptest.Same(t, "the copy's draft", copied.Git("show", finish(copied)+":draft"), layout.draft)
			copied.Do("graph", "cleanup", id)
			apptest.Same(t, "the original", describe(r, layout.original, worktree), before)
			apptest.Same(t, "the original's draft", original.Git("show", finish(original)+":draft"), "later")
			apptest.Same(t, "its worktree", string(original.SubtaskOf(id, "a").WorktreePath), worktree)
		})
	}
}

func TestACopyLeavesTheUsersLinkedWorktreesAlone(t *testing.T) {
	r := begin(t)
	r.Git("worktree", "add", "--quiet", "-b", "feature", "../feature")
	feature := r.In("../feature")
	r.Do("agent", "add", "desk", "--bus-only")
	createTask(feature, "echo x > work.txt; report; exit")
	feature.Do("task", "create", "Work", "--id", "task-desk", "--implementer", "desk", "--spec", "Work.")
	feature.Do("graph", "create", "--input", r.File(apptest.Graph(id, apptest.Writes("a"))))
	feature.Do("task", "dispatch", "task-desk", "--session-wait-ms", "0")
	feature.Write("draft", "x\n")
	r.Shutdown()
	shell(r.In(".."), "cp -a repo copy; cp -a feature feature-copy")
	before, copied := describe(r, "repo", "feature"), r.In("../copy")

	copied.Fails(schemas.CodeNotARepository, "bus", "send", "--from", "desk", "--to", "codex", "--type", schemas.MessageDone, "--subject", "Done", "--body", "Task ID: task-desk", "--path", "draft")
	copied.Do("task", "stop", "task-desk")
	copied.Fails(schemas.CodeNotARepository, "task", "dispatch", "task-one")
	finish(copied)
	land(copied)
	copied.Fails(schemas.CodeWorktreeConflict, "release", "land", id, "--into", "feature")
	apptest.Contains(t, "the refusal", r.In("../feature-copy").Fails(schemas.CodeNotARepository, "task", "dispatch", "task-one").Message, "is a copy")
	apptest.Same(t, "the original", describe(r, "repo", "feature"), before)
}

func TestCleanupAfterARenameInMidRunKeepsTheEdits(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{"outside": "../trees", "inside": "trees"} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			r.Do("config", "set", "worktrees.dir", dir)
			gate := r.Gate("work")
			start(r, "[ $ROUND = 1 ] && echo edit > draft && gate work; report; exit")
			gate.Reached()
			shell(r.In(".."), "mv repo new; git -C new worktree prune")
			moved := r.In("../new")

			saved := apptest.Get[api.GraphRecoveryResult](moved, "graph", "cleanup", id).Outcomes[0].SavedRef
			apptest.Same(t, "the saved draft", moved.Git("show", saved+":draft"), "edit")
			apptest.Same(t, "the draft", moved.Git("show", finish(moved)+":draft"), "edit")
			apptest.Same(t, "something is at the old path", r.Exists("."), false)
		})
	}
}

func TestARenameEndsAnAgentInTheCheckout(t *testing.T) {
	r := begin(t)
	gate := r.Gate("work")
	createTask(r, "[ $ROUND = 1 ] && echo edit > draft && gate work; report; exit")
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	gate.Reached()
	first := *apptest.Get[api.SessionListResult](r, "session", "list").Sessions[0].PID
	shell(r.In(".."), "mv repo new")
	moved := r.In("../new")

	moved.Do("task", "resume")
	apptest.Same(t, "the first agent lives", apptest.Alive(first), false)
	moved.Do("task", "dispatch")
	moved.Do("task", "wait")
	apptest.Same(t, "the draft", moved.Git("show", "main:draft"), "edit")
}
