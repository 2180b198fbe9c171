package sessions

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// canonicalLineMax is never reached, as no console counts as canonical.
const canonicalLineMax = 4095

// ptyPair is a pseudo-console (ConPTY). Its pipes can only block, so a goroutine
// waits on each.
type ptyPair struct {
	input, output *os.File
	keys          chan []byte
	// unwritten counts the pieces of keys that the console has not taken yet.
	unwritten atomic.Int32

	mu sync.Mutex
	// console is 0 once it has been hung up.
	console windows.Handle
	// unread has left the pipe, and waits for tryRead.
	unread []byte
}

func openPTY() (*ptyPair, error) {
	if err := windows.NewLazySystemDLL("kernel32.dll").NewProc("CreatePseudoConsole").Find(); err != nil {
		return nil, err
	}
	keySource, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer keySource.Close()
	output, outputSink, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer outputSink.Close()
	p := &ptyPair{input: input, output: output, keys: make(chan []byte, 1)}
	size := windows.Coord{X: columnsDefault, Y: rowsDefault}
	if err := windows.CreatePseudoConsole(size, windows.Handle(keySource.Fd()), windows.Handle(outputSink.Fd()), 0, &p.console); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go func() { // Lives as long as the host.
		for keys := range p.keys {
			_, _ = input.Write(keys)
			p.unwritten.Add(-1)
		}
	}()
	return p, nil
}

// CheckTerminal says why no session could be given a terminal, if so.
func CheckTerminal() error {
	p, err := openPTY()
	if err != nil {
		return schemas.Errorf(schemas.CodeSessionStartFailed, "no pseudo-console can be opened: %v", err).
			Because(schemas.Cause{Kind: schemas.CauseOldWindows})
	}
	close(p.keys)
	p.closeSlave()
	return errors.Join(p.input.Close(), p.output.Close())
}

func (p *ptyPair) resize(size Size) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.console != 0 {
		_ = windows.ResizePseudoConsole(p.console, windows.Coord{X: int16(size.Columns), Y: int16(size.Rows)})
	}
}

// closeSlave hangs up: the console tells its programs to close, and then ends its output.
func (p *ptyPair) closeSlave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.console != 0 {
		go windows.ClosePseudoConsole(p.console) // It may wait until the last output is read.
	}
	p.console = 0
}

// expireOutput ends whileReadable once patience has passed.
func (p *ptyPair) expireOutput(patience time.Duration) { platform.Expire(p.output, patience) }

// A console edits lines itself, and tells neither its modes nor who reads it. So
// every program counts as one that reads keys, and quiet has to decide.
func (p *ptyPair) canonical() bool        { return false }
func (p *ptyPair) echoes() bool           { return false }
func (p *ptyPair) signals() bool          { return true }
func (p *ptyPair) pausesOutput() bool     { return false }
func (p *ptyPair) hasBlockedReader() bool { return false }
func (p *ptyPair) mayBePolled() bool      { return true }

// tryWrite takes a piece of keys, unless the console is behind.
func (p *ptyPair) tryWrite(keys []byte) (int, error) {
	piece := bytes.Clone(keys[:min(len(keys), 4<<10)])
	p.unwritten.Add(1)
	select {
	case p.keys <- piece:
		return len(piece), nil
	default:
		p.unwritten.Add(-1)
		return 0, nil
	}
}

// inputPending reports whether the console has yet to take some input.
func (p *ptyPair) inputPending() bool { return p.unwritten.Load() > 0 }

func (p *ptyPair) discardInput() {
	select {
	case <-p.keys:
		p.unwritten.Add(-1)
	default:
	}
}

// tryRead reads the output that is there, which may be none.
func (p *ptyPair) tryRead(into []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// whileReadable calls read whenever there is output, until the output ends or expires.
func (p *ptyPair) whileReadable(read func() (int, error)) {
	for buffer := make([]byte, 16<<10); ; {
		n, err := p.output.Read(buffer)
		if err != nil {
			return
		}
		p.mu.Lock()
		p.unread = buffer[:n]
		p.mu.Unlock()
		for n > 0 {
			n, _ = read()
		}
	}
}
