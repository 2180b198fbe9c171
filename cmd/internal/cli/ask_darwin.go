package cli

import "golang.org/x/sys/unix"

func discardTypedAhead(fd int) { _ = unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }
