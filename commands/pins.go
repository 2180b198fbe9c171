package commands

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// An agent can go around its own "git". So the user's shared state is pinned when work begins:
// its commits under a ref, and the rest in a file, since settings may hold logins.

func (rt *Runtime) pinsFile(id schemas.TaskID) string {
	return filepath.Join(rt.repo.StateDir(), "pinned", string(id))
}

func (rt *Runtime) readPins(id schemas.TaskID) (pins git.Shared, found bool) {
	file, err := os.Open(rt.pinsFile(id))
	if err != nil {
		return pins, false
	}
	defer file.Close()
	return pins, gob.NewDecoder(file).Decode(&pins) == nil
}

// pin records the shared state if the work has no pins yet, and otherwise adds what the user has stashed since.
func (c *Call) pin(id schemas.TaskID) (err error) {
	ref := git.PinnedRefs + string(id)
	defer c.rt.locks.lock(ref)()
	pins, found := c.rt.readPins(id)
	gained := true
	if found {
		gained, err = c.git().AddStash(c.rt.life, &pins)
	} else {
		pins, err = c.git().Shared(c.rt.life)
	}
	if err != nil || !gained {
		return err
	}
	c.git().Unlock("", ref)
	if err := c.git().Pin(c.rt.life, ref, "Your branches and stash, kept while "+string(id)+" runs", pins.Tips()); err != nil {
		return err
	}
	path := c.rt.pinsFile(id)
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), repo.Replace(path, false, func(w io.Writer) error { return gob.NewEncoder(w).Encode(pins) }))
}

// pinMeanwhile is pin beside the caller's own work.
func (c *Call) pinMeanwhile(id schemas.TaskID) <-chan error {
	pinned := make(chan error, 1)
	go func() { pinned <- c.pin(id) }()
	return pinned
}

// unpin is for work that has been finished for long enough.
func (c *Call) unpin(id schemas.TaskID) error {
	ref := git.PinnedRefs + string(id)
	defer c.rt.locks.lock(ref)()
	if err := c.git().Pin(c.rt.life, ref, "", nil); err != nil {
		return err
	}
	return os.Remove(c.rt.pinsFile(id))
}

// pinsNow is readPins with each branch moved as this program has since moved it on a person's word.
func (rt *Runtime) pinsNow(id schemas.TaskID) (git.Shared, bool) {
	pins, found := rt.readPins(id)
	if !found {
		return pins, false
	}
	moves := view(rt, (*projections.State).BranchMoves)
	for {
		i := slices.IndexFunc(moves, func(m schemas.Landing) bool { return pins.Refs["refs/heads/"+m.Branch] == string(m.From) })
		if i < 0 {
			return pins, true
		}
		pins.Refs["refs/heads/"+moves[i].Branch] = string(moves[i].To)
		moves = slices.Delete(moves, i, i+1)
	}
}

// changesSince lists what differs from pins.
func (c *Call) changesSince(pins git.Shared) ([]schemas.SharedChange, error) {
	now, err := c.git().Shared(c.rt.life)
	if err != nil {
		return nil, err
	}
	return c.git().SharedChanges(c.rt.life, pins, now), nil
}

// sharedChanges is for a person to read. Of a past moment there are none.
func (c *Call) sharedChanges(id schemas.TaskID, at schemas.Moment) schemas.SharedChanges {
	if at.At != nil {
		return schemas.SharedChanges{}
	}
	pins, found := c.rt.pinsNow(id)
	if !found {
		return schemas.SharedChanges{}
	}
	changes, _ := c.changesSince(pins) // without a Git that works, nothing can land either
	return schemas.SharedChanges{Shared: c.redactChanges(changes)}
}

