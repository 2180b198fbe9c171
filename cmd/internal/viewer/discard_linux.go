package viewer

import (
	"os"

	"golang.org/x/sys/unix"
)

// DiscardInput drops the keys that were typed and not read yet.
func DiscardInput(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
