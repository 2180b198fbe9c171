package commands

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// releaseRestore puts shared state back, and keeps all that it replaces.
func releaseRestore(c *Call, in api.ReleaseRestoreInput) (out api.ReleaseRestoreResult, err error) {
	found, err := store.Query(c.rt.store, func(s *projections.State) (api.TaskResult, error) { return taskOrGraph(s, in.TaskID) })
	if err := cmp.Or(c.refusePersonsOnly("restore your Git state"), err); err != nil {
		return out, err
	}
	defer c.rt.locks.lock(releaseLock)()
	id := found.Task.ID
	pins, pinned := c.rt.pinsNow(id)
	if !pinned {
		return out, invalid("nothing is pinned for %s: no agent has started on it, or gc has removed its pins", id).WithHint("\"git reflog\" may still have what you look for")
	}
	changes, err := c.changesSince(pins)
	if err != nil {
		return out, err
	}
	for _, name := range in.Only {
		if !slices.ContainsFunc(changes, func(change api.SharedChange) bool { return change.Name == name }) {
			return out, invalid("%s is not among what has changed since %s began", document.Quote(name), id).WithHint("see the names: coordinate-agents task inspect %s", id)
		}
	}
	changes = slices.DeleteFunc(changes, func(change api.SharedChange) bool {
		return in.Only != nil && !slices.Contains(in.Only, change.Name)
	})
	var refusal error
	changes = slices.DeleteFunc(changes, func(change api.SharedChange) bool {
		err := c.checkNoLandingUndone(change)
		refusal = cmp.Or(refusal, err)
		return err != nil
	})
	out, err = c.restore(id, pins, changes)
	return out, cmp.Or(err, refusal)
}

// checkNoLandingUndone refuses to move a branch back past work that a person has landed on it since.
func (c *Call) checkNoLandingUndone(change api.SharedChange) error {
	if change.Kind != api.SharedBranch || change.Now == "" {
		return nil
	}
	lost, err := c.git().CommitsSince(c.rt.life, schemas.Commit(change.Was), schemas.Commit(change.Now))
	if err != nil {
		return err
	}
	for _, landing := range store.View(c.rt.store, func(s *projections.State) []schemas.Landing { return slices.Clone(s.Landings) }) {
		if landing.Branch == change.Name && slices.Contains(lost, landing.To) {
			return withResult{schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s was not put back, since work has landed on it as %s", change.Name, landing.To.Short()).
				WithHint("undo single commits with \"git revert\"")}
		}
	}
	return nil
}

func (c *Call) restore(id schemas.TaskID, pins pin.Snapshot, changes []api.SharedChange) (out api.ReleaseRestoreResult, err error) {
	out.TaskID = id
	name := fmt.Sprint("replaced/", id, "/", time.Now().UnixMilli())
	var tips []string
	for _, change := range changes {
		if change.Now != "" && (change.Kind == api.SharedBranch || change.Kind == api.SharedTag) {
			tips, out.SavedRef = append(tips, change.Now), "refs/coordinate-agents/"+name
		}
	}
	if tips != nil {
		if err := pin.Commits(c.rt.life, c.git(), out.SavedRef, "What release restore replaced", tips); err != nil {
			return out, err
		}
	}
	backup := filepath.Join(c.rt.repo.StateDir(), name)
	// Backwards, so that the stash gets its oldest entry first.
	for i, change := range slices.Backward(changes) {
		if err = pin.Restore(c.rt.life, c.git(), pins, change, backup); err != nil {
			err = withResult{schemas.AsError(err)}
			break
		}
		out.Restored = changes[i:]
	}
	out.Restored = c.redactChanges(out.Restored)
	if !disk.Missing(backup) {
		out.SavedFiles = backup
	}
	return out, err
}