// sharedChangesText words changes for the details of an error.
func sharedChangesText(id schemas.TaskID, changes []schemas.SharedChange) string {
	if changes == nil {
		return ""
	}
	lines := []string{fmt.Sprintf("Changed in your repository since the work began (\"coordinate-agents release restore %s\" puts it back):", id)}
	for _, change := range changes {
		lines = append(append(lines, change.String()), change.Commits...)
	}
	return strings.Join(lines, "\n")
}

func (c *Call) redactChanges(changes []schemas.SharedChange) []schemas.SharedChange {
	for i, change := range changes {
		if change.Kind == schemas.SharedSetting {
			changes[i].Name, changes[i].Was, changes[i].Now = c.redact(change.Name), c.redactSetting(change.Name, change.Was), c.redactSetting(change.Name, change.Now)
		}
	}
	return changes
}

func (c *Call) redactSetting(key, value string) string {
	if value != "" && git.HoldsLogin(key) {
		return "[REDACTED]"
	}
	return c.redact(value)
}

// releaseRestore puts shared state back, and keeps all that it replaces.
func releaseRestore(c *Call, in schemas.ReleaseRestoreInput) (out schemas.ReleaseRestoreResult, err error) {
	found, err := query(c.rt, func(s *projections.State) (schemas.TaskResult, error) { return taskOrGraph(s, in.TaskID) })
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
		if !slices.ContainsFunc(changes, func(change schemas.SharedChange) bool { return change.Name == name }) {
			return out, invalid("%s is not among what has changed since %s began", document.Quote(name), id).WithHint("see the names: coordinate-agents task inspect %s", id)
		}
	}
	changes = slices.DeleteFunc(changes, func(change schemas.SharedChange) bool {
		return in.Only != nil && !slices.Contains(in.Only, change.Name)
	})
	return c.restore(id, pins, changes)
}

func (c *Call) restore(id schemas.TaskID, pins git.Shared, changes []schemas.SharedChange) (out schemas.ReleaseRestoreResult, err error) {
	out.TaskID = id
	name := fmt.Sprint("replaced-", time.Now().UnixMilli())
	var tips []string
	for _, change := range changes {
		if change.Now != "" && (change.Kind == schemas.SharedBranch || change.Kind == schemas.SharedTag) {
			tips, out.SavedRef = append(tips, change.Now), savedRefsOf(schemas.WorkID{TaskID: id})+name
		}
	}
	if tips != nil {
		if err := c.git().Pin(c.rt.life, out.SavedRef, "What release restore replaced", tips); err != nil {
			return out, err
		}
	}
	backup := filepath.Join(c.rt.repo.StateDir(), name)
	// Backwards, so that the stash gets its oldest entry first.
	for i, change := range slices.Backward(changes) {
		if err = c.git().RestoreShared(c.rt.life, pins, change, backup); err != nil {
			err = withResult{schemas.AsError(err)}
			break
		}
		out.Restored = changes[i:]
	}
	if out.Restored = c.redactChanges(out.Restored); !git.Missing(backup) {
		out.SavedFiles = backup
	}
	return out, err
}

// checkStash refuses commits that have taken in an entry of the user's stash. It returns the files in which the report allows that.
func (v *verifier) checkStash() ([]string, error) {
	if v.job.duty.Conflict != nil || v.job.onWorker() {
		return nil, nil // the edits are those of accepted work, or were made far from the stash
	}
	pins, _ := v.rt.readPins(v.job.ID.TaskID)
	taken, err := v.tree.StashTaken(v.rt.life, pins.Stash, v.job.StartCommit, v.status.Head)
	switch {
	case err != nil || taken == nil:
		return nil, err
	case v.report.AllowStash:
		return taken.Paths, nil
	default:
		return nil, badFiles(taken.Paths, "your commits hold the user's stashed edits of %s").
			WithHint("take them out of every commit (git reset %s, undo those edits, and commit the rest), and report again; the entry is safe as %s. If you made them yourself, report with --allow-stash",
				v.job.StartCommit.Short(), schemas.Commit(taken.Commit).Short())
	}
}
