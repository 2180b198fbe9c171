//go:build unix

package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// runningDir has a file for each Git that is running. It holds the ID of Git's
// process group, and Git and all that it starts inherit a lock on it. So a file
// that is still locked after a crash names a group that is still ours.
func (r *Repository) runningDir() string { return filepath.Join(r.repo.StateDir(), "git") }

// runDetached runs cmd with no terminal, so that nothing can prompt on one, and
// ends its whole process group if it is cancelled. Git gets SIGTERM first, on
// which it removes its lock files.
func (r *Repository) runDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cancelled := false
	cmd.Cancel = func() error {
		cancelled = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	// Without the file, as on a full disk, Git still has to run.
	note, _ := os.CreateTemp(r.runningDir(), "")
	if note != nil {
		defer func() { _, _ = os.Remove(note.Name()), note.Close() }()
		_ = syscall.Flock(int(note.Fd()), syscall.LOCK_EX)
		cmd.ExtraFiles = []*os.File{note}
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, _ = note.WriteString(strconv.Itoa(cmd.Process.Pid))
	err := cmd.Wait()
	if cancelled {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	return err
}

// EndLeftovers ends the Gits, hooks and filters that a killed daemon left
// running, so that none works on while its effect is being settled. It must be
// called before this process runs Git.
//
// They first get a moment to finish: a signal that meets Git just as it takes a
// lock leaves that lock behind, and some locks are shared with the user.
func (r *Repository) EndLeftovers() {
	_ = os.Mkdir(r.runningDir(), 0o700)
	entries, _ := os.ReadDir(r.runningDir())
	var groups sync.WaitGroup
	for _, entry := range entries {
		groups.Go(func() {
			path := filepath.Join(r.runningDir(), entry.Name())
			endGroup(path)
			_ = os.Remove(path)
		})
	}
	groups.Wait()
}

func endGroup(path string) {
	note, err := os.Open(path)
	if err != nil {
		return
	}
	defer note.Close()
	text, _ := os.ReadFile(path)
	group, _ := strconv.Atoi(string(text))
	gone := func() bool { return syscall.Flock(int(note.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil }
	for _, signal := range []syscall.Signal{0, syscall.SIGTERM, syscall.SIGKILL} {
		if !gone() && group > 1 {
			_ = syscall.Kill(-group, signal)
		}
		for deadline := time.Now().Add(2 * time.Second); !gone() && time.Now().Before(deadline); {
			time.Sleep(2 * time.Millisecond)
		}
	}
}
