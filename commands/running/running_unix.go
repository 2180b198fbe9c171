//go:build unix

package running

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/sessions"
)

// grace is how long a process has between TERM and KILL.
const grace = 2 * time.Second

// Note stands for one running program.
//
// A note is a file that holds the ID of the program's process group. The program
// and all that it starts inherit a lock on it, so a note that is still locked
// after a crash names a group that is still ours. A program may also be given a
// marker in its environment, which finds the processes that left the group.
type Note struct {
	// file is nil where none could be made, as on a full disk. The program still runs.
	file *os.File
	tree sessions.ProcessTree
	// cancelled is true once the context of its command has ended it.
	cancelled bool
}

// Start starts cmd with no terminal, in a process session of its own, and notes it in
// dir, if that exists. Unless variable is empty, it is set in cmd's environment as
// the marker. If cmd has a context, the end of that sends TERM to its process group.
// The caller waits for cmd, and then removes the note.
func Start(cmd *exec.Cmd, dir, variable string) (*Note, error) {
	note := &Note{}
	path := filepath.Join(dir, rand.Text())
	if dir != "" {
		// The program inherits this descriptor, and must not write to the note by mistake.
		note.file, _ = os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if note.file != nil {
		_ = syscall.Flock(int(note.file.Fd()), syscall.LOCK_EX)
		cmd.ExtraFiles = []*os.File{note.file}
	}
	if variable != "" {
		note.tree.Marker = variable + "=" + identity(path)
		cmd.Env = append(cmd.Env, note.tree.Marker)
		// Written first, it finds a program whose starter is killed before it learns the ID.
		note.write()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error {
			note.cancelled = true
			return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		}
	}
	platform.ApplyLimits(cmd)
	if err := cmd.Start(); err != nil {
		note.Remove()
		return nil, err
	}
	note.tree.Leader, note.tree.Recent = cmd.Process.Pid, true
	if variable != "" {
		note.tree.Birth = sessions.BirthOf(cmd.Process.Pid)
	}
	note.write()
	return note, nil
}

func (n *Note) write() {
	if n.file == nil {
		return
	}
	// The text only grows, so the file is never emptied.
	if file, err := os.OpenFile(n.file.Name(), os.O_WRONLY, 0); err == nil {
		_, _ = file.WriteString(strings.TrimSpace(fmt.Sprintln(n.tree.Leader, n.tree.Marker, n.tree.Birth)))
		_ = file.Close()
	}
}

// End ends the program and all that it started: with TERM, and then with KILL.
func (n *Note) End() { n.tree.End(grace) }

// Remove drops the note. It ends nothing but what is left of a cancelled program's group.
func (n *Note) Remove() {
	if n.cancelled {
		_ = syscall.Kill(-n.tree.Leader, syscall.SIGKILL)
	}
	if n.file != nil {
		_ = os.Remove(n.file.Name())
		_ = n.file.Close()
	}
}

func endLeftover(path string, patience time.Duration) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	note := &Note{file: file}
	defer note.Remove()
	text, _ := os.ReadFile(path)
	words := append(strings.Fields(string(text)), "", "", "")
	group, _ := strconv.Atoi(words[0])
	marker, birth := words[1], words[2]
	locked := note.lockedAfter(patience)
	if strings.HasSuffix(marker, "="+identity(path)) {
		now := sessions.BirthOf(group)
		sessions.ProcessTree{Marker: marker, Leader: group, Birth: birth, Recent: locked && (now == "" || now == birth)}.End(grace)
		return
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if locked && group > 1 {
			_ = syscall.Kill(-group, signal)
		}
		locked = note.lockedAfter(grace)
	}
}

// lockedAfter waits up to limit for the note's lock to be free, and reports whether it is not.
func (n *Note) lockedAfter(limit time.Duration) bool {
	for deadline := time.Now().Add(limit); syscall.Flock(int(n.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; {
		if !time.Now().Before(deadline) {
			return true
		}
		time.Sleep(2 * time.Millisecond)
	}
	return false
}
