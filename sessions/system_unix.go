//go:build unix

package sessions

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"coordinate-agents/adapters/platform"
)

type signalNumber = unix.Signal

const (
	continueSignal = unix.SIGCONT
	termSignal     = unix.SIGTERM
	stopSignal     = unix.SIGSTOP
	killSignal     = unix.SIGKILL
)

// signalAll sends each signal to every process before the next. It never addresses a group, or init.
func signalAll(pids []int, signals ...signalNumber) {
	for _, number := range signals {
		for _, pid := range pids {
			if pid > 1 {
				_ = unix.Kill(pid, number)
			}
		}
	}
}

func hostAttributes() *syscall.SysProcAttr { return platform.Detached() }

// createLocked makes a new file and locks it. The lock goes with the descriptor
// into a child, and lasts until its last copy closes.
func createLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// isLocked is true unless the lock is provably free: a fault of ours is no sign of a death.
func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR)
	}
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil
}

// makeOwnDir makes a private folder, and refuses one that another user made first.
func makeOwnDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	var info unix.Stat_t
	if err := unix.Lstat(dir, &info); err != nil {
		return err
	}
	if int(info.Uid) != os.Geteuid() && info.Uid != 0 {
		return fmt.Errorf("%s belongs to another user", dir)
	}
	return nil
}

func listenFile(path string) (*os.File, error) {
	listener, err := listen(path)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.File()
}

func inheritListener(string) (net.Listener, error) {
	file := os.NewFile(listenerFD, "listener")
	defer file.Close()
	return net.FileListener(file)
}

// prepareHostProcess keeps all that the host inherited from reaching the agent,
// and returns the signals that ask the host to end.
func prepareHostProcess() <-chan os.Signal {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		// Whatever the runtime opened is close-on-exec; the rest leaked from an ancestor.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && fd > resultFD && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
	for fd := lockFD; fd <= resultFD; fd++ {
		unix.CloseOnExec(fd)
	}
	// An ignored signal stays ignored across exec; a handled one returns to its default.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT, unix.SIGPIPE)
	terminations := make(chan os.Signal, 1)
	signal.Notify(terminations, unix.SIGHUP, unix.SIGINT, unix.SIGTERM)
	return terminations
}
