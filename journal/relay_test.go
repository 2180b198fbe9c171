package journal_test

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// relay stands between a client and one of the test's servers, and can fail as a network does.
type relay struct {
	url string
	// mute loses what the server says, and down refuses new connections.
	mute, down atomic.Bool
	// budget, if set, is how many more bytes the client may send before the network goes down.
	budget atomic.Int64

	mu    sync.Mutex
	conns []net.Conn
}

func newRelay(t *testing.T, server string) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{url: "tls://" + listener.Addr().String()}
	var pumps sync.WaitGroup
	pumps.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			pumps.Go(func() { r.serve(t.Context(), near, server) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		pumps.Wait()
	})
	return r
}

func (r *relay) serve(ctx context.Context, near net.Conn, server string) {
	defer near.Close()
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	defer context.AfterFunc(ctx, func() { _ = far.Close() })()
	r.mu.Lock()
	r.conns = append(r.conns, far)
	r.mu.Unlock()
	if r.down.Load() {
		return
	}
	go func() {
		defer far.Close()
		for data := make([]byte, 32<<10); ; {
			n, err := near.Read(data)
			if r.budget.Load() > 0 && r.budget.Add(-int64(n)) <= 0 {
				r.down.Store(true)
				return
			}
			_, _ = far.Write(data[:n])
			if err != nil {
				return
			}
		}
	}()
	for data := make([]byte, 32<<10); err == nil; {
		var n int
		n, err = far.Read(data)
		if !r.mute.Load() {
			_, _ = near.Write(data[:n])
		}
	}
}

// hangUp ends the connections that there are.
func (r *relay) hangUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.conns = nil
	r.mute.Store(false)
}
