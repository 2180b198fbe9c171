package commands

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions/redact"
)

// An agent can go around its own "git". So the user's shared state is pinned when work begins:
// its commits under a ref, and the rest in a file, since settings may hold logins.

func (rt *Runtime) pinsFile(id schemas.TaskID) string {
	return filepath.Join(rt.repo.StateDir(), "pinned", string(id))
}

func (rt *Runtime) readPins(id schemas.TaskID) (pins pin.Snapshot, found bool) {
	file, err := os.Open(rt.pinsFile(id))
	if err != nil {
		return pins, false
	}
	defer file.Close()
	return pins, gob.NewDecoder(file).Decode(&pins) == nil
}

// pin records the shared state if the work has no pins yet, and otherwise adds what the user has stashed since.
func (c *Call) pin(id schemas.TaskID) (err error) {
	ref := pin.Refs + string(id)
	defer c.rt.locks.lock(ref)()
	pins, found := c.rt.readPins(id)
	gained := true
	if found {
		gained, err = pin.AddStash(c.rt.life, c.git(), &pins)
	} else {
		pins, err = pin.Take(c.rt.life, c.git())
	}
	if err != nil || !gained {
		return err
	}
	worktrees.RemoveLocks(c.git(), "", ref)
	if err := pin.Commits(c.rt.life, c.git(), ref, "Your branches and stash, kept while "+string(id)+" runs", pins.Tips()); err != nil {
		return err
	}
	path := c.rt.pinsFile(id)
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), repo.Replace(path, false, func(w io.Writer) error { return gob.NewEncoder(w).Encode(pins) }))
}

// collectPins removes the pins of work that was finished by then. Until a person has been
// shown what changed, at a release, they stay if anything did, or if that is still to come.
func (c *Call) collectPins(in api.GCInput, before time.Time) (err error) {
	snapshot := sync.OnceValues(func() (pin.Snapshot, error) { return pin.Take(c.rt.life, c.git()) })
	unchanged := func(id schemas.TaskID) bool {
		pins, found := c.rt.pinsNow(id)
		now, err := snapshot()
		return !found || err == nil && pin.Changes(c.rt.life, c.git(), pins, now) == nil
	}
	for _, path := range pathsIn(c.rt.pinsFile("")) {
		id := schemas.TaskID(filepath.Base(path))
		var landed, awaitsRelease bool
		due := store.View(c.rt.store, func(s *projections.State) bool {
			at, finished := s.FinishedAt(id)
			landed, awaitsRelease = s.Release(id) != nil && len(s.Release(id).Landed) > 0, s.Releasable(id)
			return finished && !at.Std().After(before)
		})
		if due && (landed || !awaitsRelease && (in.DropSaved || unchanged(id))) {
			err = errors.Join(err, c.unpin(id))
		}
	}
	return err
}

func (c *Call) unpin(id schemas.TaskID) error {
	ref := pin.Refs + string(id)
	defer c.rt.locks.lock(ref)()
	if err := pin.Commits(c.rt.life, c.git(), ref, "", nil); err != nil {
		return err
	}
	return os.Remove(c.rt.pinsFile(id))
}

// pinsNow is readPins with each branch moved as this program has since moved it on a person's word.
func (rt *Runtime) pinsNow(id schemas.TaskID) (pin.Snapshot, bool) {
	pins, found := rt.readPins(id)
	if !found {
		return pins, false
	}
	moves := store.View(rt.store, func(s *projections.State) []schemas.Landing { return slices.Clone(s.Landings) })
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
func (c *Call) changesSince(pins pin.Snapshot) ([]api.SharedChange, error) {
	now, err := pin.Take(c.rt.life, c.git())
	if err != nil {
		return nil, err
	}
	return pin.Changes(c.rt.life, c.git(), pins, now), nil
}

// sharedChanges is for a person to read. Of a past moment there are none.
func (c *Call) sharedChanges(id schemas.TaskID, at api.Moment) api.SharedChanges {
	if at.At != nil {
		return api.SharedChanges{}
	}
	pins, found := c.rt.pinsNow(id)
	if !found {
		return api.SharedChanges{}
	}
	changes, _ := c.changesSince(pins) // without a Git that works, nothing can land either
	return api.SharedChanges{Shared: c.redactChanges(changes)}
}

func (c *Call) redactChanges(changes []api.SharedChange) []api.SharedChange {
	for i, change := range changes {
		if change.Kind == api.SharedSetting {
			changes[i].Name, changes[i].Was, changes[i].Now = c.redact(change.Name), c.redactSetting(change.Name, change.Was), c.redactSetting(change.Name, change.Now)
		}
	}
	return changes
}

func (c *Call) redactSetting(key, value string) string {
	if value != "" && git.HoldsLogin(key) {
		return redact.Mask
	}
	return c.redact(value)
}
