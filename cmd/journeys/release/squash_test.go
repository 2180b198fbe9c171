//go:build unix

package release_test

import (
	"fmt"
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var squash = slices.Concat(land, []string{"--squash"})

func TestASquashBringsOnlyTheWorkOntoARewrittenBranch(t *testing.T) {
	forBoth(t, func(t *testing.T, r *apptest.Repo, approved func(*apptest.Repo) (string, string)) {
		r.AddCheck("test", apptest.NoBad)
		r.Commit("regretted.txt", "x\n")
		commit, _ := approved(r)
		r.Do(authorize...)
		r.Git("reset", "--quiet", "--hard", "HEAD~")
		r.Commit("mine.txt", "BAD\n")
		apptest.Contains(t, "the hint", r.Fails(schemas.CodeStaleIntegration, land...).Hint, "--squash")
		r.Fails(schemas.CodeInvalidArgument, slices.Concat(squash, []string{"--with-base"})...)
		r.Fails(schemas.CodeCheckFailed, squash...)
		apptest.Same(t, "the next step", apptest.Get[api.ReleaseResult](r, authorize...).Release.Next, "coordinate-agents release land "+id+" --into main --squash")

		rewritten := r.Commit("mine.txt", "good\n")
		release := landed(r, "--squash")
		apptest.Same(t, "the landing", release.Landed[0], schemas.Landing{Branch: "main", From: schemas.Commit(rewritten), To: schemas.Commit(tip(r)), Squashed: true})
		apptest.Same(t, "the checked commit", string(release.Checks.Commit), tip(r))
		apptest.Same(t, "the parent", r.Git("log", "-1", "--format=%P"), rewritten)
		apptest.Contains(t, "the message", r.Git("log", "-1", "--format=%b"), id, commit)
		apptest.Same(t, "the changes", r.Git("diff", "--name-only", rewritten, "main"), "README.md\na.txt")
		apptest.Same(t, "the checkout", r.Git("status", "--porcelain")+r.Read("a.txt"), "a\n")

		later := r.Commit("a.txt", "edited since\n")
		r.Do(land...)
		r.Do(squash...)
		apptest.Same(t, "the branch after repeats", tip(r), later)
	})
}

func TestASquashThatConflictsChangesNothingAndCanBeDoneByHand(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	authorizedTask(r)
	moved := r.Commit("README.md", "mine\n")
	apptest.Same(t, "the paths", fmt.Sprint(r.Fails(schemas.CodeIntegrationConflict, squash...).Paths), "[README.md]")
	apptest.Same(t, "the branch and the checkout", tip(r)+r.Git("status", "--porcelain"), moved)

	applied := schemas.Commit(r.Commit("README.md", "mine, edited\n"))
	apptest.Same(t, "the landing", landed(r, "--by-hand").Landed[0], schemas.Landing{Branch: "main", From: applied, To: applied, ByHand: true})
	r.Do(land...)
	apptest.Same(t, "the branch", tip(r), string(applied))
	apptest.Contains(t, "the report", r.Run("report", id).Stdout, "by hand", "not verified")
}

func TestASquashOfWorkThatWasPickedByHandOnlyRecordsIt(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	commit, _ := approvedGoal(r)
	r.Do(authorize...)
	r.Commit("mine.txt", "mine\n")
	r.Git("cherry-pick", commit)
	picked := tip(r)
	apptest.Same(t, "the state", landed(r, "--squash").State, schemas.ReleaseStateLanded)
	apptest.Same(t, "the branch", tip(r), picked)
	apptest.Same(t, "what needs a person", len(apptest.Get[api.AttentionResult](r, "attention").Attention), 0)
}

func TestASquashThatChangesNothingSpeaksOnlyForItsBranch(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Git("branch", "stable")
	r.Commit("new.txt", "new\n")
	r.Plans(apptest.Sub("a", "rm new.txt; report; exit"))
	commit := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph.Integration.AggregateCommit
	r.Do(authorize...)
	landed(r, "--squash", "--into", "stable")
	landed(r)
	apptest.Same(t, "the branch", tip(r), string(commit))
}
