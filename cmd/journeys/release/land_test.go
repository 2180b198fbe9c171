//go:build unix

package release_test

import (
	"fmt"
	"os"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestApprovedWorkMovesABranchOnlyOnceAuthorizedAndLanded(t *testing.T) {
	forBoth(t, func(t *testing.T, r *apptest.Repo, approved func(*apptest.Repo) (string, string)) {
		remote := r.Scratch + "/remote.git"
		r.Git("clone", "--quiet", "--bare", ".", remote)
		r.Git("remote", "add", "origin", remote)
		r.AddCheck("test", apptest.NoBad)
		base := tip(r)
		commit, _ := approved(r)
		checked := len(apptest.Recorded[schemas.CheckFinished](r))
		r.Fails(schemas.CodeReleaseNotAuthorized, land...)
		r.Fails(schemas.CodeReleaseNotAuthorized, "release", "approve", id)
		r.Fails(schemas.CodeReleaseNotAuthorized, "release", "approve", id, "--confirm", "yes")
		apptest.Same(t, "the authorized commit", string(apptest.Get[api.ReleaseResult](r, authorize...).Release.Commit), commit)
		apptest.Same(t, "the branch once authorized", tip(r), base)

		for range 2 {
			apptest.Same(t, "the state", landed(r).State, schemas.ReleaseStateLanded)
			r.Do(authorize...)
		}
		apptest.Same(t, "the branch", tip(r), commit)
		apptest.Same(t, "the checkout", r.Git("status", "--porcelain")+r.Read("a.txt"), "a\n")
		apptest.Same(t, "authorizations", len(apptest.Recorded[schemas.ReleaseApproved](r)), 1)
		apptest.Same(t, "landings", len(apptest.Recorded[schemas.ReleaseLanded](r)), 1)
		apptest.Same(t, "checks run", len(apptest.Recorded[schemas.CheckFinished](r)), checked)
		apptest.Same(t, "tags", r.Git("tag"), "")
		apptest.Same(t, "the remote", r.Git("ls-remote", "--refs", "origin"), base+"\trefs/heads/main")
	})
}

func TestAMovedBranchAdvancesOnlyToAMergeThatPasses(t *testing.T) {
	forBoth(t, func(t *testing.T, r *apptest.Repo, approved func(*apptest.Repo) (string, string)) {
		r.AddCheck("test", "! [ -e a.txt ] || "+apptest.NoBad)
		commit, _ := approved(r)
		r.Do(authorize...)
		moved := r.Commit("mine.txt", "BAD\n")
		apptest.Contains(t, "the details", r.Fails(schemas.CodeCheckFailed, land...).Details, "mine.txt:BAD")
		apptest.Same(t, "the branch and the checkout", tip(r)+r.Git("status", "--porcelain"), moved)

		moved = r.Commit("mine.txt", "good\n")
		release := landed(r)
		apptest.Same(t, "the merge's parents", r.Git("log", "-1", "--format=%P"), moved+" "+commit)
		apptest.Same(t, "the checked commit", string(release.Checks.Commit), tip(r))
		apptest.Same(t, "the checkout", r.Git("status", "--porcelain")+r.Read("a.txt")+r.Read("mine.txt"), "a\ngood\n")
	})
}

func TestACheckAddedAfterApprovalIsRunBeforeLanding(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	base := tip(r)
	authorizedTask(r)
	r.AddCheck("late", "false")
	r.Fails(schemas.CodeCheckFailed, land...)
	apptest.Same(t, "the branch", tip(r), base)
}

func TestAConflictWithTheBranchChangesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	authorizedTask(r)
	moved := r.Commit("README.md", "mine\n")
	apptest.Same(t, "the paths", fmt.Sprint(r.Fails(schemas.CodeIntegrationConflict, land...).Paths), "[README.md]")
	apptest.Same(t, "the branch and the checkout", tip(r)+r.Git("status", "--porcelain"), moved)
	apptest.Same(t, "a merge is under way", r.Exists(".git/MERGE_HEAD"), false)
}

func TestWhatChangesDuringTheChecksStopsTheLanding(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(r *apptest.Repo, branch string){
		"the user commits":     func(r *apptest.Repo, _ string) { r.Commit("later", "later\n") },
		"the user edits":       func(r *apptest.Repo, _ string) { r.Write("README.md", "mine\n") },
		"the work is added to": addCommit,
		"a check is added":     func(r *apptest.Repo, _ string) { r.AddCheck("late", "false") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			_, branch := authorizedTask(r)
			r.Commit("mine", "mine\n")
			gate := r.Gate("check")
			r.AddCheck("test", "gate check")
			landing := r.Start("release", "land", id, "--json")
			gate.Reached()
			meanwhile(r, branch)
			before := tip(r) + usersState(r)
			gate.Open()
			envelope, result := apptest.Decode[api.ReleaseResult](r, landing.Wait())
			apptest.Same(t, "landed", envelope.OK, false)
			apptest.Same(t, "the state", result.Release.State, schemas.ReleaseStateAuthorized)
			apptest.Same(t, "the branch and the checkout", tip(r)+usersState(r), before)
		})
	}
}

