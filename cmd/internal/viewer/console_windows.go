package viewer

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"
)

// endings holds what a closed window sends, after which the console is restored.
func endings() []os.Signal { return []os.Signal{syscall.SIGTERM} }

// watchSize signals each change of the console's size. It has to look, since the
// event for it comes only among the keys, where reading text drops it.
func watchSize() (resized <-chan os.Signal, stop func()) {
	changes, done := make(chan os.Signal, 1), make(chan struct{})
	size := func() [2]int {
		columns, rows, _ := term.GetSize(int(os.Stdout.Fd()))
		return [2]int{columns, rows}
	}
	go func(last [2]int) {
		for {
			select {
			case <-done:
				return
			case <-time.After(200 * time.Millisecond):
			}
			if now := size(); now != last && len(changes) == 0 {
				last = now
				changes <- nil
			}
		}
	}(size())
	return changes, func() { close(done) }
}

// DiscardInput drops the keys that were typed and not read yet.
func DiscardInput(terminal *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
