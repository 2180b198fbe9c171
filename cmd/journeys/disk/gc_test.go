//go:build unix

package disk_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestGCRemovesOnlyWhatIsFinishedAndSavesEdits(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddShell("shell")
	r.AddCheck("test", "echo checked")
	done, locked, open := implement(r, "task-done"), implement(r, "task-locked"), implement(r, "task-open")
	approve(r, "task-done")
	approve(r, "task-locked")
	r.Write(filepath.Join(string(done.WorktreePath), "note.txt"), "unsaved\n")
	r.Git("worktree", "lock", string(locked.WorktreePath))
	live := openShell(r)
	r.Write(inState("damaged", "then", "journal.jsonl"), "12345")
	branches := r.Git("for-each-ref", "refs/heads")

	apptest.Contains(t, "a gc of young work", r.Run("gc").Stdout, "Nothing to remove that has been finished for 7d", "safety copy")
	planned := gc(r, "--older-than", "0", "--dry-run")
	apptest.Same(t, "removals recorded by a dry run", len(apptest.Recorded[schemas.WorktreeRemovalRequested](r)), 0)
	apptest.Same(t, "the log is there after a dry run", r.Exists(inState("sessions", string(done.SessionID))), true)
	apptest.Same(t, "set aside", planned.Disk.SetAsideBytes, 5)
	apptest.Same(t, "check logs on disk", planned.Disk.CheckLogBytes, 3*int64(len("checked\n")))
	apptest.Contains(t, "the dry run", r.Run("gc", "--older-than", "0", "--dry-run").Stdout,
		"This would free", "3 session logs", "3 check logs", "the worktree of task-done", "the worktree of task-locked stays", "git worktree unlock")

	got := gc(r, "--older-than", "0")
	apptest.Same(t, "session logs", got.SessionLogs, planned.SessionLogs)
	apptest.Same(t, "freed", got.FreedBytes, planned.FreedBytes)
	apptest.Same(t, "check logs left", got.Disk.CheckLogBytes, 0)
	apptest.Same(t, "set aside afterwards", got.Disk.SetAsideBytes, 5)
	apptest.Same(t, "worktrees named", len(got.Worktrees), 2)
	for _, w := range got.Worktrees {
		apptest.Same(t, string(w.TaskID)+" is kept", w.Kept != nil, w.TaskID == "task-locked")
		apptest.Same(t, string(w.TaskID)+" is there", r.Exists(w.Path), w.Kept != nil)
		if w.Kept == nil {
			apptest.Same(t, "the saved edit", r.Git("show", w.SavedRef+":note.txt"), "unsaved")
		}
	}
	apptest.Same(t, "removals recorded", len(apptest.Recorded[schemas.WorktreeRemoved](r)), 1)
	apptest.Same(t, "the worktree under review is there", r.Exists(string(open.WorktreePath)), true)
	apptest.Same(t, "the live session's folder is there", r.Exists(inState("sessions", live)), true)
	apptest.Same(t, "branches", r.Git("for-each-ref", "refs/heads"), branches)

	apptest.Contains(t, "the status of what was kept", r.Run("task", "status", "task-locked").Stdout, "worktrees/task-locked")
	r.Do("release", "approve", "task-done", "--confirm", schemas.ReleaseWord)
	r.Do("release", "land", "task-done")
	wantNoWorktree(r, "task", "status", "task-done")

	events := len(r.Events("--task", "task-locked"))
	apptest.Same(t, "freed by a repeat", gc(r, "--older-than", "0").FreedBytes, 0)
	apptest.Same(t, "events after a repeat", len(r.Events("--task", "task-locked")), events)
	r.Do("journal", "verify")
	apptest.Contains(t, "doctor", r.Run("doctor").Stdout, "disk use", "journal", "set aside by repairs 5 B")
}

func TestGCEmptiesAnApprovedGraphWhichCanStillBeLanded(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Writes("a"), apptest.Writes("b", "a"))
	r.Teach(schemas.ReviewerID, "approve; exit")
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
	apptest.Same(t, "the graph's folder goes", apptest.Eventually(func() bool {
		gc(r, "--older-than", "0") // Its last sessions may still be closing.
		return !r.Exists(r.Worktree(apptest.GoalID))
	}), true)
	apptest.Same(t, "Git's worktrees", strings.Count(r.Git("worktree", "list"), "\n"), 0)
	r.Do("release", "approve", apptest.GoalID, "--confirm", "RELEASE_APPROVED")
	r.Do("release", "land", apptest.GoalID)
	apptest.Same(t, "the work has landed", r.Exists("b.txt"), true)
	wantNoWorktree(r, "graph", "inspect", apptest.GoalID)
}

// wantNoWorktree requires that a page says that its worktrees are gone, and neither names one nor offers to clean up.
func wantNoWorktree(r *apptest.Repo, command ...string) {
	r.T.Helper()
	if page := r.Run(command...).Stdout; !strings.Contains(page, "removed") || strings.Contains(page, "worktrees/") || strings.Contains(page, "cleanup") {
		r.T.Errorf("after gc, %q shows:\n%s", command, page)
	}
}

func TestALogThatIsGoneIsSaidToBe(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddShell("shell")
	old := openShell(r, "--request-id", "first")
	r.Do("session", "close", old, "--no-graceful")
	young := openShell(r)
	r.Do("session", "close", young, "--no-graceful")
	age(r, inState("sessions", old), 49*time.Hour)
	age(r, inState("sessions", young), 47*time.Hour)
	apptest.Same(t, "logs removed", gc(r, "--older-than", "2d").SessionLogs.Count, 1)

	for id, gone := range map[string]bool{old: true, young: false} {
		apptest.Same(t, "logGone", apptest.Get[api.SessionReadResult](r, "session", "read", id).LogGone, gone)
		for _, args := range [][]string{{"read"}, {"read", "--screen"}, {"read", "--cursor", "0"}, {"inspect"}} {
			said := r.Run(append(append([]string{"session"}, args...), id)...)
			apptest.Same(t, strings.Join(args, " ")+" says so", strings.Contains(said.Stdout+said.Stderr, "log is gone"), gone)
		}
	}
	apptest.Same(t, "the session of a repeated request", openShell(r, "--request-id", "first"), old)
}

func TestGCRefusesBadAgesAndAgents(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for _, bad := range []string{"7", "-1h", "-1d", "d", "1.5d", "soon", "99999999d"} {
		r.Fails(schemas.CodeInvalidArgument, "gc", "--older-than="+bad)
	}
	r.Do("task", "create", "Work", "--id", "task-gc", "--implementer", "fake", "--spec", "RUN: ask gc gc; echo a > a.txt; report")
	r.Do("task", "dispatch", "task-gc")
	r.Do("task", "wait", "task-gc")
	apptest.Same(t, "an agent's gc", r.Answer("gc").Code, schemas.CodeRoleForbidden)
}

func TestGCRemovesOldLeftoversOnly(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("status")
	unknown := func(digit string) string { return inState("sessions", "session_"+strings.Repeat(digit, 32)) }
	old := []string{inState(".snapshot.json.123"), inState("launch", "run-1"), unknown("1")}
	young := []string{inState(".snapshot.json.456"), inState("launch", "run-2"), unknown("2"), inState("sessions", "notes")}
	for _, name := range append(old, young...) {
		r.Write(name, "x")
	}
	for _, name := range append(old, inState("sessions", "notes")) {
		age(r, name, 2*time.Hour)
	}
	gc(r, "--older-than", "0")
	for i, name := range append(old, young...) {
		apptest.Same(t, name+" is there", r.Exists(name), i >= len(old))
	}
}
