package sessions

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	// canonicalLineMax is the longest line that the kernel passes on whole.
	canonicalLineMax = 1023
)

func (p *ptyPair) discardInput() {
	const readQueue = 1
	_ = unix.IoctlSetPointerInt(p.probe, unix.TIOCFLUSH, readQueue)
}

// This system does not say who reads a terminal, so quiet has to decide.
func (p *ptyPair) hasBlockedReader() bool { return false }
func (p *ptyPair) mayBePolled() bool      { return true }
