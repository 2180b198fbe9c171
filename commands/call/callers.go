package call

import (
	"maps"
	"os"
	"path/filepath"
	"sync"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// callers holds the latest client to have started work on each open job. Git and checks are run for the job in its environment.
type callers struct {
	sync.Mutex
	calls map[schemas.TaskID]*Call
	// since gives the sequence at which each came.
	since map[schemas.TaskID]uint64
}

// RememberCaller makes the call a job's caller, unless it comes from one of the job's own agents.
func (c *Call) RememberCaller(id schemas.TaskID) {
	if c.isOwnAgent(id) {
		return
	}
	c.keepLimits(id)
	sequence, known := c.Store.Sequence(), &c.callers
	known.Lock()
	defer known.Unlock()
	if known.calls == nil {
		known.calls, known.since = map[schemas.TaskID]*Call{}, map[schemas.TaskID]uint64{}
	}
	known.calls[id], known.since[id] = c.Detached(), sequence
	c.Engine.Wake() // The checks of a paused run have waited for this.
}

// ForgetCaller drops a job's caller, unless another has come since.
func (rt *Runtime) ForgetCaller(id schemas.TaskID, since uint64) {
	rt.callers.Lock()
	defer rt.callers.Unlock()
	if rt.callers.since[id] == since {
		delete(rt.callers.calls, id)
		delete(rt.callers.since, id)
		_ = os.Remove(rt.limitsPath(id))
	}
}

// KnownCallers gives the jobs that have a caller, and the sequence since which each has.
func (rt *Runtime) KnownCallers() map[schemas.TaskID]uint64 {
	rt.callers.Lock()
	defer rt.callers.Unlock()
	return maps.Clone(rt.callers.since)
}

// CallerOf returns the last call to start work on a job, or the daemon's own
// under that call's limits if it was made to an earlier daemon.
func (rt *Runtime) CallerOf(id schemas.TaskID) *Call {
	rt.callers.Lock()
	c := rt.callers.calls[id]
	rt.callers.Unlock()
	if c != nil {
		return c
	}
	c = rt.AsDaemon("daemon.observe")
	if limits := rt.keptLimits(id); limits != "" {
		c.Env = append(c.Env, limits.Variable())
	}
	return c
}

// limitsPath keeps a caller's umask and limits, which hold no secret, for the next daemon.
// That would otherwise commit and check under those of whoever started it.
func (rt *Runtime) limitsPath(id schemas.TaskID) string {
	return filepath.Join(rt.Repo.StateDir(), "limits", string(id))
}

func (rt *Runtime) keptLimits(id schemas.TaskID) platform.Limits {
	text, _ := os.ReadFile(rt.limitsPath(id))
	return platform.Limits(text)
}

// keepLimits does what it can: a full disk is no reason to refuse the work.
func (c *Call) keepLimits(id schemas.TaskID) {
	if path, limits := c.limitsPath(id), c.Limits(); limits != "" && limits != c.keptLimits(id) {
		_ = platform.MkdirPrivate(filepath.Dir(path))
		_ = platform.WriteFile(path, []byte(limits), false)
	}
}
