//go:build unix

package tasks_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestDiffCoversEveryRound(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("old name", "a file that is long enough to be followed\n")
	r.Commit("gone", "x\n")
	create(r, "task-one", "mv 'old name' '新 name'; rm gone; report; exit")
	refused(r, schemas.CodeTaskStateConflict, "task", "diff")
	awaitEnd(r, finish(r, "task-one").text("session.id"))
	rework(r, "task-one")
	finish(r, "task-one", "--spec", "RUN: echo more >> README.md; echo y > new; report")
	r.Commit("later", "the user's\n")

	diff := ask(r, "task", "diff").has("truncated=false", "files.3.oldPath=old name")
	apptest.Same(t, "paths", diff.column("files", "path"), "README.md gone new 新 name")
	apptest.Same(t, "statuses", diff.column("files", "status"), "modified deleted added renamed")
	contains(t, "the patch", diff.text("patch"), "+more\n", "-x\n")
}

func TestAHugeDiffIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "yes a-line-of-text | head -n 200000 > big; report")
	finish(r, "task-one")
	if patch := ask(r, "task", "diff").has("truncated=true", "files.#=1").text("patch"); len(patch) > schemas.PatchBytesMax {
		t.Errorf("the patch has %d bytes", len(patch))
	}
}

func TestAWorktreeTaskLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write("README.md", "the user's\n")
	head, status := r.Git("rev-parse", "HEAD"), r.Git("status", "--porcelain")
	play(r, steps(works, "echo draft > draft", "echo edit >> README.md"), "--worktree")
	task := ask(r, "task", "status").has("task.status=REVIEWING")
	worktree, branch, commit := task.text("task.worktreePath"), task.text("task.branch"), task.text("task.implementationCommit")

	saved := ask(r, "task", "cleanup").text("task.savedRef")
	apptest.Same(t, "the worktree exists", r.Exists(worktree), false)
	apptest.Same(t, "the branch", r.Git("rev-parse", branch), commit)
	apptest.Same(t, "the untracked file", r.Git("show", saved+":draft"), "draft")
	apptest.Same(t, "the edit", r.Git("show", saved+":README.md"), "hello\nedit")
	appendsNothing(r, func() { r.Do("task", "cleanup") })
	apptest.Same(t, "the diff", ask(r, "task", "diff").column("files", "path"), "work.txt")

	rework(r, "task-one")
	finish(r, "task-one", "--spec", "RUN: "+works).has("session.reused=false")
	apptest.Same(t, "both rounds", r.Git("show", branch+":work.txt"), "1\n2")
	apptest.Same(t, "HEAD", r.Git("rev-parse", "HEAD"), head)
	apptest.Same(t, "status", r.Git("status", "--porcelain"), status)
}

func TestTheCheckoutTakesOneTaskAtATime(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("work")
	create(r, "task-one", "gate work; "+works)
	create(r, "task-two", works)
	create(r, "task-apart", works, "--worktree")
	begin(r, "task-one")
	appendsNothing(r, func() {
		contains(t, "the refusal", r.Fails(schemas.CodeWorktreeConflict, "task", "dispatch", "task-two", "--spec", "Another.").Message, "task-one")
		refused(r, schemas.CodeTaskAlreadyRunning, "task", "cleanup", "task-one")
	})
	finish(r, "task-apart")
	gate.Open()
	r.Do("task", "wait", "task-one")
	finish(r, "task-two")
	r.Do("task", "cleanup", "task-two")
	apptest.Same(t, "the checkout's file", r.Read("work.txt"), "1\n1\n")
}

// dirty gives the user every kind of uncommitted change, and returns a function
// that describes them.
func dirty(r *apptest.Repo) func() string {
	for _, name := range []string{"both", "unstaged", "deleted", "moved"} {
		r.Commit(name, name+"\n")
	}
	r.Write("both", "staged\n")
	r.Write("added", "staged\n")
	r.Write("intended", "later\n")
	r.Git("add", "both", "added")
	r.Git("add", "--intent-to-add", "intended")
	r.Git("rm", "--quiet", "deleted")
	r.Git("mv", "moved", "renamed")
	r.Write("both", "staged, then edited\n")
	r.Write("unstaged", "edited\n")
	r.Write("notes/untracked", "mine\n")
	return func() string {
		return r.Git("status", "--porcelain", "--untracked-files=all") + r.Git("diff") + r.Git("diff", "--cached") + r.Read("notes/untracked")
	}
}

