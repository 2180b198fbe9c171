//go:build unix

// Package disk_test fills a repository with logs and worktrees, and has them removed.
package disk_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func gc(r *apptest.Repo, flags ...string) api.GCResult {
	r.T.Helper()
	return apptest.Get[api.GCResult](r, append([]string{"gc"}, flags...)...)
}

// implement has a task done in a worktree, and returns it once its session has ended.
func implement(r *apptest.Repo, id string) api.Task {
	r.T.Helper()
	r.Do("task", "create", "Work", "--id", id, "--implementer", "fake", "--worktree", "--spec", "RUN: echo working; echo a > a.txt; report")
	r.Do("task", "dispatch", id)
	task := apptest.Get[api.TaskResult](r, "task", "wait", id).Task
	r.Do("session", "close", string(task.SessionID), "--no-graceful")
	return task
}

func approve(r *apptest.Repo, id string) {
	r.T.Helper()
	r.Do("task", "review", id, "--decision", "REVIEW_APPROVED")
}

func openShell(r *apptest.Repo, flags ...string) string {
	r.T.Helper()
	return string(apptest.Get[api.SessionOpenResult](r, append([]string{"session", "open", "shell"}, flags...)...).Session.ID)
}

func inState(names ...string) string {
	return filepath.Join(append([]string{".git", "agent-bus"}, names...)...)
}

// age dates a file, or a folder with all that it holds, into the past.
func age(r *apptest.Repo, name string, by time.Duration) {
	r.T.Helper()
	r.Must(filepath.WalkDir(r.Path(name), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chtimes(path, time.Time{}, time.Now().Add(-by))
	}))
}
