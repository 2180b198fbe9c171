// Package running keeps a note of each program that the daemon has running, so
// that the next daemon can end what a killed one left, and nothing else.
package running

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
)

// identity is the value of a marker, or the name of a job. It comes from the note's place,
// so that a note in a copy of the repository names no process of the original's.
func identity(path string) string {
	path = filepath.Join(platform.RealPath(filepath.Dir(path)), filepath.Base(path))
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%x", sum[:16])
}

// EndLeftovers makes dir, and ends the programs noted in it, once they have had
// patience to finish. It must be called before this process starts any there.
func EndLeftovers(dir string, patience time.Duration) {
	_ = os.Mkdir(dir, 0o700)
	entries, _ := os.ReadDir(dir)
	var notes sync.WaitGroup
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			notes.Go(func() { endLeftover(filepath.Join(dir, entry.Name()), patience) })
		}
	}
	notes.Wait()
}
