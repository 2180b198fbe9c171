package release

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// Restore puts shared state back, and keeps all that it replaces.
func Restore(c *call.Call, in api.ReleaseRestoreInput) (out api.ReleaseRestoreResult, err error) {
	found, err := store.Query(c.Store, func(s *projections.State) (api.TaskResult, error) { return call.TaskOrGraph(s, in.TaskID) })
	if err := cmp.Or(c.RefusePersonsOnly("restore your Git state"), err); err != nil {
		return out, err
	}
	defer c.Locks.Lock(releaseLock)()
	id := found.Task.ID
	pins, pinned := workdir.PinsNow(c, id)
	if !pinned {
		return out, call.Invalid("nothing is pinned for %s: no agent has started on it, or gc has removed its pins", id).WithHint("\"git reflog\" may still have what you look for")
	}
	changes, err := workdir.ChangesSince(c, pins)
	if err != nil {
		return out, err
	}
	for _, name := range in.Only {
		if !slices.ContainsFunc(changes, func(change api.SharedChange) bool { return change.Name == name }) {
			return out, call.Invalid("%s is not among what has changed since %s began", document.Quote(name), id).WithHint("see the names: coordinate-agents task inspect %s", id)
		}
	}
	var refusal error
	changes = slices.DeleteFunc(changes, func(change api.SharedChange) bool {
		if in.Only != nil && !slices.Contains(in.Only, change.Name) {
			return true
		}
		err := checkNoLandingUndone(c, change)
		refusal = cmp.Or(refusal, err)
		return err != nil
	})
	out, err = restore(c, id, pins, changes)
	return out, cmp.Or(err, refusal)
}

// checkNoLandingUndone refuses to move a branch back past work that a person has landed on it since.
func checkNoLandingUndone(c *call.Call, change api.SharedChange) error {
	if change.Kind != api.SharedBranch || change.Now == "" {
		return nil
	}
	lost, err := c.Git().CommitsSince(c.Life, schemas.Commit(change.Was), schemas.Commit(change.Now))
	if err != nil {
		return err
	}
	for _, landing := range store.View(c.Store, func(s *projections.State) []schemas.Landing { return slices.Clone(s.Landings) }) {
		if landing.Branch == change.Name && slices.Contains(lost, landing.To) {
			return call.WithResult(schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s was not put back, since work has landed on it as %s", change.Name, landing.To.Short()).
				WithHint("undo single commits with \"git revert\""))
		}
	}
	return nil
}

func restore(c *call.Call, id schemas.TaskID, pins pin.Snapshot, changes []api.SharedChange) (out api.ReleaseRestoreResult, err error) {
	out.TaskID = id
	name := fmt.Sprint("replaced/", id, "/", time.Now().UnixMilli())
	var tips []string
	for _, change := range changes {
		if change.Now != "" && (change.Kind == api.SharedBranch || change.Kind == api.SharedTag) {
			tips, out.SavedRef = append(tips, change.Now), "refs/coordinate-agents/"+name
		}
	}
	if tips != nil {
		if err := pin.Commits(c.Life, c.Git(), out.SavedRef, "What release restore replaced", tips); err != nil {
			return out, err
		}
	}
	backup := filepath.Join(c.Repo.StateDir(), name)
	// Backwards, so that the stash gets its oldest entry first.
	for i, change := range slices.Backward(changes) {
		if err = pin.Restore(c.Life, c.Git(), pins, change, backup); err != nil {
			err = call.WithResult(schemas.AsError(err))
			break
		}
		out.Restored = changes[i:]
	}
	out.Restored = workdir.RedactChanges(c, out.Restored)
	if !disk.Missing(backup) {
		out.SavedFiles = backup
	}
	return out, err
}
