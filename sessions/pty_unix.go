//go:build unix

package sessions

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// ptyPair is a pseudo-terminal. The host keeps the agent's side open too, to see
// what the agent has read.
type ptyPair struct {
	master, slave *os.File
	// probe is the agent's side opened anew, so that it can be non-blocking.
	masterFD, probe int
}

func openPTY() (*ptyPair, error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer blocking.Close()
	if err := pty.Setsize(blocking, &pty.Winsize{Cols: screenColumns, Rows: screenRows}); err != nil {
		return nil, err
	}
	pair := &ptyPair{slave: slave}
	if pair.probe, err = unix.Open(slave.Name(), unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
		return nil, err
	}
	// Deadlines work only on a file that was non-blocking when it was made.
	if pair.masterFD, err = unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(pair.masterFD, true); err != nil {
		return nil, err
	}
	pair.master = os.NewFile(uintptr(pair.masterFD), "pty")
	return pair, nil
}

// closeSlave lets the master reach its end. Nothing may look at the agent's side afterwards.
func (p *ptyPair) closeSlave() { _, _ = p.slave.Close(), unix.Close(p.probe) }

func (p *ptyPair) canonical() bool {
	modes, err := unix.IoctlGetTermios(p.masterFD, getTermios)
	return err == nil && modes.Lflag&unix.ICANON != 0
}

func (p *ptyPair) echoes() bool {
	modes, err := unix.IoctlGetTermios(p.masterFD, getTermios)
	return err == nil && modes.Lflag&unix.ECHO != 0
}

// tryWrite writes as much as the terminal has room for, which may be nothing.
func (p *ptyPair) tryWrite(keys []byte) (int, error) {
	n, err := unix.Write(p.masterFD, keys)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	return n, err
}

// inputPending reports whether input that the agent could read is still unread.
func (p *ptyPair) inputPending() bool { return readable(p.probe) }

// outputPending reports whether output waits for the pump.
func (p *ptyPair) outputPending() bool { return readable(p.masterFD) }

// readable uses select, as poll does not work on terminals everywhere.
func readable(fd int) bool {
	for {
		var set unix.FdSet
		set.Set(fd)
		if n, err := unix.Select(fd+1, &set, nil, nil, &unix.Timeval{}); !errors.Is(err, unix.EINTR) {
			return err == nil && n > 0
		}
	}
}
