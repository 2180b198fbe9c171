package git

import (
	"os/exec"
	"slices"

	"coordinate-agents/commands/running"
)

// runDetached runs cmd with no terminal, so that nothing can prompt on one, and
// kills its whole job if it is cancelled.
func (r *Repository) runDetached(cmd *exec.Cmd) error {
	// A worktree lies deep, and Git stops at 260 characters unless it is told otherwise.
	cmd.Args = slices.Insert(cmd.Args, 1, "-c", "core.longpaths=true")
	// No marker: what Git or a hook detaches on purpose, such as maintenance, is the user's.
	note, err := running.Start(cmd, r.runningDir(), "")
	if err != nil {
		return err
	}
	defer note.Remove()
	return cmd.Wait()
}
