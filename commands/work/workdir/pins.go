package workdir

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions/redact"
)

// An agent can go around its own "git". So the user's shared state is pinned when work begins:
// its commits under a ref, and the rest in a file, since settings may hold logins.

func pinsFile(c *call.Call, id schemas.TaskID) string {
	return filepath.Join(c.Repo.StateDir(), "pinned", string(id))
}

// ReadPins returns a job's pins as they were stored.
func ReadPins(c *call.Call, id schemas.TaskID) (pins pin.Snapshot, found bool) {
	file, err := os.Open(pinsFile(c, id))
	if err != nil {
		return pins, false
	}
	defer file.Close()
	return pins, gob.NewDecoder(file).Decode(&pins) == nil
}

// PinShared records the shared state if the work has no pins yet, and otherwise adds what the user has stashed since.
func PinShared(c *call.Call, id schemas.TaskID) (err error) {
	ref := pin.Refs + string(id)
	defer c.Locks.Lock(ref)()
	pins, found := ReadPins(c, id)
	gained := true
	if found {
		gained, err = pin.AddStash(c.Life, c.Git(), &pins)
	} else {
		pins, err = pin.Take(c.Life, c.Git())
	}
	if err != nil || !gained {
		return err
	}
	worktrees.RemoveLocks(c.Git(), "", ref)
	if err := pin.Commits(c.Life, c.Git(), ref, "Your branches and stash, kept while "+string(id)+" runs", pins.Tips()); err != nil {
		return err
	}
	path := pinsFile(c, id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return platform.Replace(path, false, func(w io.Writer) error { return gob.NewEncoder(w).Encode(pins) })
}

// CollectPins removes the pins of work that was finished by then. Until a person has been
// shown what changed, at a release, they stay if anything did, or if that is still to come.
func CollectPins(c *call.Call, in api.GCInput, before time.Time) (err error) {
	snapshot := sync.OnceValues(func() (pin.Snapshot, error) { return pin.Take(c.Life, c.Git()) })
	unchanged := func(id schemas.TaskID) bool {
		pins, found := PinsNow(c, id)
		now, err := snapshot()
		return !found || err == nil && pin.Changes(c.Life, c.Git(), pins, now) == nil
	}
	for _, path := range call.PathsIn(pinsFile(c, "")) {
		id := schemas.TaskID(filepath.Base(path))
		var landed, awaitsRelease bool
		due := store.View(c.Store, func(s *projections.State) bool {
			at, finished := s.FinishedAt(id)
			landed, awaitsRelease = s.Release(id) != nil && len(s.Release(id).Landed) > 0, s.Releasable(id)
			return finished && !at.Std().After(before)
		})
		if due && (landed || !awaitsRelease && (in.DropSaved || unchanged(id))) {
			err = errors.Join(err, unpin(c, id))
		}
	}
	return err
}

func unpin(c *call.Call, id schemas.TaskID) error {
	ref := pin.Refs + string(id)
	defer c.Locks.Lock(ref)()
	if err := c.Git().DropRef(c.Life, ref); err != nil {
		return err
	}
	return os.Remove(pinsFile(c, id))
}

// PinsNow is ReadPins with each branch moved as this program has since moved it on a person's word.
func PinsNow(c *call.Call, id schemas.TaskID) (pin.Snapshot, bool) {
	pins, found := ReadPins(c, id)
	if !found {
		return pins, false
	}
	moves := store.View(c.Store, func(s *projections.State) []schemas.Landing { return slices.Clone(s.Landings) })
	for {
		i := slices.IndexFunc(moves, func(m schemas.Landing) bool { return pins.Refs["refs/heads/"+m.Branch] == string(m.From) })
		if i < 0 {
			return pins, true
		}
		pins.Refs["refs/heads/"+moves[i].Branch] = string(moves[i].To)
		moves = slices.Delete(moves, i, i+1)
	}
}

// ChangesSince lists what differs from pins.
func ChangesSince(c *call.Call, pins pin.Snapshot) ([]api.SharedChange, error) {
	now, err := pin.Take(c.Life, c.Git())
	if err != nil {
		return nil, err
	}
	return pin.Changes(c.Life, c.Git(), pins, now), nil
}

// SharedChanges is for a person to read. Of a past moment there are none.
func SharedChanges(c *call.Call, id schemas.TaskID, at api.Moment) api.SharedChanges {
	if at.At != nil {
		return api.SharedChanges{}
	}
	pins, found := PinsNow(c, id)
	if !found {
		return api.SharedChanges{}
	}
	changes, _ := ChangesSince(c, pins) // without a Git that works, nothing can land either
	return api.SharedChanges{Shared: RedactChanges(c, changes)}
}

// RedactChanges masks, in place, the secrets in changed Git settings.
func RedactChanges(c *call.Call, changes []api.SharedChange) []api.SharedChange {
	for i, change := range changes {
		if change.Kind == api.SharedSetting {
			changes[i].Name, changes[i].Was, changes[i].Now = c.Redact(change.Name), redactSetting(c, change.Name, change.Was), redactSetting(c, change.Name, change.Now)
		}
	}
	return changes
}

func redactSetting(c *call.Call, key, value string) string {
	if value != "" && git.HoldsLogin(key) {
		return redact.Mask
	}
	return c.Redact(value)
}
