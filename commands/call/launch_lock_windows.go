package call

import (
	"os"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// HoldLaunch marks a planned agent as launched until the file is closed, or this
// process dies. Meanwhile its assignments go to its inbox, and start no session.
func HoldLaunch(r repo.Repo, agent schemas.AgentID) (*os.File, error) {
	return platform.Hold(launchLock(r, agent), false)
}

// IsLaunched reports whether any process holds the agent's mark.
func (rt *Runtime) IsLaunched(agent schemas.AgentID) bool {
	held, _ := platform.Held(launchLock(rt.Repo, agent))
	return held
}
