//go:build unix

package sessions

import (
	"cmp"
	"errors"
	"io"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"coordinate-agents/schemas"
)

// ptyPair is a pseudo-terminal. The host keeps the agent's side open too, to see
// what the agent has read.
type ptyPair struct {
	master, slave *os.File
	masterFD      int
	// probe is the agent's side opened anew, so that it can be non-blocking.
	probe int
}

func openPTY() (*ptyPair, error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer blocking.Close()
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
	pair.resize(Size{Columns: columnsDefault, Rows: rowsDefault})
	return pair, nil
}

// CheckTerminal says why no session could be given a terminal, if so.
func CheckTerminal() error {
	master, slave, err := pty.Open()
	if err != nil {
		return schemas.Errorf(schemas.CodeSessionStartFailed, "no pseudo-terminal can be opened: %v", err).
			Because(schemas.Cause{Kind: schemas.CauseNoTerminal})
	}
	return errors.Join(master.Close(), slave.Close())
}

// resize also signals the programs in the foreground.
func (p *ptyPair) resize(size Size) {
	_ = unix.IoctlSetWinsize(p.masterFD, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Columns), Row: uint16(size.Rows)})
}

// closeSlave lets the master reach its end. Nothing may look at the agent's side afterwards.
func (p *ptyPair) closeSlave() {
	_ = p.slave.Close()
	_ = unix.Close(p.probe)
}

// expireOutput ends whileReadable once patience has passed.
func (p *ptyPair) expireOutput(patience time.Duration) {
	_ = p.master.SetReadDeadline(time.Now().Add(patience))
}

// modes are all off if they cannot be read.
func (p *ptyPair) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(p.masterFD, getTermios)
	if err != nil {
		return unix.Termios{}
	}
	return *modes
}

// canonical reports whether the program reads whole lines, and not single keys.
func (p *ptyPair) canonical() bool { return p.modes().Lflag&unix.ICANON != 0 }

func (p *ptyPair) echoes() bool { return p.modes().Lflag&unix.ECHO != 0 }

// signals reports whether Ctrl-C would interrupt the program, instead of reaching it as a key.
func (p *ptyPair) signals() bool { return p.modes().Lflag&unix.ISIG != 0 }

// pausesOutput reports whether Ctrl-S would stop the program's output, instead of reaching it.
func (p *ptyPair) pausesOutput() bool { return p.modes().Iflag&unix.IXON != 0 }

// tryWrite writes as much as the terminal has room for, which may be nothing.
func (p *ptyPair) tryWrite(keys []byte) (int, error) {
	n, err := unix.Write(p.masterFD, keys)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	return n, err
}

// tryRead reads the output that is there, which may be none.
func (p *ptyPair) tryRead(into []byte) (int, error) {
	switch n, err := unix.Read(p.masterFD, into); {
	case errors.Is(err, unix.EAGAIN):
		return 0, nil
	case n <= 0:
		return 0, cmp.Or(err, io.EOF)
	default:
		return n, nil
	}
}

// whileReadable calls read whenever there is output, until read fails or the master's deadline passes.
func (p *ptyPair) whileReadable(read func() (int, error)) {
	conn, err := p.master.SyscallConn()
	for err == nil || errors.Is(err, unix.EINTR) {
		var n int
		expired := conn.Read(func(uintptr) bool {
			n, err = read()
			return n > 0 || err != nil
		})
		err = cmp.Or(expired, err)
	}
}

// inputPending reports whether input that the agent could read is still unread.
// It uses select, as poll does not work on terminals everywhere.
func (p *ptyPair) inputPending() bool {
	for {
		var set unix.FdSet
		set.Set(p.probe)
		if n, err := unix.Select(p.probe+1, &set, nil, nil, &unix.Timeval{}); !errors.Is(err, unix.EINTR) {
			return err == nil && n > 0
		}
	}
}
