package commands

import (
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// A caller's umask and limits hold no secret, unlike its environment. So they are kept for the
// next daemon, which would otherwise commit and check under those of whoever started it.

func (rt *Runtime) limitsPath(id schemas.TaskID) string {
	return filepath.Join(rt.repo.StateDir(), "limits", string(id))
}

func (c *Call) limits() platform.Limits { return platform.LimitsIn(c.env) }

func (rt *Runtime) keptLimits(id schemas.TaskID) platform.Limits {
	text, _ := os.ReadFile(rt.limitsPath(id))
	return platform.Limits(text)
}

// keepLimits does what it can: a full disk is no reason to refuse the work.
func (c *Call) keepLimits(id schemas.TaskID) {
	if path, limits := c.rt.limitsPath(id), c.limits(); limits != "" && limits != c.rt.keptLimits(id) {
		_ = platform.MkdirPrivate(filepath.Dir(path))
		_ = repo.WriteFile(path, []byte(limits), false)
	}
}
