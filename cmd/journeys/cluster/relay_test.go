//go:build unix

package cluster_test

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"coordinate-agents/journal/clustertest"
)

// relay is one machine's network: it stands before each server, counts, and can be cut.
type relay struct {
	url string
	// received counts the bytes that went to the machine.
	received atomic.Int64
	// cutAfter, unless zero, is the count at which it cuts itself.
	cutAfter atomic.Int64

	mu    sync.Mutex
	isCut bool
	conns []net.Conn
}

func newRelay(t *testing.T, c *clustertest.Cluster) *relay {
	t.Helper()
	r := &relay{}
	var copies sync.WaitGroup
	t.Cleanup(func() {
		r.cut(true)
		copies.Wait()
	})
	var urls []string
	for _, server := range c.Addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		urls = append(urls, "tls://"+listener.Addr().String())
		copies.Go(func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				copies.Go(func() { r.carry(near, server) })
			}
		})
	}
	r.url = strings.Join(urls, ",")
	return r
}

func (r *relay) carry(near net.Conn, server string) {
	defer near.Close()
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	r.mu.Lock()
	isCut := r.isCut
	r.conns = append(r.conns, near, far)
	r.mu.Unlock()
	if isCut {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, io.TeeReader(far, r))
}

func (r *relay) Write(p []byte) (int, error) {
	if now := r.received.Add(int64(len(p))); now-int64(len(p)) < r.cutAfter.Load() && r.cutAfter.Load() <= now {
		r.cut(true)
	}
	return len(p), nil
}

// cut drops every connection and takes no new one, or with false, takes them again.
func (r *relay) cut(isCut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.isCut, r.conns = isCut, nil
}

// behind has a worker, once started, reach the cluster through a relay of its own.
func (w *worker) behind(t *testing.T, c *clustertest.Cluster) *relay {
	t.Helper()
	r := newRelay(t, c)
	w.where.URL = r.url
	return r
}
