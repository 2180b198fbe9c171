package call

import (
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// LaunchDir holds the locks and prompts of launched agents.
func LaunchDir(r repo.Repo) string { return filepath.Join(r.StateDir(), "launch") }

func launchLock(r repo.Repo, agent schemas.AgentID) string {
	return filepath.Join(LaunchDir(r), string(agent)+".lock")
}

// AnyLaunched reports whether a launched agent has the checkout.
func (rt *Runtime) AnyLaunched() bool {
	return slices.ContainsFunc(PathsIn(LaunchDir(rt.Repo)), func(path string) bool {
		agent, isLock := strings.CutSuffix(filepath.Base(path), ".lock")
		return isLock && rt.IsLaunched(schemas.AgentID(agent))
	})
}
