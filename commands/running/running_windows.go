// Package running keeps a note of each program that the daemon has running, so
// that the next daemon can end what a killed one left, and nothing else.
//
// Each program runs in a job object. One that has a marker ends with the daemon, and
// needs no note. Any other may finish: its note is an empty file that names its job.
package running

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
)

// Note stands for one running program.
type Note struct {
	job  *platform.Job
	path string
}

// Start starts cmd with no terminal, in a job of its own, and notes it in dir, if
// that exists. Unless variable is empty, it is set in cmd's environment as the
// marker. The caller waits for cmd, and then removes the note.
func Start(cmd *exec.Cmd, dir, variable string) (note *Note, err error) {
	note = &Note{}
	path := filepath.Join(dir, rand.Text())
	if variable != "" {
		cmd.Env = append(cmd.Env, variable+"="+identity(path))
		note.job, err = platform.NewJob(false)
	} else {
		note.job, err = platform.NamedJob(identity(path))
		if err == nil && dir != "" && os.WriteFile(path, nil, 0o600) == nil {
			note.path = path
		}
	}
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = platform.Hidden()
	if cmd.Cancel != nil {
		cmd.Cancel = note.job.Kill
	}
	if err := note.job.Start(cmd); err != nil {
		note.Remove()
		return nil, err
	}
	return note, nil
}

// identity comes from the note's place, so that a note in a copy of the
// repository names no job of the original's.
func identity(path string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(path))) }

// End kills the program and all that it started.
func (n *Note) End() { _ = n.job.Kill() }

// Remove drops the note. What is left of a program with a marker ends.
func (n *Note) Remove() {
	n.job.Close()
	if n.path != "" {
		_ = os.Remove(n.path)
	}
}

// EndLeftovers makes dir, and ends the programs noted in it, once they have had
// patience to finish. It must be called before this process starts any there.
func EndLeftovers(dir string, patience time.Duration) {
	_ = os.Mkdir(dir, 0o700)
	entries, _ := os.ReadDir(dir)
	var notes sync.WaitGroup
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if job, err := platform.NamedJob(identity(path)); err == nil {
			notes.Go(func() {
				note := &Note{job: job, path: path}
				defer note.Remove()
				if !job.Empties(patience) {
					note.End()
				}
			})
		}
	}
	notes.Wait()
}
