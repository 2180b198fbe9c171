package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// SavedRefs begins the name of every ref of saved work.
const SavedRefs = "refs/coordinate-agents/saved/"

// PrivateFolder holds the files that were saved along with ref, and kept out of Git's objects.
func (r *Repository) PrivateFolder(ref string) string {
	return filepath.Join(r.repo.StateDir(), "saved", strings.TrimPrefix(ref, SavedRefs))
}

func (t Tree) savePrivate(files []string, ref string) error {
	for _, name := range files {
		to := filepath.Join(t.PrivateFolder(ref), name)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := copyWhole(filepath.Join(t.Dir, name), to); err != nil {
			return err
		}
	}
	return nil
}

// restorePrivate copies back what savePrivate saved. From then on it counts as provided, and so stays out of commits.
func (t Tree) restorePrivate(ref string) error {
	saved := t.Checkout(t.PrivateFolder(ref))
	var files []string
	err := filepath.WalkDir(saved.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, saved.nameOf(file))
		}
		return unlessGone(err)
	})
	if err != nil {
		return err
	}
	if err := t.addProvided(files); err != nil {
		return err
	}
	for _, name := range files {
		to := filepath.Join(t.Dir, name)
		if reached, err := t.makeFolders(saved.Dir, name); err != nil {
			return err
		} else if !reached || !Missing(to) {
			continue
		}
		if err := copyWhole(filepath.Join(saved.Dir, name), to); err != nil {
			return err
		}
		if _, notLink := os.Readlink(to); notLink != nil {
			// With its old time it would pass for an unedited copy.
			if err := os.Chtimes(to, time.Time{}, time.Now()); err != nil {
				return err
			}
		}
	}
	return nil
}
