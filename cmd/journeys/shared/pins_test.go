//go:build unix

package shared_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func approve(r *apptest.Repo, task string) {
	r.T.Helper()
	r.Do("task", "review", task, "--decision", "REVIEW_APPROVED")
}

func TestAReportThatTookTheUsersStashInIsRefused(t *testing.T) {
	for name, take := range map[string]string{
		"popped":    `"$PLAIN" stash pop; "$PLAIN" gc -q --prune=now`,
		"applied":   `"$PLAIN" stash apply; echo more >> README.md`,
		"untracked": `"$PLAIN" stash pop stash@{1}`,
		"reverted":  `"$PLAIN" stash pop; git commit -qam Oops; git revert --no-edit HEAD`,
	} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			r.Sh(`printf 'a\0b' > 'my notes.bin'; git stash -qu; echo 'another idea' >> README.md; git stash -q`)
			before := r.Git("stash", "list", "--format=%H")
			task := work(r, take+`; echo a > a.txt; ask first done --commit-all && exit 1
				git reset -q --hard main; echo a > a.txt; report`)
			refusal := r.Answer("first")
			apptest.Same(t, "the refusal", refusal.Code, schemas.CodeEvidenceInvalid)
			apptest.Contains(t, "its message", refusal.Message, "stashed edits")
			apptest.Same(t, "the work", changedBy(r, task), "a.txt")
			r.Do("release", "restore", id)
			apptest.Contains(t, "the stash", r.Git("stash", "list", "--format=%H"), strings.Fields(before)...)
		})
	}
}

func TestWorkThatOnlyResemblesAStashIsAccepted(t *testing.T) {
	r := begin(t)
	r.Sh(`echo 'import os' > a.txt; echo other > b.txt; git stash -qu`)
	work(r, `echo 'import os' > a.txt; echo 'an idea of mine' >> README.md; report`)
}

func TestAnAgentCanSayThatStashedEditsBelong(t *testing.T) {
	r := begin(t)
	task := work(r, `echo 'my half-done idea' >> README.md; report --allow-stash`)
	apptest.Same(t, "the evidence", strings.Join(task.Evidence[0].StashedPaths, " "), "README.md")
}

func TestWhatWentAroundTheAgentsGitIsShownAndRestored(t *testing.T) {
	r := begin(t)
	r.Sh("git switch -q feature; git commit -qm Unmerged --allow-empty; git switch -q main; echo mine > note.txt")
	before := users(r)
	work(r, `checkout=/${CHECKOUT#?}; (cd "$checkout"; echo x > stray.txt; git add stray.txt; git commit -qm 'Stray commit')
		"$PLAIN" config user.name Bot; "$PLAIN" config --global user.email bot@example.com; "$PLAIN" config http.extraHeader 'Authorization: hunter2'
		"$PLAIN" branch -D feature; "$PLAIN" branch made; "$PLAIN" tag -d v1; "$PLAIN" stash clear
		echo 'exit 1' >> "$checkout/.git/hooks/pre-push"; echo > "$checkout/.git/hooks/post-merge"
		echo a > a.txt; report`)
	approve(r, id)
	changed := users(r)
	for _, args := range [][]string{{"report", id}, {"task", "inspect", id}, {"release", "approve", id}, {"release", "approve", id, "--confirm", schemas.ReleaseWord}} {
		result := r.Run(args...)
		shown := result.Stdout + result.Stderr
		apptest.Contains(t, strings.Join(args, " "), shown, "branch main went from", "Tester: Stray commit", "branch feature is gone", "branch made is new", "tag v1 is gone",
			"is gone; it was: WIP on main", "setting user.name is new: Bot", "global:user.email", "hook pre-push went", "hook post-merge is new", "release restore "+id)
		apptest.Same(t, "a login is shown", strings.Contains(shown, "hunter2"), false)
	}
	apptest.Same(t, "the state before it is restored", users(r), changed)

	r.Fails(schemas.CodeInvalidArgument, "release", "restore", id, "--only", "nothing")
	r.Do("release", "restore", id, "--only", "v1")
	apptest.Same(t, "the other changes", r.Git("config", "user.name"), "Bot")
	r.Sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	restored := apptest.Get[api.ReleaseRestoreResult](r, "release", "restore", id)
	apptest.Same(t, "the user's state", users(r), before)
	apptest.Contains(t, "the replaced commits", r.Git("log", "--format=%s", restored.SavedRef), "Stray commit")
	apptest.Contains(t, "the replaced files", r.Read(restored.SavedFiles+"/pre-push")+r.Read(restored.SavedFiles+"/local.config"), "exit 1", "Bot")

	r.Do("release", "land", id)
	apptest.Same(t, "the changes after a landing", len(apptest.Get[api.TaskInspectResult](r, "task", "inspect", id).Shared), 0)
}

func TestRestoringTouchesNoUncommittedWork(t *testing.T) {
	r := begin(t)
	work(r, "ask restore release restore "+id+" || report --no-changes")
	apptest.Same(t, "an agent's restore", r.Answer("restore").Code, schemas.CodeRoleForbidden)
	r.Commit("b.txt", "committed\n")
	r.Write("b.txt", "uncommitted\n")
	before := users(r)
	r.Fails(schemas.CodeGitFailed, "release", "restore", id)
	apptest.Same(t, "the user's state", users(r), before)
}

func TestPinsStayUntilAPersonHasSeenTheChanges(t *testing.T) {
	r := begin(t)
	work(r, `"$PLAIN" stash clear; echo a > a.txt; report`)
	approve(r, id)
	pinned := func() string {
		r.Do("gc", "--older-than", "0")
		return r.Git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/coordinate-agents/pinned")
	}
	apptest.Same(t, "the pins before the release", pinned(), id)
	r.Do("release", "approve", id, "--confirm", schemas.ReleaseWord)
	r.Do("release", "land", id)
	apptest.Same(t, "the pins after it", pinned(), "")
}

func TestRestoringUndoesNoLanding(t *testing.T) {
	r := begin(t)
	work(r, `"$PLAIN" config user.name Bot; echo a > a.txt; report`)
	approve(r, id)
	r.Commit("b.txt", "the user's\n")
	r.Do("release", "approve", id, "--confirm", schemas.ReleaseWord)
	r.Do("release", "land", id)
	landed := r.Git("rev-parse", "main")
	r.Fails(schemas.CodeStaleIntegration, "release", "restore", id)
	apptest.Same(t, "main, and the rest", r.Git("rev-parse", "main")+r.Git("config", "user.name"), landed+"Tester")
}

func TestABranchMayHaveAWideSpaceInItsName(t *testing.T) {
	const branch = "new\u3000feature"
	r := begin(t)
	r.Git("branch", branch)
	before := users(r)
	work(r, "git rev-parse --verify "+branch+`; "$PLAIN" branch -D `+branch+"; report --no-changes")
	r.Do("release", "restore", id)
	apptest.Same(t, "the user's state", users(r), before)
}
