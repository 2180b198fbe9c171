package call

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// LaunchDir holds the locks and prompts of launched agents.
func LaunchDir(r repo.Repo) string { return filepath.Join(r.StateDir(), "launch") }

func launchLock(r repo.Repo, agent schemas.AgentID) string {
	return filepath.Join(LaunchDir(r), string(agent)+".lock")
}

// HoldLaunch marks a planned agent as launched until the lock is closed, or this
// process dies. Meanwhile its assignments go to its inbox, and start no session.
func HoldLaunch(r repo.Repo, agent schemas.AgentID) (*flock.Flock, error) {
	lock := flock.New(launchLock(r, agent))
	if err := lock.RLock(); err != nil {
		return nil, err
	}
	return lock, nil
}

// IsLaunched reports whether any process holds the agent's mark.
func (rt *Runtime) IsLaunched(agent schemas.AgentID) bool {
	path := launchLock(rt.Repo, agent)
	defer rt.Locks.Lock(path)() // One look must not take another for a launch.
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// AnyLaunched reports whether a launched agent has the checkout.
func (rt *Runtime) AnyLaunched() bool {
	return slices.ContainsFunc(PathsIn(LaunchDir(rt.Repo)), func(path string) bool {
		agent, isLock := strings.CutSuffix(filepath.Base(path), ".lock")
		return isLock && rt.IsLaunched(schemas.AgentID(agent))
	})
}
