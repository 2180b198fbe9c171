//go:build unix

package adapters

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func executable(path string) bool { return unix.Access(path, unix.X_OK) == nil }

// runIsolated runs cmd with no terminal, in a process group that ends with it.
func runIsolated(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // The group is usually empty.
	return err
}
