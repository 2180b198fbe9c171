package repo

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters/platform"
)

// place is where a repository was when its daemon last started. A copy of the repository has the original's.
type place struct {
	// key is random, and tells the repository from another that is later made at its path.
	key          string
	common, home string
	// inode is that of StateDir, which a rename keeps and a copy does not.
	inode string
}

func (r Repo) placeNote() string { return filepath.Join(r.StateDir(), "place") }

// notedPlace returns the zero place if there is no note.
func (r Repo) notedPlace() place {
	data, _ := os.ReadFile(r.placeNote())
	fields := strings.Split(string(data), "\x00")
	if len(fields) < 4 {
		return place{}
	}
	return place{key: fields[0], common: fields[1], home: fields[2], inode: fields[3]}
}

// Former says where the repository's files were when a daemon last served them. It is the
// zero Repo if they were here. copied is true if the repository that they came from still exists.
func (r Repo) Former() (former Repo, copied bool) {
	noted := r.notedPlace()
	claimed := readClaim(r.claimNote())
	if noted.common == "" || noted.common == r.Common && noted.home == r.Home {
		return Repo{}, false
	}
	// The folder for worktrees knows where an original has gone, if that has been used there.
	mark := markOf(claimed.folder)
	copied = noted.heldByAnother(r) || claimed.heldByAnother(r) || mark.key == claimed.key && mark.heldByAnother(r)
	return Repo{Home: noted.home, Common: noted.common}, copied
}

// heldByAnother reports whether the repository that left the note is not r, and
// is still at that place, or beside it under another name.
func (p place) heldByAnother(r Repo) bool {
	holds := func(other Repo) bool {
		return p.key != "" && other.notedPlace().key == p.key && !platform.SameFile(other.Common, r.Common)
	}
	if holds(Repo{Common: p.common}) {
		return true
	}
	inside, err := filepath.Rel(p.home, p.common)
	if err != nil || p.inode == "" {
		return false
	}
	siblings, _ := os.ReadDir(filepath.Dir(p.home))
	for _, sibling := range siblings {
		other := Repo{Common: filepath.Join(filepath.Dir(p.home), sibling.Name(), inside)}
		if holds(other) && platform.Inode(other.StateDir()) == p.inode {
			return true
		}
	}
	return false
}

// NotePlace makes this the place that Former goes by.
func (r Repo) NotePlace() error {
	noted := r.notedPlace()
	now := place{key: noted.key, common: r.Common, home: r.Home, inode: platform.Inode(r.StateDir())}
	if now == noted {
		return nil
	}
	if _, copied := r.Former(); copied || now.key == "" {
		now.key = rand.Text()
	}
	return platform.WriteFile(r.placeNote(), []byte(strings.Join([]string{now.key, now.common, now.home, now.inode}, "\x00")), false)
}

// PathAfterMove returns where path would be, had it been moved or copied along with the repository from former.
func (r Repo) PathAfterMove(former Repo, path string) string {
	relative, err := filepath.Rel(former.Home, path)
	if err != nil {
		return path
	}
	return filepath.Join(r.Home, relative)
}

// HasTree reports whether dir is the top of one of the repository's working trees.
func (r Repo) HasTree(dir string) bool {
	if dir == r.Home {
		return true
	}
	found, err := Find(dir)
	return err == nil && found.Root == dir && found.Common == r.Common
}

// originalOf returns the working tree of which top is a copy, if Git keeps their files
// outside them. The two then share one HEAD and index, in the original's repository.
func originalOf(top, gitDir string, linked bool) (original string, found bool) {
	if linked {
		original, found = ReadLink(filepath.Join(gitDir, "gitdir"), "", gitDir)
		original = filepath.Dir(original)
	} else if filepath.Dir(gitDir) != top {
		original, found = ReadLink(Repo{Common: gitDir}.checkoutNote(), "", gitDir)
	}
	if !found || platform.SameFile(original, top) {
		return "", false
	}
	named, _ := GitDir(original)
	return original, platform.SameFile(named, gitDir)
}
