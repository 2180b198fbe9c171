//go:build unix

package faults_test

import (
	"strings"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func approveTask(r *apptest.Repo) (commit string) {
	r.T.Helper()
	createTask(r, "echo a > a.txt; report; exit", "--worktree")
	r.Do("task", "dispatch", "task-one")
	commit = string(awaitReview(r).ImplementationCommit)
	r.Do("task", "review", "task-one", "--decision", "REVIEW_APPROVED")
	return commit
}

// The next daemon moves no branch, so a landing that was cut short is asked for again.
func crashLanding(moved bool) func(*apptest.Repo, point) {
	return func(r *apptest.Repo, p point) {
		r.AddCheck("test", "true")
		commit, wantCommits := approveTask(r), "2"
		if moved {
			r.Commit("mine", "mine\n")
			wantCommits = "4"
		}
		r.Write("README.md", "the user's draft\n")
		moves := strings.Count(r.Git("reflog", "main"), "\n")
		p.during(r, func() {
			r.Do("release", "approve", "task-one", "--confirm", schemas.ReleaseWord)
			r.Run("release", "land", "task-one")
		})
		release := apptest.Get[api.ReleaseResult](r, "release", "land", "task-one").Release
		requireEqual(r, "landings", len(release.Landed), 1)
		requireEqual(r, "the branch", r.Git("rev-parse", "main"), string(release.Landed[0].To))
		requireEqual(r, "moves of the branch", strings.Count(r.Git("reflog", "main"), "\n"), moves+1)
		requireEqual(r, "commits", r.Git("rev-list", "--count", "main", commit), wantCommits)
		requireEqual(r, "the checkout", r.Git("status", "--porcelain")+r.Read("a.txt")+r.Read("README.md"), "M README.mda\nthe user's draft\n")
		requireEqual(r, "authorizations", countOf[schemas.ReleaseApproved](history(r)), 1)
		if moved {
			results := apptest.Recorded[schemas.CheckFinished](r)
			requireEqual(r, "the last commit checked", results[len(results)-1].Commit, release.Landed[0].To)
		}
	}
}

func crashFailingLanding(r *apptest.Repo, p point) {
	r.AddCheck("test", apptest.NoBad)
	approveTask(r)
	r.Do("release", "approve", "task-one", "--confirm", schemas.ReleaseWord)
	tip := r.Commit("mine.txt", "BAD\n")
	p.during(r, func() { _ = r.Fails(schemas.CodeCheckFailed, "release", "land", "task-one") })
	requireEqual(r, "the branch and the checkout", r.Git("rev-parse", "main")+r.Git("status", "--porcelain"), tip)
}
