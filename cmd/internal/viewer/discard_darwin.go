package viewer

import (
	"os"

	"golang.org/x/sys/unix"
)

// DiscardInput drops the keys that were typed and not read yet.
func DiscardInput(terminal *os.File) {
	const readQueue = 1
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, readQueue)
}
