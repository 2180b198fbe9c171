//go:build unix

package graphs_test

import (
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/schemas"
)

// breakages make a folder something other than the worktree that was made there.
func breakages() map[string]func(project, string) {
	return map[string]func(project, string){
		"unlinked": func(p project, dir string) { p.Must(os.Remove(dir + "/.git")) },
		"linked to the user's repository": func(p project, dir string) {
			p.Write(dir+"/.git", "gitdir: "+p.Path(".git")+"\n")
		},
		"another repository": func(p project, dir string) {
			p.Must(os.Remove(dir + "/.git"))
			p.Git("init", "--quiet", dir)
		},
		"the user's worktree": func(p project, dir string) {
			p.Git("worktree", "remove", "--force", dir)
			p.Git("worktree", "add", "--quiet", "-b", "mine", dir)
		},
		"a link to the checkout": func(p project, dir string) {
			p.Must(os.RemoveAll(dir))
			p.Must(os.Symlink(p.Root, dir))
		},
	}
}

func TestAWorktreeThatIsNotOursIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, breakIt := range breakages() {
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			unchanged, dir := p.dirtyCheckout(), p.worktree("a")
			p.create("", failsOnce("a"))
			p.wave()
			breakIt(p, dir)
			before := p.contents(dir)

			outcome := p.outcome(p.mend("cleanup"), "a")
			if outcome.Changed || outcome.Error == nil || outcome.Error.Code != schemas.CodeWorktreeConflict {
				t.Errorf("cleanup: %+v", outcome)
			}
			p.mend("resume")
			p.refuses(schemas.CodeWorktreeConflict, "dispatch", "a")
			p.mend("stop")
			p.is("the folder", p.contents(dir), before)
			p.is("launches", p.launched(), "a1")

			p.Must(os.Rename(dir, p.Scratch+"/moved"))
			p.mend("resume")
			p.run(schemas.StopReadyForReview, id)
			unchanged()
		})
	}
}

func TestGitInABrokenWorktreeNeverFindsTheCheckout(t *testing.T) {
	p := begin(t)
	unchanged := p.dirtyCheckout()
	p.run(schemas.StopSubtaskFailed, "--input", p.input("", sub("a", "rm .git; echo > x; git add -A; git commit -am Oops; git reset --hard; report; exit")))
	p.mend("cleanup")
	p.is("the agent's file exists", p.at("a").Exists("x"), true)
	unchanged()
}

func TestSomethingInTheWayIsLeftAlone(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"), writes("b"), writes("c"))
	p.dispatch("c")
	p.Write(p.worktree("a")+"/mine", "mine\n")
	p.Git("branch", branch("b"))
	p.is("states", states(p.run(schemas.StopSubtaskFailed, id)), "ERROR a:FAILED b:FAILED c:SUCCEEDED")
	p.mend("cleanup")
	p.is("the user's file", p.at("a").Read("mine"), "mine\n")
	p.is("the user's branch", p.Git("rev-parse", branch("b")), p.Git("rev-parse", "main"))
}

func TestADeletedWorktreeIsMadeAgain(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopReadyForReview, "--input", p.input("", stays("a")))
	p.Must(os.RemoveAll(p.Worktree()))
	p.review(schemas.ChangesRequested, "--feedback", "Again.")
	p.mend("resume")
	p.is("a.txt", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "a.txt"), "a 2")
}

func TestWorktreesCanLieElsewhere(t *testing.T) {
	p := begin(t)
	p.Do("config", "set", "worktrees.dir", "~/my trees")
	p.create("", stays("a"), writes("b"))
	first := filepath.Join(p.Home, "my trees", id, "a")
	p.is("a's place", p.dispatch("a").WorktreePath, first)

	p.Do("config", "set", "worktrees.dir", "../trees")
	graph := p.run(schemas.StopReadyForReview, id)
	second := p.Path("../trees/" + id + "/b")
	p.is("b's place", graph.Subtasks[1].WorktreePath, second)
	p.mend("cleanup")
	p.is("what exists", []bool{p.Exists(first), p.Exists(second), p.Exists(graph.Integration.WorktreePath), p.Exists(p.worktree(""))}, "[false false false false]")
}

func TestAnIntegrationBranchThatTheUserIsOnIsNotMoved(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopReadyForReview, "--input", p.input(schemas.BaseGraph, writes("a")))
	p.mend("cleanup")
	p.Git("switch", branch(schemas.IntegrationID))
	unchanged := p.dirtyCheckout()
	p.review(schemas.ChangesRequested, "--feedback", "Again.")
	p.mend("resume")
	p.mentions("the reason", p.run(schemas.StopIntegrationFailed, id).Reason, p.Root)
	unchanged()
}

func TestASubtaskBranchThatTheUserIsOnIsNotMoved(t *testing.T) {
	p := begin(t)
	p.create("", failsOnce("a"))
	p.wave()
	p.mend("cleanup")
	p.Git("switch", branch("a"))
	unchanged := p.dirtyCheckout()
	p.mend("resume")
	p.mentions("the reason", p.run(schemas.StopSubtaskFailed, id).Subtasks[0].Reason, p.Root)
	unchanged()
}
