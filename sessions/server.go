package sessions

import (
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

const (
	connectionsMax = 128
	// peerPatience bounds the wait for a request. Replies have no limit,
	// since a watcher may be suspended for a long time.
	peerPatience = 10 * time.Second
	// lastRepliesMax bounds how long an ended host stays for its last replies.
	lastRepliesMax = time.Second
	// watchFilesInterval paces the checks that the session's folder and socket still exist.
	watchFilesInterval = 2 * time.Second
	starterTimeout     = 30 * time.Second
)

// accept serves the socket until stopServing. Viewers can type until ctx ends.
func (h *host) accept(ctx context.Context) {
	listener := h.listener
	h.serving.Go(func() {
		for {
			h.slots <- struct{}{}
			conn, err := listener.Accept()
			if err != nil {
				<-h.slots
				if errors.Is(err, net.ErrClosed) {
					return
				}
				time.Sleep(redialMax) // Out of descriptors, perhaps.
				continue
			}
			h.serving.Go(func() {
				h.serve(ctx, conn)
				<-h.slots
			})
		}
	})
}

// watchFiles closes a session whose folder was deleted, and replaces a socket that a
// cleaner of temporary files took.
func (h *host) watchFiles(ctx context.Context) {
	lock := filepath.Join(h.Dir, lockFile)
	for sleep(ctx, watchFilesInterval) {
		if _, err := os.Lstat(lock); errors.Is(err, fs.ErrNotExist) {
			offer(h.closes, closeRequest{timeout: closeTimeoutOwn})
		} else if _, err := os.Lstat(h.Handle.Socket); errors.Is(err, fs.ErrNotExist) {
			if listener, err := listen(h.Handle.Socket); err == nil {
				_ = h.listener.Close()
				h.listener = listener
				h.accept(ctx)
			}
		}
	}
}

func (h *host) stopServing() {
	_ = os.Remove(h.Handle.Socket)
	_ = h.listener.Close()
	select {
	case <-closedAfter(h.serving.Wait):
	case <-time.After(lastRepliesMax):
	}
}

func (h *host) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	if platform.FromConfined(conn) {
		return
	}
	var message request
	_ = conn.SetReadDeadline(time.Now().Add(peerPatience))
	messages := newMessageReader(conn)
	if messages.read(&message) != nil || subtle.ConstantTimeCompare([]byte(message.Identity), []byte(h.identity())) != 1 {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	var answer reply
	switch message.Operation {
	case opWatch:
		h.push(conn, true)
		return
	case opClose:
		offer(h.closes, closeRequest{graceful: message.Graceful, timeout: time.Duration(message.TimeoutMs) * time.Millisecond, asked: true})
		h.push(conn, false)
		return
	case opAttach:
		h.serveViewer(ctx, conn, messages, message)
		return
	case opScreen:
		answer.Frame = new(h.terminal.frame())
	case opStatus:
		answer.Status, _ = h.status()
	case opSend:
		message.Input.Text += string(message.Keys)
		answer.Error = h.board.enqueue(message.Input)
		notify(h.terminal.printed) // The input may have to wait for a draft.
	case opStartDaemon:
		answer.Error = h.startDaemon()
	default:
		answer.Error = schemas.Errorf(schemas.CodeUnsupportedCapability, "this session's host is too old for %q", message.Operation).
			WithHint("open a new session")
	}
	_ = writeMessage(conn, answer)
}

// push sends the final status, and the live ones before it if asked. A slow peer
// skips to the newest.
func (h *host) push(conn net.Conn, live bool) {
	gone := closedAfter(func() { _, _ = io.Copy(io.Discard, conn) }) // At the latest, serve closes conn.
	for {
		status, changed := h.status()
		ended := !status.State.Live()
		if live || ended {
			if err := writeMessage(conn, reply{Status: status}); err != nil || ended {
				return
			}
		}
		select {
		case <-changed:
		case <-gone:
			return
		}
	}
}

// startDaemon runs Spec.StartDaemon as no part of the session.
func (h *host) startDaemon() *schemas.Error {
	if len(h.spec.StartDaemon) == 0 {
		return daemonNotStarted(errors.New("the session was given no command for it"), "")
	}
	h.starting.Lock()
	defer h.starting.Unlock()
	// A file, unlike a pipe, does no harm to a daemon that inherits it.
	path := filepath.Join(h.Dir, "starter.log")
	stderr, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		defer os.Remove(path)
		defer stderr.Close()
		err = h.family.runOutside(h.spec.StartDaemon, withoutVariables(h.spec.StartDaemonEnv, agentMarker, hostMarker), stderr)
	}
	if err == nil {
		return nil
	}
	return daemonNotStarted(err, h.terminal.redactor.String(fileHead(path)))
}

func daemonNotStarted(err error, said string) *schemas.Error {
	failure := schemas.Errorf(schemas.CodeDaemonUnavailable, "the daemon could not be started: %v", err)
	failure.Details = said
	if said != "" {
		failure.Message += ": " + said
	}
	return failure.WithHint("run any coordinate-agents command outside the session to start it")
}
