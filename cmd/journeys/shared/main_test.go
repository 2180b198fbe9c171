//go:build unix

// Package shared_test checks that what all worktrees share stays the user's: stash, settings, hooks, branches and tags.
package shared_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const id = "task-work"

// begin returns a repository whose user has one of everything. $PLAIN is a Git that is not the agent's own.
func begin(t *testing.T) *apptest.Repo {
	t.Helper()
	t.Parallel()
	return furnished(t)
}

func furnished(t *testing.T) *apptest.Repo {
	t.Helper()
	r := apptest.New(t)
	r.Need("bash")
	r.Env = append(r.Env, "PLAIN="+r.Bin+"/git", "CHECKOUT=#"+r.Root[1:])
	r.Sh(`git branch feature; git tag -am One v1; git remote add origin https://example.com/repo.git
		git update-ref refs/remotes/origin/main HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
		mkdir -p .git/hooks; echo '#!/bin/sh' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push
		echo 'my half-done idea' >> README.md; git stash -q`)
	return r
}

// users describes all that is the user's.
func users(r *apptest.Repo) string {
	return r.Sh(`git for-each-ref refs/heads refs/tags refs/remotes refs/notes | grep -v heads/coordinate-agents/
		git stash list --format='%H %gs'; git ls-files --stage; git status --porcelain --branch; git diff
		for file in *.md *.txt .git/hooks/* .git/config "$HOME/.gitconfig"; do echo "${file##*/}"; [ ! -f "$file" ] || cat "$file"; done`)
}

// script words a spec that runs lines and stops at the first that fails, with its output as the reason.
func script(r *apptest.Repo, name, lines string) string {
	file := r.Write(r.Scratch+"/"+name+".sh", "same() { [ \"$1\" = \"$2\" ] || { echo \"got '$1', want '$2'\"; exit 1; }; }\n"+lines+"\n")
	return "(set -ex; . " + file + "); exit"
}

// dispatch gives a task to an agent that runs lines.
func dispatch(r *apptest.Repo, lines string, flags ...string) {
	r.T.Helper()
	r.Do(append([]string{"task", "create", "Work", "--id", id, "--implementer", "fake", "--spec", "RUN: " + script(r, id, lines)}, flags...)...)
	r.Do("task", "dispatch", id)
}

// work is dispatch in a worktree, up to the accepted report.
func work(r *apptest.Repo, lines string) api.Task {
	r.T.Helper()
	dispatch(r, lines, "--worktree")
	return finished(r)
}

func finished(r *apptest.Repo) api.Task {
	r.T.Helper()
	return apptest.Get[api.TaskResult](r, "task", "wait", id).Task
}

func changedBy(r *apptest.Repo, task api.Task) string {
	return r.Git("diff", "--name-only", "main", string(task.ImplementationCommit))
}
