//go:build unix

package acp

import (
	"os/exec"
	"syscall"

	"coordinate-agents/adapters/platform"
)

func startApart(cmd *exec.Cmd) (kill func() error, err error) {
	cmd.SysProcAttr = platform.Detached()
	return func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, cmd.Start()
}
