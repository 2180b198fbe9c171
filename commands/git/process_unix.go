//go:build unix

package git

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"coordinate-agents/commands/running"
)

// runningDir has a note for each Git that is running.
func (r *Repository) runningDir() string { return filepath.Join(r.repo.StateDir(), "git") }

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

// EndLeftovers ends the Gits, hooks and filters that a killed daemon left
// running, so that none works on while its effect is being settled. It must be
// called before this process runs Git.
//
// They first get a moment to finish: a signal that meets Git just as it takes a
// lock leaves that lock behind, and some locks are shared with the user.
func (r *Repository) EndLeftovers() { running.EndLeftovers(r.runningDir(), 2*time.Second) }
