//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// runDetached runs cmd with no terminal, so that nothing can prompt on one, and
// ends its whole process group if it is cancelled. Git gets SIGTERM first, on
// which it removes its lock files.
func runDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr)
	cancelled := false
	cmd.Cancel = func() error {
		cancelled = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	err := cmd.Run()
	if cancelled {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	return err
}
