package cli

import "golang.org/x/sys/unix"

func discardTypedAhead(fd int) { _ = unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
