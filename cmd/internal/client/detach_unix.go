//go:build unix

package client

import (
	"os/exec"
	"syscall"
)

// detach puts cmd beyond the reach of this terminal's Ctrl-C and hang-up.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
