//go:build unix

package git

import (
	"os/exec"
	"syscall"

	"coordinate-agents/commands/running"
)

// runDetached runs cmd with no terminal, so that nothing can prompt on one, and
// ends its whole process group if it is cancelled. Git gets SIGTERM first, on
// which it removes its lock files.
func (r *Repository) runDetached(cmd *exec.Cmd) error {
	cancelled := false
	cmd.Cancel = func() error {
		cancelled = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	// No marker: what Git or a hook detaches on purpose, such as maintenance, is the user's.
	note, err := running.Start(cmd, r.runningDir(), "")
	if err != nil {
		return err
	}
	defer note.Remove()
	err = cmd.Wait()
	if cancelled {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	return err
}
