package land

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// ourLock tells an index.lock of ours from that of a Git which is at work.
const ourLock = "coordinate-agents is landing work here; any of its commands removes this file\n"

// lockIndex keeps every Git from writing the tree's index until unlockIndex.
func (h hold) lockIndex() error {
	lock := h.tree.IndexPath() + ".lock"
	if disk.Missing(h.path(lockText)) {
		if err := repo.WriteFile(h.path(lockText), []byte(ourLock), false); err != nil {
			return err
		}
	}
	// A link has its text from the first instant, and takes no room.
	err := os.Link(h.path(lockText), lock)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		var file *os.File
		file, err = os.OpenFile(lock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = file.WriteString(ourLock)
			if err = errors.Join(err, file.Close()); err != nil {
				_ = os.Remove(lock)
			}
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return schemas.Errorf(schemas.CodeGitFailed, "another Git is at work in %s: %s exists", h.tree.Dir, lock).
			Because(schemas.Cause{Kind: schemas.CauseGitLocked})
	}
	return err
}

// unlockIndex removes the tree's index.lock if that is ours.
func (h hold) unlockIndex() {
	lock := h.tree.IndexPath() + ".lock"
	if text, _ := os.ReadFile(lock); bytes.Equal(text, []byte(ourLock)) {
		_ = os.Remove(lock)
	}
}

// unlockRefs removes the locks of a Git that was killed while it moved the tree's refs. They
// are known by when they were made, by what they hold, and by staying longer than a live Git's.
func (h hold) unlockRefs(p plan) {
	const startMax, patience = 10 * time.Second, time.Second
	began := disk.ModifiedAt(h.path(refsMark))
	gitDir := filepath.Dir(h.dir)
	common, _ := repo.CommonDir(gitDir)
	locks := []string{
		filepath.Join(gitDir, "HEAD.lock"), filepath.Join(common, "refs", "heads", p.branch+".lock"),
		filepath.Join(gitDir, "reftable", "tables.list.lock"), filepath.Join(common, "reftable", "tables.list.lock"),
	}
	others := func(lock string) bool {
		text, err := os.ReadFile(lock)
		after := disk.ModifiedAt(lock).Sub(began)
		return err != nil || after < 0 || after > startMax || !strings.HasPrefix(string(p.to)+"\n", string(text))
	}
	locks = slices.DeleteFunc(locks, others)
	if len(locks) > 0 {
		time.Sleep(patience)
	}
	for _, lock := range slices.DeleteFunc(locks, others) {
		_ = os.Remove(lock) // if it stays, the next Git names it
	}
}
