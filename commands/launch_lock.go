package commands

import (
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

func launchDir(r repo.Repo) string { return filepath.Join(r.StateDir(), "launch") }

func launchLock(r repo.Repo, agent schemas.AgentID) string {
	return filepath.Join(launchDir(r), string(agent)+".lock")
}

// anyLaunched reports whether a launched agent has the checkout.
func (rt *Runtime) anyLaunched() bool {
	return slices.ContainsFunc(pathsIn(launchDir(rt.repo)), func(path string) bool {
		agent, isLock := strings.CutSuffix(filepath.Base(path), ".lock")
		return isLock && rt.launched(schemas.AgentID(agent))
	})
}
