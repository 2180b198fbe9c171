package git

import (
	"path/filepath"
	"time"

	"coordinate-agents/commands/running"
)

// runningDir has a note for each Git that is running.
func (r *Repository) runningDir() string { return filepath.Join(r.Repo.StateDir(), "git") }

// EndLeftovers ends the Gits, hooks and filters that a killed daemon left
// running, so that none works on while its effect is being settled. It must be
// called before this process runs Git.
//
// They first get a moment to finish: a signal that meets Git just as it takes a
// lock leaves that lock behind, and some locks are shared with the user.
func (r *Repository) EndLeftovers() { running.EndLeftovers(r.runningDir(), 2*time.Second) }
