//go:build unix

package adapters

import (
	"cmp"
	"errors"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"coordinate-agents/adapters/platform"
)

func executable(path string) bool { return unix.Access(path, unix.X_OK) == nil }

// RunIsolated runs cmd, which has a context, with no terminal and in a process group
// that ends with it.
func RunIsolated(cmd *exec.Cmd) error {
	platform.ApplyLimits(cmd)
	cmd.WaitDelay = cmp.Or(cmd.WaitDelay, pipeGrace)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // The group is usually empty.
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
