package commands

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const gcAgeDefault api.Age = "7d"

// gc removes old logs, and the worktrees of finished work. What needs no room on
// the disk goes first, and makes some for what has edits to save.
func gc(c *Call, in api.GCInput) (out api.GCResult, err error) {
	err = c.makingRoom(func() (err error) { out, err = c.collect(in); return err })
	if err == nil {
		out.Disk = c.rt.diskUse(c.ctx)
	}
	return out, err
}

func (c *Call) collect(in api.GCInput) (api.GCResult, error) {
	out := api.GCResult{DryRun: in.DryRun, OlderThan: cmp.Or(in.OlderThan, gcAgeDefault)}
	age, err := out.OlderThan.Std()
	if err == nil && !in.DryRun {
		err = c.refuseInSession("remove logs and worktrees")
	}
	var saved map[schemas.TaskID][]string
	if err == nil && in.DropSaved {
		saved, err = c.savedRefsByTask()
	}
	if err != nil {
		return api.GCResult{}, err
	}
	before := time.Now().Add(-age)
	c.collectLogs(&out, before)
	finished := store.View(c.rt.store, func(s *projections.State) []schemas.WorkID {
		young := func(id schemas.TaskID) bool {
			at, finished := s.FinishedAt(id)
			return !finished || at.Std().After(before)
		}
		maps.DeleteFunc(saved, func(id schemas.TaskID, _ []string) bool { return young(id) })
		return slices.DeleteFunc(s.PresentWorktrees(), func(id schemas.WorkID) bool { return young(id.TaskID) })
	})
	for i, first := 0, len(finished); i < len(finished); i++ {
		if c.rt.serving.Err() != nil {
			return out, store.ErrStopping()
		}
		collected, due := c.collectWorktree(finished[i], in, before)
		out.FreedBytes += collected.FreedBytes
		if noRoom := collected.Kept != nil && collected.Kept.Code == schemas.CodeEventWriteFailed; noRoom && i < first-1 {
			finished = append(finished, finished[i]) // once more, after the others
		} else if due {
			out.Worktrees = append(out.Worktrees, collected)
		}
	}
	if !in.DryRun {
		if err := c.collectPins(in, before); err != nil {
			out.Failures = append(out.Failures, "not all pins were removed: "+c.redactError(err).Message)
		}
	}
	if in.DropSaved {
		if err := c.dropSaved(&out, saved); err != nil {
			out.Failures = append(out.Failures, "not all saved work was freed: "+c.redactError(err).Message)
		}
	}
	return out, nil
}

func (c *Call) collectLogs(out *api.GCResult, before time.Time) {
	c.rt.logs().Lock()
	defer c.rt.logs().Unlock()
	remove := func(old stored, tally *api.Removed) {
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
func (c *Call) collectWorktree(id schemas.WorkID, in api.GCInput, before time.Time) (collected api.CollectedWorktree, due bool) {

	w := c.rt.worktree(id)
	files := measure(c.rt.serving, w.Path)
	var inUse error
	finished := store.View(c.rt.store, func(s *projections.State) bool {
		for _, session := range s.LiveSessions {
			if live := s.Session(session); live.Record.Cwd == w.Path && !live.Closing {
				inUse = schemas.Errorf(schemas.CodeWorktreeConflict, "%s is open in it", session).WithHint("coordinate-agents session close %s", session)
			}
		}
		_, finished := s.FinishedAt(id.TaskID)
		return finished
	})
	if !finished || w.State != projections.WorktreePresent || files.written.After(before) || c.rt.serving.Err() != nil {
		return collected, false
	}
	collected = api.CollectedWorktree{TaskID: id.TaskID, SubtaskID: id.SubtaskID, Path: w.Path, Bytes: files.bytes}
	var size int64
	var refusal error
	if inUse == nil && !disk.Missing(w.Path) {
		size, refusal = saving.SizeOfSave(c.rt.serving, c.git(), w.Path, c.rt.checkout(id.TaskID))
	}
	if in.DropSaved {
		size = 0
	}
	err := inUse
	switch {
	case err != nil:
	case in.DryRun:
		err = refusal
	default:
		err = c.rt.journal.Writable()
		if err == nil {
			collected.SavedRef, err = c.removeWorktree(id, decide.Removal{OnlyFinished: true, Discard: in.DropSaved})
		}
	}
	collected.Kept = c.redactError(err)
	if err == nil {
		collected.SavedBytes, collected.FreedBytes = size, max(0, files.freeable-size)
	} else if schemas.HasCode(err, schemas.CodeEventWriteFailed) { // its dependencies may have gone
		collected.FreedBytes = max(0, files.freeable-measure(c.rt.serving, w.Path).freeable)
	}
	return collected, true
}
