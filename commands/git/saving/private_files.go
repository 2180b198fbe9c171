package saving

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/include"
)

// Refs begins the name of every ref of saved work.
const Refs = "refs/coordinate-agents/saved/"

// PrivateFolder holds the files that were saved along with ref, and kept out of Git's objects.
func PrivateFolder(r *git.Repository, ref string) string {
	return filepath.Join(r.Repo.StateDir(), "saved", strings.TrimPrefix(ref, Refs))
}

func savePrivate(t git.Tree, files []string, ref string) error {
	for _, name := range files {
		to := filepath.Join(PrivateFolder(t.Repository, ref), name)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := disk.CopyWhole(filepath.Join(t.Dir, name), to); err != nil {
			return err
		}
	}
	return nil
}

// restorePrivate copies back what savePrivate saved. From then on it counts as provided, and so stays out of commits.
func restorePrivate(t git.Tree, ref string) error {
	saved := t.Checkout(PrivateFolder(t.Repository, ref))
	var files []string
	err := filepath.WalkDir(saved.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, saved.RelativePath(file))
		}
		return disk.UnlessGone(err)
	})
	if err != nil {
		return err
	}
	if err := t.AddProvided(files); err != nil {
		return err
	}
	for _, name := range files {
		to := filepath.Join(t.Dir, name)
		if reached, err := include.MakeFolders(t, saved.Dir, name); err != nil {
			return err
		} else if !reached || !disk.Missing(to) {
			continue
		}
		if err := disk.CopyWhole(filepath.Join(saved.Dir, name), to); err != nil {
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
