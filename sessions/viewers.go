package sessions

import (
	"bytes"
	"context"
	"net"
	"reflect"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/schemas"
)

const (
	viewersMax = 32
	// frameInterval is the least time between two frames for one viewer.
	frameInterval = 16 * time.Millisecond
	// frameSettle lets the rest of a write arrive. It is all that a key's echo waits after a quiet spell.
	frameSettle = time.Millisecond
)

// viewer is somebody who is attached, as the host sees them.
type viewer struct {
	readOnly bool
	// size is guarded by the terminal's mutex.
	size    Size
	changed chan struct{}
}

// serveViewer sends a viewer frames until they leave or the session ends. A slow one
// skips to the newest, and never slows the agent.
func (h *host) serveViewer(ctx context.Context, conn net.Conn, messages messageReader, first request) {
	t := h.terminal
	v := &viewer{readOnly: first.ReadOnly, changed: make(chan struct{}, 1)}
	if !t.addViewer(v) {
		refusal := schemas.Errorf(schemas.CodeSessionStateConflict, "the session already has %d viewers", viewersMax).WithHint("detach one")
		_ = writeMessage(conn, reply{Error: refusal})
		return
	}
	t.fit(func() { v.size = first.Size.bounded() })
	isThis := func(other *viewer) bool { return other == v }
	gone := make(chan struct{})
	h.serving.Go(func() {
		defer close(gone)
		defer t.fit(func() { t.viewers = slices.DeleteFunc(t.viewers, isThis) })
		h.takeKeys(ctx, v, messages)
	})
	for sent := (Frame{}); ; {
		status, news := h.board.current()
		// A failed write ends nothing: keys that the viewer sent before leaving are still to be typed.
		if frame := t.frame(); !reflect.DeepEqual(frame, sent) {
			_ = writeMessage(conn, reply{Frame: &frame})
			sent = frame
		}
		if !status.State.Live() {
			_ = writeMessage(conn, reply{Status: status})
			return
		}
		next := time.Now().Add(t.pace(frameInterval))
		select {
		case <-v.changed:
		case <-news:
		case <-gone:
			return
		}
		time.Sleep(max(time.Until(next), frameSettle))
	}
}

// takeKeys applies the keys and sizes that a viewer sends, until their connection ends.
func (h *host) takeKeys(ctx context.Context, v *viewer, messages messageReader) {
	pasting := false
	defer func() {
		if pasting && ctx.Err() == nil { // or the agent would take every key to come as part of the paste
			_ = h.terminal.typeViewed(ctx, ansi.BracketedPasteEnd)
		}
	}()
	for {
		var message request
		switch {
		case messages.read(&message) != nil:
			return
		case v.readOnly || ctx.Err() != nil:
		case message.Keys == nil:
			h.terminal.fit(func() { v.size = message.Size.bounded() })
		default:
			err := h.terminal.typeViewed(ctx, string(message.Keys))
			if err == nil && bytes.ContainsAny(message.Keys, "\r\n") {
				notify(h.submitted)
			}
		}
		began := bytes.LastIndex(message.Keys, []byte(ansi.BracketedPasteStart))
		ended := bytes.LastIndex(message.Keys, []byte(ansi.BracketedPasteEnd))
		if began != ended && !v.readOnly {
			pasting = began > ended
		}
	}
}

func (t *terminal) addViewer(v *viewer) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.viewers) == viewersMax {
		return false
	}
	t.viewers = append(t.viewers, v)
	return true
}

// hasTypingViewer reports whether anybody who can type is attached. The caller holds mu.
func (t *terminal) hasTypingViewer() bool {
	return slices.ContainsFunc(t.viewers, func(v *viewer) bool { return !v.readOnly })
}

// fit changes the viewers, and gives the terminal the size that suits all who can type.
func (t *terminal) fit(change func()) {
	seen := t.look()
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	var size Size
	for _, v := range t.viewers {
		if !v.readOnly {
			size = size.within(v.size)
		}
	}
	if t.screen.resize(size, !seen.canonical) {
		t.pty.resize(t.screen.size())
		// Nothing is typed until the agent has had time to repaint.
		t.hiddenQuestion, t.answerAt = seen.Question, time.Now()
	}
	t.announce()
}
