package admin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// savedRefsByTask lists the refs of saved work.
func savedRefsByTask(c *call.Call) (map[schemas.TaskID][]string, error) {
	refs, err := c.Git().RefsBelow(c.Life, saving.Refs)
	byTask := map[schemas.TaskID][]string{}
	for _, ref := range refs {
		task, _, _ := strings.Cut(strings.TrimPrefix(ref, saving.Refs), "/")
		byTask[schemas.TaskID(task)] = append(byTask[schemas.TaskID(task)], ref)
	}
	return byTask, err
}

// dropSaved deletes the saved work of those tasks and graphs that are still finished, and what only that needed in Git's objects.
func dropSaved(c *call.Call, out *api.GCResult, saved map[schemas.TaskID][]string) error {
	var refs, autosaves []string
	for task, itsRefs := range saved {
		if store.View(c.Store, func(s *projections.State) bool { _, finished := s.FinishedAt(task); return finished }) {
			refs = append(refs, itsRefs...)
		}
	}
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
		_, err = c.Commit(func(s *projections.State) (decide.Events, error) { return decide.DropSavedWork(s, refs), nil })
	}
	if err != nil {
		return err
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
