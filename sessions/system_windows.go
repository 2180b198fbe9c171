package sessions

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"syscall"

	psutil "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform"
)

// signalNumber names what signalAll does to a process, as Windows has no signals.
type signalNumber int

const (
	killSignal     signalNumber = 9
	termSignal     signalNumber = 15
	continueSignal signalNumber = 18
	stopSignal     signalNumber = 19
)

// signalAll does each thing to every process before the next. No process can be asked to end, so TERM kills.
func signalAll(pids []int, signals ...signalNumber) {
	for _, number := range signals {
		for _, pid := range pids {
			target := psutil.Process{Pid: int32(pid)}
			switch number {
			case stopSignal:
				_ = target.Suspend()
			case continueSignal:
				_ = target.Resume()
			default:
				withProcess(pid, windows.PROCESS_TERMINATE, func(handle windows.Handle) { _ = windows.TerminateProcess(handle, platform.KilledCode) })
			}
		}
	}
}

// hostAttributes give a host no console at all. A hidden one would be a process
// under the host, whose end by force would take the host along.
func hostAttributes() *syscall.SysProcAttr {
	attributes := platform.Detached()
	attributes.CreationFlags = attributes.CreationFlags&^windows.CREATE_NO_WINDOW | windows.DETACHED_PROCESS
	return attributes
}

// createLocked makes a new file and locks it. The lock goes with the handle
// into a child, and lasts until its last copy closes.
func createLocked(path string) (*os.File, error) { return platform.Hold(path, true) }

// isLocked is true unless the lock is provably free: a fault of ours is no sign of a death.
func isLocked(path string) bool {
	held, err := platform.Held(path)
	return held || err != nil && !errors.Is(err, fs.ErrNotExist)
}

func makeOwnDir(dir string) error { return platform.OwnDir(dir) }

// listenFile gives a host a placeholder, as a socket cannot be inherited reliably
// here. The host binds its own, and until then the lock says that it lives.
func listenFile(string) (*os.File, error) { return os.Open(os.DevNull) }

func inheritListener(path string) (net.Listener, error) {
	_ = platform.Inherited(listenerFD).Close()
	return listen(path)
}

// prepareHostProcess keeps all that the host inherited from reaching the agent,
// and returns the signals that ask the host to end.
func prepareHostProcess() <-chan os.Signal {
	// The lock is kept as a bare handle, since the collector would close a file.
	if lock := platform.Inherited(lockFD); lock != nil {
		var kept windows.Handle
		self := windows.CurrentProcess()
		_ = windows.DuplicateHandle(self, windows.Handle(lock.Fd()), self, &kept, 0, false, windows.DUPLICATE_SAME_ACCESS)
		_ = lock.Close()
	}
	// Children inherit an ancestor's choice to ignore Ctrl-C.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	terminations := make(chan os.Signal, 1)
	signal.Notify(terminations, syscall.SIGTERM)
	return terminations
}
