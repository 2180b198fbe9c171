package platform

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// Landlock guards Unix sockets only in the newest kernels, so our servers turn confined
// programs away themselves. They know them by a lowered hard limit on file locks: Linux
// ignores that limit, every descendant inherits it, and only root can raise it again.
const confinedLocksMax = 1 << 30

// MarkConfined marks this process, and all that it starts, for FromConfined.
func MarkConfined() error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_LOCKS, &limit); err != nil {
		return err
	}
	limit.Max = max(min(limit.Max, confinedLocksMax), 1) - 1
	limit.Cur = min(limit.Cur, limit.Max)
	return unix.Setrlimit(unix.RLIMIT_LOCKS, &limit)
}

// FromConfined reports whether a Unix socket's peer is more confined than this process, or is gone.
func FromConfined(conn net.Conn) bool {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return false
	}
	var peer *unix.Ucred
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { peer, _ = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	}
	if peer == nil {
		return true
	}
	var ours, theirs unix.Rlimit
	if err := errors.Join(unix.Getrlimit(unix.RLIMIT_LOCKS, &ours), unix.Prlimit(int(peer.Pid), unix.RLIMIT_LOCKS, nil, &theirs)); err != nil {
		return errors.Is(err, unix.ESRCH)
	}
	return theirs.Max < min(ours.Max, confinedLocksMax)
}
