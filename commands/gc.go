package commands

import (
	"cmp"
	"path/filepath"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

const gcAgeDefault schemas.Age = "7d"

// gc removes old logs, and the worktrees of finished work. Logs go first, since
// that needs no room on the disk and makes some for the worktrees' events.
func gc(c *Call, in schemas.GCInput) (schemas.GCResult, error) {
	out := schemas.GCResult{DryRun: in.DryRun, OlderThan: cmp.Or(in.OlderThan, gcAgeDefault)}
	age, err := out.OlderThan.Std()
	if err == nil && !in.DryRun {
		err = c.refuseInSession("remove logs and worktrees")
	}
	if err != nil {
		return schemas.GCResult{}, err
	}
	before := time.Now().Add(-age)
	c.collectLogs(&out, before)
	finished := view(c.rt, func(s *projections.State) (ids []schemas.WorkID) {
		for _, id := range s.PresentWorktrees() {
			if at, finished := s.FinishedAt(id.TaskID); finished && !at.Std().After(before) {
				ids = append(ids, id)
			}
		}
		return ids
	})
	for _, id := range finished {
		if c.rt.serving.Err() != nil {
			return out, errStopping()
		}
		c.collectWorktree(&out, id, before)
	}
	out.Disk = c.rt.diskUse(c.ctx)
	return out, nil
}

func (c *Call) collectLogs(out *schemas.GCResult, before time.Time) {
	c.rt.logs.Lock()
	defer c.rt.logs.Unlock()
	remove := func(old stored, tally *schemas.Removed) {
		if !out.DryRun {
			if err := c.rt.discard(old.path); err != nil {
				out.Failures = append(out.Failures, err.Error())
				return
			}
		}
		tally.Count, tally.Bytes, out.FreedBytes = tally.Count+1, tally.Bytes+old.bytes, out.FreedBytes+old.bytes
	}
	for _, log := range c.rt.endedLogs(c.rt.serving) {
		switch {
		case log.written.After(before):
		case filepath.Dir(log.path) == c.rt.checkLogsDir():
			remove(log, &out.CheckLogs)
		default:
			remove(log, &out.SessionLogs)
		}
	}
	for _, left := range c.rt.leftovers(c.rt.serving) {
		remove(left, &out.Leftovers)
	}
}

// collectWorktree passes over work that was taken up again, and a worktree in which files have changed since before.
func (c *Call) collectWorktree(out *schemas.GCResult, id schemas.WorkID, before time.Time) {
	defer c.rt.lockWork(id)()
	w := c.rt.worktree(id)
	files := measure(c.rt.serving, w.Path)
	var inUse error
	finished := view(c.rt, func(s *projections.State) bool {
		for _, session := range s.LiveSessions {
			if live := s.Sessions[session]; live.Record.Cwd == w.Path && !live.Closing {
				inUse = schemas.Errorf(schemas.CodeWorktreeConflict, "%s is open in it", session).WithHint("coordinate-agents session close %s", session)
			}
		}
		_, finished := s.FinishedAt(id.TaskID)
		return finished
	})
	if !finished || w.State != projections.WorktreePresent || files.written.After(before) || c.rt.serving.Err() != nil {
		return
	}
	collected, err := schemas.CollectedWorktree{TaskID: id.TaskID, SubtaskID: id.SubtaskID, Path: w.Path, Bytes: files.bytes}, inUse
	switch {
	case err != nil:
	case !out.DryRun:
		if err = c.rt.journal.Writable(); err == nil {
			_, collected.SavedRef, err = c.removeWorktree(id, closeTimeoutDefault)
		}
	case !git.Missing(w.Path):
		err = c.git().CheckRemovable(c.ctx, w.Path, c.rt.checkout(id.TaskID))
	}
	if collected.Kept = c.redactError(err); err == nil {
		out.FreedBytes += files.bytes
	}
	out.Worktrees = append(out.Worktrees, collected)
}
