package client

import (
	"sync"
	"time"

	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands/repo"
)

// Links keeps a long-lived client's connections, one for each repository, which
// its calls share. One that has been idle is closed, so that its daemon can exit.
// A nil Links keeps none.
type Links struct {
	idle time.Duration

	mu   sync.Mutex
	kept map[string]*link // by Git directory
}

// link is a connection with its users. Links.mu guards it.
type link struct {
	*connection
	key    string
	users  int
	expiry *time.Timer
}

// NewLinks returns Links that close a connection once it has been idle that long.
func NewLinks(idle time.Duration) *Links { return &Links{idle: idle, kept: map[string]*link{}} }

// Close closes each connection as soon as no call uses it.
func (ls *Links) Close() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.kept {
		ls.drop(l)
	}
}

// borrow gives a connection to r's daemon, made by connect if none is kept. The
// caller must call release once, and say whether the daemon may still be used.
func (ls *Links) borrow(r repo.Repo, connect func() (*connection, error)) (conn *connection, release func(usable bool), err error) {
	if ls == nil {
		conn, err = connect()
		return conn, func(bool) { conn.close() }, err
	}
	l := ls.find(r)
	if l == nil {
		if conn, err = connect(); err != nil {
			return nil, nil, err
		}
		l = ls.keep(r, conn)
	}
	return l.connection, func(usable bool) { ls.release(l, usable) }, nil
}

func (ls *Links) find(r repo.Repo) *link {
	endpoint, _ := wire.Lookup(r)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.kept[r.Common]
	if l == nil {
		return nil
	}
	// Another endpoint means that the daemon, or the whole repository, has been replaced.
	if endpoint != l.endpoint || l.nats.IsClosed() {
		ls.drop(l)
		return nil
	}
	l.users++
	return l
}

// keep shares conn, unless another call has been quicker.
func (ls *Links) keep(r repo.Repo, conn *connection) *link {
	l := &link{connection: conn, key: r.Common, users: 1}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.kept[l.key] == nil {
		ls.kept[l.key] = l
		l.expiry = time.AfterFunc(ls.idle, func() { ls.expire(l) })
	}
	return l
}

func (ls *Links) release(l *link, usable bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.users--
	if usable && ls.kept[l.key] == l {
		l.expiry.Reset(ls.idle)
	} else {
		ls.drop(l)
	}
}

func (ls *Links) expire(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l.users == 0 {
		ls.drop(l)
	}
}

// drop stops sharing l. The connection closes once no call uses it.
func (ls *Links) drop(l *link) {
	if ls.kept[l.key] == l {
		delete(ls.kept, l.key)
		l.expiry.Stop()
	}
	if l.users == 0 {
		l.close()
	}
}
