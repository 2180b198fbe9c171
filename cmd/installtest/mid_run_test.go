//go:build install && unix

package installtest

import (
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// worktreesInCheckout is the last release that kept its worktrees in .agent-bus.
const worktreesInCheckout = "ae4ce70"

// The older release leaves a live agent with uncommitted edits, a failed one with a
// draft, a check that is under way, one that is due, and a subtask that has not begun.
func TestARunOfAnOlderReleaseIsCarriedOnToALanding(t *testing.T) {
	const id = "task-graph"
	r := apptest.Empty(t, "repo")
	older, newer := sourceAt(r, worktreesInCheckout), clone(r, "newer")
	build(older, "make", "build")
	r.Must(os.Rename(older.Path("bin/coordinate-agents"), filepath.Join(r.Bin, "coordinate-agents")))
	r.OlderRelease = true
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("README.md", "hello\n")
	r.AddFake("fake")
	work, check := r.Gate("work"), r.Gate("check")
	script := "#!/bin/sh\n" + `case $PWD in */.agent-bus/*) read -r _ < "$SCRATCH/gate-check" ;; esac` + "\n" + apptest.NoBad
	r.Do("check", "add", "test", r.Write(filepath.Join(r.Bin, "check"), script))
	r.Do("config", "set", "tasks.checkConcurrency", "1")
	r.Do("graph", "create", "--input", r.File(apptest.Graph(id,
		apptest.Sub("live", "echo edit > live.txt; gate work; report; exit"),
		apptest.Sub("failed", "[ $ROUND = 1 ] && echo draft > failed.txt && exit 1; report; exit"),
		apptest.Writes("checked"), apptest.Writes("due"), apptest.Writes("last", "live", "checked"))))
	dispatch := func(subtask string) { r.Do("graph", "dispatch", id, subtask, "--session-wait-ms", "0") }
	dispatch("failed")
	r.Await(apptest.Is[schemas.WorkFailed])
	dispatch("checked")
	check.Reached()
	dispatch("due")
	r.Await(func(e schemas.Event) bool { return e.SubtaskID == "due" && apptest.Is[schemas.SessionEnded](e) })
	run := r.Start("run", id)
	r.Await(apptest.Is[schemas.RunStarted])
	work.Reached()
	r.Must(run.Cmd.Process.Kill())
	oldDaemon := *r.Daemon().PID

	build(newer, "make", "install", "PREFIX="+filepath.Dir(r.Bin))
	r.OlderRelease = false
	r.Do("graph", "resume", id, "failed")
	if *r.Daemon().PID == oldDaemon {
		t.Fatal("the older daemon was not replaced")
	}
	work.Open()
	r.RunsTo(schemas.StopReadyForReview, "run", id)
	r.Do("graph", "review", id, "--decision", "REVIEW_APPROVED")
	r.Do("release", "approve", id, "--confirm", schemas.ReleaseWord)
	r.Do("release", "land", id)

	landed := r.Read("live.txt") + r.Read("failed.txt") + r.Read("checked.txt") + r.Read("due.txt") + r.Read("last.txt")
	apptest.Same(t, "what landed", landed, "edit\ndraft\nchecked 1\ndue 1\nlast 1\n")
	r.WantLaunches("live 1", "failed 1", "failed 2", "checked 1", "due 1", "last 1")
	apptest.Same(t, "the older worktree", string(r.SubtaskOf(id, "failed").WorktreePath), r.Path(".agent-bus/worktrees/"+id+"/failed"))
	apptest.Same(t, "the newer worktree", string(r.SubtaskOf(id, "last").WorktreePath), r.Worktree(id, "last"))
	r.Do("graph", "cleanup", id)
	apptest.Same(t, "the worktrees left", r.Git("worktree", "list", "--porcelain"), "worktree "+r.Root+"\nHEAD "+r.Git("rev-parse", "HEAD")+"\nbranch refs/heads/main")
	r.Do("journal", "verify")
	r.Do("journal", "replay")
}
