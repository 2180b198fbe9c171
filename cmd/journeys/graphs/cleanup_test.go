//go:build unix

package graphs_test

import (
	"os"
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

func TestCleanupSavesEditsAndDispatchPutsThemBack(t *testing.T) {
	p := begin(t)
	p.create("", sub("a", "[ $ROUND = 1 ] && echo edited > README.md && echo new > untracked && exit 1; [ $ROUND = 2 ] && exit 1; report; exit"))
	p.wave()
	p.KillDaemon()
	for range 2 {
		saved := p.outcome(p.mend("cleanup"), "a").SavedRef
		p.mentions("the ref", saved, "refs/coordinate-agents/saved/")
		p.is("saved", []string{p.show(schemas.Commit(saved), "README.md"), p.show(schemas.Commit(saved), "untracked")}, "[edited new]")
		p.is("the worktree exists", p.Exists(p.worktree("a")), false)
		p.repeatIsIdle("cleanup")
		p.mend("resume")
		p.wave()
	}
	commit := p.integrate().AggregateCommit
	p.is("integrated", []string{p.show(commit, "README.md"), p.show(commit, "untracked")}, "[edited new]")
}

func TestCleanupSkipsWhatRunsAndKeepsWhatIsDone(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		gate := p.Gate("b")
		p.Git("worktree", "add", "--quiet", p.Scratch+"/gone")
		p.Must(os.RemoveAll(p.Scratch + "/gone"))
		p.create(mode, stays("a"), gated("b"), writes("c", "a"))
		a := p.dispatch("a")
		p.start("b")
		gate.Reached()

		cleaned := p.mend("cleanup")
		p.is("actions", []any{p.outcome(cleaned, "a").Action, p.outcome(cleaned, "b").Action}, "[cleaned skipped-running]")
		p.is("a's session is live", p.session(a.SessionID).State.Live(), false)
		p.is("a's evidence", cleaned.Graph.Subtasks[0].Evidence, a.Evidence)
		p.mentions("the user's own worktree entry", p.Git("worktree", "list"), "/gone")
		p.Git("-c", "gc.worktreePruneExpire=never", "gc", "--quiet", "--prune=now")
		gate.Open()

		p.is("files", p.files(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit), "README.md a.txt b.txt c.txt")
		p.is("the integration is marked as cleaned up", p.mend("cleanup").Graph.Integration.Cleanup != nil, true)
		p.is("worktrees of ours", strings.Count(p.Git("worktree", "list"), p.Worktree()), 0)
		p.review(schemas.ReviewApproved)
	})
}

func TestSavedEditsOutlastAFailedDispatch(t *testing.T) {
	p := begin(t)
	p.create("", sub("a", "[ $ROUND = 1 ] && echo 1 > draft && exit 1; report; exit"))
	p.wave()
	p.mend("cleanup")
	p.mend("resume")
	hook := p.Write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n")
	p.run(schemas.StopSubtaskFailed, id)
	p.Write(hook, "#!/bin/sh\n")
	p.mend("cleanup")
	p.mend("resume")
	p.is("draft", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "draft"), 1)
}
