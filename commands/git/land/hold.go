package land

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// holdName is the folder, in a tree's Git directory, that exists while the tree is being moved.
const holdName = "coordinate-agents-landing"

// The files of a hold.
const (
	planFile = "plan"
	oldIndex = "index.old"
	newIndex = "index.new"
	// lockText is what the tree's index.lock holds while it is ours.
	lockText = "index.lock.text"
	// refsMark is made just before Git locks the tree's HEAD.
	refsMark = "moving-refs"
)

// hold keeps a move's new files until they are due, and the old ones until the branch has moved.
// Both change places by renaming. So no file is ever half written, and putting one back takes no room.
type hold struct {
	tree git.Tree
	dir  string
	// files is dir, unless the tree is on another mount than its Git directory.
	files string
}

func holdOf(t git.Tree) hold {
	h := hold{tree: t, dir: t.GitPath(holdName), files: filepath.Join(t.Dir, "."+holdName)}
	if disk.Missing(h.files) && platform.MountOf(t.GitPath("")) == platform.MountOf(t.Dir) {
		h.files = h.dir
	}
	return h
}

func (h hold) path(name string) string   { return filepath.Join(h.dir, name) }
func (h hold) staged(path string) string { return filepath.Join(h.files, "new", path) }

// kept is where the old file of a path waits.
func (h hold) kept(path string) string {
	return filepath.Join(h.files, fmt.Sprintf("old-%.16x", sha256.Sum256([]byte(path))))
}

func (h hold) create() error {
	for _, dir := range []string{h.dir, h.staged("")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(h.files, ".gitignore"), []byte("*\n"), 0o600)
}

// remove drops the plan first, since that must not outlast the files that it speaks of.
func (h hold) remove() error {
	if err := disk.UnlessGone(os.Remove(h.path(planFile))); err != nil {
		return err
	}
	return errors.Join(platform.RemoveTree(h.files), platform.RemoveTree(h.dir))
}

// plan is all that is needed to take a move back. Its paths are relative, so that
// the plan in a copy of the repository is about the copy.
type plan struct {
	from, to schemas.Commit
	// branch is the one that is being moved, or the one that a submodule was on.
	branch string
	// index is the fingerprint of the new index, once there is one.
	index string
	steps []step
}

// step is one change to a tree's files. fingerprint is of what comes, or of a folder that goes.
type step struct{ kind, path, fingerprint string }

// The kinds of step.
const (
	fileOut   = "file out"
	fileIn    = "file in"
	folderOut = "folder out"
	folderIn  = "folder in"
)

func (h hold) write(p plan) error {
	words := []string{string(p.from), string(p.to), p.branch, p.index}
	for _, s := range p.steps {
		words = append(words, s.kind, s.path, s.fingerprint)
	}
	return platform.WriteFile(h.path(planFile), []byte(strings.Join(words, "\x00")+"\x00"), true)
}

func (h hold) read() (p plan, found bool) {
	words := git.Fields(disk.Text(h.path(planFile)))
	if len(words) < 4 {
		return p, false
	}
	p = plan{from: schemas.Commit(words[0]), to: schemas.Commit(words[1]), branch: words[2], index: words[3]}
	for words = words[4:]; len(words) >= 3; words = words[3:] {
		p.steps = append(p.steps, step{kind: words[0], path: words[1], fingerprint: words[2]})
	}
	return p, true
}

// take makes one step. It replaces nothing.
func (h hold) take(s step) error {
	path := filepath.Join(h.tree.Dir, s.path)
	switch {
	case s.kind == fileOut:
		return moveFile(path, h.kept(s.path))
	case s.kind == folderOut:
		return os.Remove(path)
	case s.kind == folderIn:
		return makeFolder(path, s.fingerprint)
	case disk.Missing(h.staged(s.path)): // where case is ignored, it was another step's file too
		return nil
	case !disk.Missing(path):
		return inTheWay(h.tree.Dir, "", []string{s.path})
	default:
		return moveFile(h.staged(s.path), path)
	}
}

// takeBack undoes a step if it was made, and if nobody has changed its path since. It can be repeated.
func (h hold) takeBack(s step) error {
	path := filepath.Join(h.tree.Dir, s.path)
	if !h.tree.HasFolder(pathset.ParentOf(s.path)) {
		return nil
	}
	_ = os.Remove(disk.CopyOnTheWay(path))
	installed := s.kind == fileIn && disk.Missing(h.staged(s.path))
	switch {
	case installed && disk.Fingerprint(path) == s.fingerprint:
		return h.withdraw(s.path)
	case installed && disk.Missing(path): // the user has deleted it, so the old one stays away too
		return disk.UnlessGone(os.Remove(h.kept(s.path)))
	case s.kind == folderIn && disk.IsFolder(path):
		_ = os.Remove(path) // unless the user has put something in it
	case s.kind == folderOut && disk.Missing(path):
		return makeFolder(path, s.fingerprint)
	case s.kind == fileOut && disk.Missing(path) && !disk.Missing(h.kept(s.path)):
		return moveFile(h.kept(s.path), path)
	}
	return nil
}

// withdraw takes a new file out of the tree. Its name among the staged ones says so; its room is given up.
func (h hold) withdraw(path string) error {
	staged, inTree := h.staged(path), filepath.Join(h.tree.Dir, path)
	if platform.Rename(inTree, staged) != nil {
		_ = os.WriteFile(staged, nil, 0o600) // it matters only if this is cut short too
		return os.Remove(inTree)
	}
	if info, err := os.Lstat(staged); err == nil && info.Mode().IsRegular() {
		_ = os.Truncate(staged, 0) // otherwise the room comes with the hold's removal
	}
	return nil
}

// makeFolder gives a new folder the mode in a fingerprint, whatever this process's umask.
func makeFolder(path, fingerprint string) error {
	number, _, _ := strings.Cut(fingerprint, " ")
	mode, _ := strconv.ParseUint(number, 10, 32)
	err := os.Mkdir(path, fs.FileMode(mode).Perm())
	if err == nil {
		_ = os.Chmod(path, fs.FileMode(mode)) // some file systems have no modes
	} else if disk.IsFolder(path) {
		return nil
	}
	return err
}

// moveFile renames a file or a link. For a folder of the tree that is a mount of its own, it copies.
func moveFile(from, to string) error {
	err := platform.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := disk.CopyWhole(from, to); err != nil {
		return err
	}
	return os.Remove(from)
}

// ourLock tells an index.lock of ours from that of a Git which is at work.
const ourLock = "coordinate-agents is landing work here; any of its commands removes this file\n"

// lockIndex keeps every Git from writing the tree's index until unlockIndex.
func (h hold) lockIndex() error {
	lock := h.tree.IndexPath() + ".lock"
	if disk.Missing(h.path(lockText)) {
		if err := platform.WriteFile(h.path(lockText), []byte(ourLock), false); err != nil {
			return err
		}
	}
	// A link has its text from the first instant, and takes no room.
	err := os.Link(h.path(lockText), lock)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		err = disk.WriteNew(lock, strings.NewReader(ourLock))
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
	if disk.Text(lock) == ourLock {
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
