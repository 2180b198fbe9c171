package admin

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const gcAgeDefault api.Age = "7d"

// GC removes old logs, and the worktrees of finished work. What needs no room on
// the disk goes first, and makes some for what has edits to save.
func GC(c *call.Call, in api.GCInput) (out api.GCResult, err error) {
	err = storage.MakingRoom(c, func() (err error) { out, err = collect(c, in); return err })
	if err == nil {
		out.Disk = storage.DiskUse(c.Ctx, c)
	}
	return out, err
}

func collect(c *call.Call, in api.GCInput) (api.GCResult, error) {
	out := api.GCResult{DryRun: in.DryRun, OlderThan: cmp.Or(in.OlderThan, gcAgeDefault)}
	age, err := out.OlderThan.Std()
	if err == nil && !in.DryRun {
		err = c.RefuseInSession("remove logs and worktrees")
	}
	var saved []string
	if err == nil && in.DropSaved {
		saved, err = c.Git().RefsBelow(c.Life, saving.Refs)
	}
	if err != nil {
		return api.GCResult{}, err
	}
	before := time.Now().Add(-age)
	collectLogs(c, &out, before)
	finished := store.View(c.Store, func(s *projections.State) []schemas.WorkID {
		young := func(id schemas.TaskID) bool {
			at, finished := s.FinishedAt(id)
			return !finished || at.Std().After(before)
		}
		saved = slices.DeleteFunc(saved, func(ref string) bool { return young(jobOfSaved(ref)) })
		return slices.DeleteFunc(s.PresentWorktrees(), func(id schemas.WorkID) bool { return young(id.TaskID) })
	})
	for i, first := 0, len(finished); i < len(finished); i++ {
		if c.Serving.Err() != nil {
			return out, store.ErrStopping()
		}
		collected, due := collectWorktree(c, finished[i], in, before)
		out.FreedBytes += collected.FreedBytes
		if noRoom := collected.Kept != nil && collected.Kept.Code == schemas.CodeEventWriteFailed; noRoom && i < first-1 {
			finished = append(finished, finished[i]) // once more, after the others
		} else if due {
			out.Worktrees = append(out.Worktrees, collected)
		}
	}
	if !in.DryRun {
		if err := workdir.CollectPins(c, in, before); err != nil {
			out.Failures = append(out.Failures, "not all pins were removed: "+c.RedactError(err).Message)
		}
	}
	if in.DropSaved {
		if err := dropSaved(c, &out, saved); err != nil {
			out.Failures = append(out.Failures, "not all saved work was freed: "+c.RedactError(err).Message)
		}
	}
	return out, nil
}

func collectLogs(c *call.Call, out *api.GCResult, before time.Time) {
	defer storage.HoldLogs(c)()
	remove := func(old storage.Measured, tally *api.Removed) {
		if !out.DryRun {
			if err := storage.Discard(c, old.Path); err != nil {
				out.Failures = append(out.Failures, err.Error())
				return
			}
		}
		tally.Count++
		tally.Bytes += old.Bytes
		out.FreedBytes += old.Bytes
	}
	for _, log := range storage.EndedLogs(c.Serving, c) {
		switch {
		case log.Written.After(before):
		case filepath.Dir(log.Path) == storage.CheckLogsDir(c):
			remove(log, &out.CheckLogs)
		default:
			remove(log, &out.SessionLogs)
		}
	}
	for _, left := range storage.FindLeftovers(c.Serving, c) {
		remove(left, &out.Leftovers)
	}
}

// collectWorktree passes over work that was taken up again, and a worktree in which files have changed since before.
func collectWorktree(c *call.Call, id schemas.WorkID, in api.GCInput, before time.Time) (collected api.CollectedWorktree, due bool) {
	w := c.WorktreeOf(id)
	files := storage.Measure(c.Serving, w.Path)
	var inUse error
	finished := store.View(c.Store, func(s *projections.State) bool {
		for _, session := range s.LiveSessions {
			if live := s.Session(session); live.Record.Cwd == w.Path && !live.Closing {
				inUse = schemas.Errorf(schemas.CodeWorktreeConflict, "%s is open in it", session).WithHint("coordinate-agents session close %s", session)
			}
		}
		_, finished := s.FinishedAt(id.TaskID)
		return finished
	})
	if !finished || w.State != projections.WorktreePresent || files.Written.After(before) || c.Serving.Err() != nil {
		return collected, false
	}
	collected = api.CollectedWorktree{TaskID: id.TaskID, SubtaskID: id.SubtaskID, Path: w.Path, Bytes: files.Bytes}
	var size int64
	var refusal error
	if inUse == nil && !disk.Missing(w.Path) {
		size, refusal = saving.SizeOfSave(c.Serving, c.Git(), w.Path, c.CheckoutOf(id.TaskID))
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
		err = c.Journal.Writable()
		if err == nil {
			collected.SavedRef, err = workdir.RemoveWorktree(c, id, decide.Removal{OnlyFinished: true, Discard: in.DropSaved})
		}
	}
	collected.Kept = c.RedactError(err)
	if err == nil {
		collected.SavedBytes, collected.FreedBytes = size, max(0, files.Freeable-size)
	} else if schemas.HasCode(err, schemas.CodeEventWriteFailed) { // its dependencies may have gone
		collected.FreedBytes = max(0, files.Freeable-storage.Measure(c.Serving, w.Path).Freeable)
	}
	return collected, true
}

// jobOfSaved names the task or graph whose work a ref has saved.
func jobOfSaved(ref string) schemas.TaskID {
	job, _, _ := strings.Cut(strings.TrimPrefix(ref, saving.Refs), "/")
	return schemas.TaskID(job)
}

// dropSaved deletes the saved work of those tasks and graphs that are still finished, and what only that needed in Git's objects.
func dropSaved(c *call.Call, out *api.GCResult, saved []string) error {
	refs := slices.DeleteFunc(saved, func(ref string) bool {
		return !store.View(c.Store, func(s *projections.State) bool { _, finished := s.FinishedAt(jobOfSaved(ref)); return finished })
	})
	var autosaves []string
	for _, w := range out.Worktrees {
		if out.DryRun && w.Kept == nil { // otherwise it has gone with its worktree
			autosaves = append(autosaves, workdir.AutosaveRefOf(schemas.WorkID{TaskID: w.TaskID, SubtaskID: w.SubtaskID}))
		}
	}
	slices.Sort(refs)
	drop, err := saving.PlanDrop(c.Life, c.Git(), slices.Concat(refs, autosaves))
	if err != nil {
		return err
	}
	defer drop.Close()
	if !out.DryRun {
		// The event goes first, so that no view names a ref that is gone. A repeat finishes the rest.
		_, err := c.Commit(func(s *projections.State) (decide.Events, error) { return decide.DropSavedWork(s, refs), nil })
		if err != nil {
			return err
		}
	}
	dropped := &api.DroppedWork{Refs: refs}
	for _, ref := range refs {
		folder := saving.PrivateFolder(c.Git().Repository, ref)
		dropped.Bytes += storage.Measure(c.Life, folder).Freeable
		if !out.DryRun {
			if err := platform.RemoveTree(folder); err != nil {
				return err
			}
			_ = os.Remove(filepath.Dir(folder)) // if that was its last
		}
	}
	if !out.DryRun {
		if err := drop.DeleteRefs(c.Life); err != nil {
			return err
		}
	}
	freed, err := drop.FreeObjects(c.Life, out.DryRun)
	dropped.Bytes += freed
	out.Dropped, out.FreedBytes = dropped, out.FreedBytes+dropped.Bytes
	return err
}
