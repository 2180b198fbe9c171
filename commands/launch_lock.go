package commands

import (
	"path/filepath"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

func launchDir(r repo.Repo) string { return filepath.Join(r.StateDir(), "launch") }

func launchLock(r repo.Repo, agent schemas.AgentID) string {
	return filepath.Join(launchDir(r), string(agent)+".lock")
}