func TestCommitAllLeavesTheUsersChanges(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	describe := dirty(r)
	before := describe()
	create(r, "task-one", "echo $ROUND >> README.md; echo $ROUND > notes/agent; echo $ROUND > '*'; echo $ROUND > ./-n; report")
	for range 2 {
		finish(r, "task-one")
		apptest.Same(t, "the commit", r.Git("show", "--format=", "--name-only"), "*\n-n\nREADME.md\nnotes/agent")
		apptest.Same(t, "the user's changes", describe(), before)
		rework(r, "task-one")
	}
}

func TestCommitAllRefusesAFileThatBothChanged(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write("README.md", "the user's\n")
	play(r, steps("echo agent >> README.md", "echo x > own", says("mixed", "done --commit-all"), says("apart", "done --commit-all --allow-dirty")))
	heard(r, "mixed").has("error.code=DIRTY_WORKTREE", `error.paths=["README.md"]`)
	heard(r, "apart").has("ok=true", `evidence.uncommittedPaths=["README.md"]`)
	apptest.Same(t, "the commit", r.Git("show", "--format=", "--name-only"), "own")
	apptest.Same(t, "the shared file", r.Read("README.md"), "the user's\nagent\n")
}

func TestTheUsersChangesAloneAreNoWork(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	describe := dirty(r)
	before := describe()
	play(r, says("done", "done --commit-all"))
	heard(r, "done").has("error.code=EVIDENCE_INVALID")
	apptest.Same(t, "the user's changes", describe(), before)
}

func TestEditsOfAFailedRoundCountAsTheAgents(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write("mine", "the user's\n")
	create(r, "task-one", "[ $ROUND = 1 ] && echo half > half && echo Usage limit reached && exit 1; "+works)
	contains(t, "the reason", r.Fails(schemas.CodeAgentExitNonzero, "task", "dispatch", "--session-wait-ms", "80000").Message, "Usage limit reached")
	r.Write("mine too", "the user's\n")
	r.Do("task", "resume")
	finish(r, "task-one")
	apptest.Same(t, "the commit", r.Git("show", "--format=", "--name-only"), "half\nwork.txt")
}

func TestHooksCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"checkout": nil, "worktree": {"--worktree"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			for _, hook := range []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"} {
				r.Write(".git/hooks/"+hook, "#!/bin/sh\necho "+hook+" >> \"$SCRATCH/hooks\"\n")
			}
			r.AllowScratch()
			r.Do("config", "set", "git.hooks", "false")
			create(r, "task-one", works, flags...)
			finish(r, "task-one").has("task.evidence.0.committedForAgent=true", "task.evidence.0.hooksSkipped=true")
			apptest.Same(t, "a hook ran", r.Exists(r.Scratch+"/hooks"), false)
			r.Do("config", "unset", "git.hooks")
			rework(r, "task-one")
			finish(r, "task-one")
			apptest.Same(t, "hooks", noted(r, "hooks"), "pre-commit\nprepare-commit-msg\ncommit-msg\npost-commit\n")
		})
	}
}

func TestACommitThatIsRejectedOrHangsKeepsTheEdits(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*apptest.Repo){
		"hook": func(r *apptest.Repo) {
			r.Write(".git/hooks/pre-commit", "#!/bin/sh\necho the cause >&2; exit 1\n")
			r.Do("config", "set", "git.hooks", "true")
		},
		"passphrase": func(r *apptest.Repo) {
			r.Git("config", "gpg.program", script(r, "signer", "sleep 600"))
			r.Git("config", "commit.gpgSign", "true")
			r.Do("config", "set", "git.commitTimeoutSeconds", "1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			prepare(r)
			play(r, steps("echo x > work.txt", says("done", "done --commit-all")))
			refusal := heard(r, "done").has("error.code=GIT_FAILED").text("error")
			contains(t, "the refusal", refusal, map[string]string{"hook": "the cause", "passphrase": "passphrase"}[name])
			ask(r, "task", "status").has("task.status=WAITING_IMPLEMENTER")
			apptest.Same(t, "the edit", r.Read("work.txt"), "x\n")
			apptest.Same(t, "a lock is left", r.Exists(".git/index.lock"), false)
		})
	}
}
