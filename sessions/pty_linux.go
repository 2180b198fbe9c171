package sessions

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TCGETS
	// canonicalLineMax is the longest line that the kernel passes on whole.
	canonicalLineMax = 4095
)

func (p *ptyPair) discardInput() { _ = unix.IoctlSetInt(p.probe, unix.TCFLSH, unix.TCIFLUSH) }

// hasBlockedReader reports whether a process waits in a read of the terminal. Such
// a reader holds the terminal's read lock, which an empty read finds taken.
func (p *ptyPair) hasBlockedReader() bool {
	_, err := unix.Read(p.probe, nil)
	return errors.Is(err, unix.EAGAIN)
}

// mayBePolled reports whether a process of the session waits in select or poll,
// or has the terminal in an epoll set.
func (p *ptyPair) mayBePolled() bool {
	var tty unix.Stat_t
	if unix.Fstat(p.probe, &tty) != nil {
		return true
	}
	watched := fmt.Appendf(nil, " ino:%x sdev:%x\n", tty.Ino, unix.Major(tty.Dev)<<20|unix.Minor(tty.Dev))
	return slices.ContainsFunc(descendants(os.Getpid(), 0), func(pid int) bool {
		return anyFileHolds(procPath(pid, "task/*/wchan"), []byte("poll_schedule"), []byte("do_select"), []byte("do_sys_poll")) ||
			anyFileHolds(procPath(pid, "fdinfo/*"), watched)
	})
}

func anyFileHolds(pattern string, parts ...[]byte) bool {
	paths, _ := filepath.Glob(pattern)
	return slices.ContainsFunc(paths, func(path string) bool {
		data, _ := os.ReadFile(path)
		return slices.ContainsFunc(parts, func(part []byte) bool { return bytes.Contains(data, part) })
	})
}
