//go:build unix

package cli

import (
	"os"
	"syscall"
)

// inherit opens a descriptor that the parent passed, and keeps it from children.
func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}
