//go:build unix

package render

import "golang.org/x/sys/unix"

// inForeground is false only if fd is this process's terminal, and another job has it.
func inForeground(fd int) bool {
	owner, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err != nil || owner == own
}
