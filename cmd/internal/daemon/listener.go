package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
)

// listener accepts clients on a Unix socket and serves each until it leaves.
type listener struct {
	path  string
	serve func(net.Conn) error
	group sync.WaitGroup

	mu      sync.Mutex
	socket  *net.UnixListener
	clients int
	used    bool
	// attended ends when the last client has left. Queries wait no longer than that.
	attended context.Context
	deserted context.CancelFunc
}

// ensure listens, anew if the socket's file has been cleaned away.
func (l *listener) ensure() error {
	if _, err := os.Lstat(l.path); err == nil && l.socket != nil {
		return nil
	}
	l.close()
	if err := makePrivate(filepath.Dir(l.path)); err != nil {
		return err
	}
	_ = os.Remove(l.path) // This daemon holds the lock, so the file is a dead one's.
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: l.path, Net: "unix"})
	if err != nil {
		return err
	}
	l.socket = socket
	l.group.Go(func() { l.accept(socket) })
	return nil
}

func (l *listener) accept(socket *net.UnixListener) {
	for {
		conn, err := socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors
			continue
		}
		if platform.FromConfined(conn) {
			_ = conn.Close()
			continue
		}
		l.count(1)
		l.group.Go(func() {
			defer l.count(-1)
			_ = l.serve(conn) // it fails only for a client that has gone, or while the server stops
		})
	}
}

func (l *listener) count(change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.clients == 0 {
		l.attended, l.deserted = context.WithCancel(context.Background())
	}
	l.clients, l.used = l.clients+change, true
	if l.clients == 0 {
		l.deserted()
	}
}

func (l *listener) whileAttended() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.attended
}

func (l *listener) usedSinceLastAsked() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	used := l.used || l.clients > 0
	l.used = false
	return used
}

// close stops accepting, and removes the socket's file. Clients stay connected.
func (l *listener) close() {
	if l.socket != nil {
		_ = l.socket.Close()
		l.socket = nil
	}
}
