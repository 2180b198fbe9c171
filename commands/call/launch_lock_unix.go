//go:build unix

package call

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// HoldLaunch marks a planned agent as launched until the file is closed, or this
// process dies. Meanwhile its assignments go to its inbox, and start no session.
func HoldLaunch(r repo.Repo, agent schemas.AgentID) (*os.File, error) {
	file, err := os.OpenFile(launchLock(r, agent), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), unix.LOCK_SH)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// IsLaunched reports whether any process holds the agent's mark.
func (rt *Runtime) IsLaunched(agent schemas.AgentID) bool {
	path := launchLock(rt.Repo, agent)
	defer rt.Locks.Lock(path)() // One look must not take another for a launch.
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// A child that is being forked shares the file, so closing alone might not unlock it.
	defer func() { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}