func TestLandingOnAnotherBranch(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Git("branch", "older")
	base := r.Commit("unreviewed", "x\n")
	r.Git("branch", "next")
	commit, own := authorizedTask(r)
	for _, branch := range []string{"absent", own, "HEAD"} {
		r.Fails(schemas.CodeInvalidArgument, "release", "land", id, "--into", branch)
	}
	r.Fails(schemas.CodeStaleIntegration, "release", "land", id, "--into", "older")
	landed(r, "--into", "older", "--with-base")
	landed(r, "--into", "next")
	apptest.Same(t, "the branches", r.Git("rev-parse", "older", "next", "main"), commit+"\n"+commit+"\n"+base)
	apptest.Same(t, "the checkout", r.Git("status", "--porcelain"), "")
	r.Git("switch", "--quiet", "--detach")
	r.Fails(schemas.CodeInvalidArgument, land...)
}

func TestWorkLandsAfterItsWorktreesAreGone(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	commit, _ := approvedGoal(r)
	r.Do("graph", "cleanup", id)
	r.Do(authorize...)
	r.Do(land...)
	apptest.Same(t, "the branch", tip(r), commit)
}

func TestTwoLandingsAtOnceMoveTheBranchOnce(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", "true")
	authorizedTask(r)
	r.Commit("mine", "mine\n")
	for _, landing := range []*apptest.Process{r.Start(land...), r.Start(land...)} {
		apptest.Same(t, "the exit code", landing.Wait().Code, 0)
	}
	apptest.Same(t, "merges", r.Git("rev-list", "--count", "--merges", "main"), "1")
	apptest.Same(t, "landings", len(apptest.Recorded[schemas.ReleaseLanded](r)), 1)
}

func TestALandingWhoseCommandIsKilledMovesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	base := tip(r)
	authorizedTask(r)
	gate := r.Gate("check")
	r.AddCheck("test", "gate check")
	client := r.Start(land...)
	gate.Reached()
	r.Must(client.Cmd.Process.Kill())
	client.Wait()
	r.Do("journal", "verify") // by when the daemon has seen the connection close
	gate.Open()
	r.Await(apptest.Is[schemas.ReleaseLandingFailed])
	apptest.Same(t, "the branch", tip(r), base)
}

func TestCtrlCCallsALandingOff(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	base := tip(r)
	commit, _ := approvedGoal(r)
	r.Do(authorize...)
	gate := r.Gate("check")
	r.AddCheck("test", "gate check")
	client := r.Start(land...)
	gate.Reached()
	apptest.Contains(t, "the status meanwhile", r.Run("status").Stdout, "is being landed")
	r.Must(client.Cmd.Process.Signal(os.Interrupt))
	apptest.Contains(t, "the answer", client.Wait().Stderr, "called off")
	r.Await(apptest.Is[schemas.ReleaseLandingFailed])
	apptest.Same(t, "the branch", tip(r), base)
	apptest.Contains(t, "the status afterwards", r.Run("status").Stdout, "its landing failed", "called off")
	apptest.Contains(t, "the report", r.Run("report", id).Stdout, "its last landing failed")

	r.Do("check", "add", "test", "true")
	landed(r)
	apptest.Same(t, "the branch, landed again", tip(r), commit)
}

func TestATaskInTheCheckoutIsOnItsBranchAlready(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("task", "create", "Work", "--id", id, "--implementer", "fake", "--spec", "RUN: "+work)
	r.Do("task", "dispatch", id, "--session-wait-ms", "60000")
	r.Do("task", "review", id, "--decision", "REVIEW_APPROVED")
	commit := tip(r)
	r.Do(authorize...)
	apptest.Same(t, "the state", landed(r).State, schemas.ReleaseStateLanded)
	apptest.Same(t, "the branch", tip(r), commit)
}

func TestACheckReplacedAfterApprovalIsRunBeforeLanding(t *testing.T) {
	forBoth(t, func(t *testing.T, r *apptest.Repo, approved func(*apptest.Repo) (string, string)) {
		r.AddCheck("test", "true")
		base := tip(r)
		approved(r)
		r.Do("check", "add", "test", "false")
		r.Do(authorize...)
		r.Fails(schemas.CodeCheckFailed, land...)
		apptest.Same(t, "the branch", tip(r), base)
	})
}

func TestTheNextStepRepeatsALandingThatBringsItsBase(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", apptest.NoBad)
	r.Commit("unreviewed", "x\n")
	authorizedTask(r)
	r.Git("reset", "--quiet", "--hard", "HEAD~")
	r.Commit("mine.txt", "BAD\n")
	r.Fails(schemas.CodeCheckFailed, "release", "land", id, "--with-base")
	apptest.Same(t, "the next step", apptest.Get[api.ReleaseResult](r, authorize...).Release.Next, "coordinate-agents release land "+id+" --into main --with-base")
}

func TestAConflictOverARenamedFolderNamesTheWayByHand(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("old/one", "one\n")
	r.Commit("old/two", "two\n")
	r.Do("task", "create", "Work", "--id", id, "--implementer", "fake", "--worktree", "--spec", "RUN: echo three > old/three; report; exit")
	r.Do("task", "dispatch", id, "--session-wait-ms", "60000")
	r.Do("task", "review", id, "--decision", "REVIEW_APPROVED")
	r.Do(authorize...)
	r.Git("rm", "--quiet", "-r", "old")
	r.Commit("left/one", "one\n")
	r.Commit("right/two", "two\n")
	moved := tip(r)
	for hint, args := range map[string][]string{"git merge": land, "git apply --3way": squash} {
		refusal := r.Fails(schemas.CodeIntegrationConflict, args...)
		apptest.Contains(t, "the refusal", refusal.Message+refusal.Hint, "renamed folder", hint)
	}
	apptest.Same(t, "the branch", tip(r), moved)
}
