// Package viewer shows a session in the user's own terminal, and passes their keys to it.
package viewer

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/sessions"
)

const (
	detachKeyDefault = "ctrl-]"
	// noticeTime is how long the way to detach is shown.
	noticeTime = 5 * time.Second
)

// Console is the user's terminal.
type Console struct {
	keyboard, screen *os.File
	detachKey        byte
	detachName       string
}

// Open checks that there is a terminal, and changes nothing in it yet.
func Open(stdin io.Reader, screen io.Writer, detachKey string, id schemas.SessionID) (*Console, error) {
	c := &Console{detachName: cmp.Or(detachKey, detachKeyDefault)}
	name := strings.ToUpper(c.detachName)
	key := strings.TrimLeft(strings.TrimPrefix(name, "CTRL"), "-+")
	// Ctrl with H, I, J, M and [ is Backspace, Tab, Enter and Escape.
	if key == name || len(key) != 1 || key[0] < 'A' || key[0] > '_' || strings.ContainsAny(key, "HIJM[") {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%s cannot be the detach key", document.Quote(detachKey)).
			WithHint("name a key with Ctrl that the agent does not need, such as ctrl-q")
	}
	c.detachKey = key[0] & 0x1f
	c.keyboard, _ = stdin.(*os.File)
	c.screen, _ = screen.(*os.File)
	if !term.IsTerminal(int(c.keyboard.Fd())) || !term.IsTerminal(int(c.screen.Fd())) {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "attaching needs a terminal").
			WithHint("without one, read the screen: coordinate-agents session read %s --screen", id)
	}
	return c, nil
}

func (c *Console) size() sessions.Size {
	columns, rows, _ := term.GetSize(int(c.screen.Fd()))
	return sessions.Size{Columns: columns, Rows: rows}
}

// Show returns when the user detaches, ctx ends or the session does, with the
// terminal as it was. It leaves a goroutine reading the keyboard, so the process should then exit.
func (c *Console) Show(ctx context.Context, attach client.Attach, readOnly bool) (ended bool, err error) {
	ctx, detach := signal.NotifyContext(ctx, endings()...)
	defer detach()
	resized, stopWatching := watchSize()
	defer stopWatching()
	attachment, leave, err := attach(ctx, c.size(), readOnly)
	if err != nil {
		return false, err
	}
	defer leave()
	modes, err := term.MakeRaw(int(c.keyboard.Fd()))
	if err != nil {
		return false, err
	}
	defer func() {
		DiscardInput(c.keyboard) // What was meant for the agent must not run in the shell.
		_ = term.Restore(int(c.keyboard.Fd()), modes)
	}()
	notice := wording.When(readOnly, " read-only;") + " " + c.detachName + " detaches "
	paint := painter{size: c.size(), readOnly: readOnly, notice: notice}
	c.write(ansi.SetModeAltScreenSaveCursor + ansi.ResetModeAutoWrap)
	defer func() { c.write(paint.restore() + ansi.SetModeAutoWrap + ansi.ResetModeAltScreenSaveCursor) }()

	frames, over := make(chan sessions.Frame), make(chan error, 1)
	go func() { over <- receive(ctx, attachment, frames) }()
	go func() {
		defer detach()
		c.passKeys(attachment, readOnly)
	}()
	noticeOver := time.After(noticeTime)
	for {
		select {
		case paint.frame = <-frames:
		case <-noticeOver:
			paint.notice = ""
		case <-resized:
			paint.resize(c.size())
			_ = attachment.Resize(paint.size) // receive reports a connection that is gone
		case err := <-over:
			if ctx.Err() != nil {
				return false, nil
			}
			return err == nil, err
		}
		c.write(paint.update())
	}
}

func (c *Console) write(text string) {
	if text != "" {
		_, _ = c.screen.WriteString(text)
	}
}

func receive(ctx context.Context, attachment client.Viewer, frames chan<- sessions.Frame) error {
	for {
		frame, err := attachment.Next()
		if frame == nil {
			return err
		}
		select {
		case frames <- *frame:
		case <-ctx.Done():
			return nil
		}
	}
}

// passKeys returns at the detach key, or when the terminal is gone. One who only
// watches can leave with Ctrl-C too.
func (c *Console) passKeys(attachment client.Viewer, readOnly bool) {
	finder := keyFinder{keys: []byte{c.detachKey}}
	if readOnly {
		finder.keys = append(finder.keys, ansi.ETX)
	}
	for buffer := make([]byte, 32<<10); ; {
		n, err := c.keyboard.Read(buffer)
		keys, detached := finder.cut(buffer[:n])
		if !readOnly {
			_ = attachment.Type(keys)
		}
		if detached || err != nil {
			return
		}
	}
}

// keyFinder finds a key in what a terminal sends. No byte of a paste is a key.
type keyFinder struct {
	keys    []byte
	pasting bool
	// recent holds the last bytes, as a paste's marks may be split between reads.
	recent [len(ansi.BracketedPasteStart)]byte
}

// cut returns what comes before the key, and whether it was found.
func (f *keyFinder) cut(input []byte) ([]byte, bool) {
	// A terminal that does not mark pastes sends them in large reads, as no typist does.
	const typedBytesMax = 64
	for i, b := range input {
		copy(f.recent[:], f.recent[1:])
		f.recent[len(f.recent)-1] = b
		f.pasting = string(f.recent[:]) == ansi.BracketedPasteStart || f.pasting && string(f.recent[:]) != ansi.BracketedPasteEnd
		if !f.pasting && len(input)-i <= typedBytesMax && bytes.IndexByte(f.keys, b) >= 0 {
			return input[:i], true
		}
	}
	return input, false
}
