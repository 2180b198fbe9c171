package repo

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// ScratchFolder is where, in the folder for worktrees, the throw-away ones of checks and hooks go.
const ScratchFolder = "__checks__"

// folderMark is the file, in a folder for worktrees, that says whose it is.
const folderMark = ".coordinate-agents-owner"

// claim ties a folder for worktrees to a repository. Both hold it: the repository
// as a note, and the folder as its mark.
type claim struct {
	// key is random, and tells the repository from another that is later made at its path.
	key string
	// common is where the repository's Git directory was when it last used the folder.
	common string
	folder string
	// former lists where the folder was before.
	former []string
}

func (r Repo) claimNote() string { return filepath.Join(r.StateDir(), "worktrees-folder") }

// readClaim returns the zero claim for a file that holds none.
func readClaim(path string) claim {
	data, _ := os.ReadFile(path)
	fields := strings.Split(string(data), "\x00")
	if len(fields) < 3 {
		return claim{}
	}
	return claim{key: fields[0], common: fields[1], folder: fields[2], former: fields[3:]}
}

func markOf(folder string) claim {
	if folder == "" {
		return claim{}
	}
	return readClaim(filepath.Join(folder, folderMark))
}

func (c claim) text() string {
	return strings.Join(append([]string{c.key, c.common, c.folder}, c.former...), "\x00")
}

// write leaves a file alone that has the claim already.
func (c claim) write(path string) error {
	if readClaim(path).text() == c.text() {
		return nil
	}
	return platform.WriteFile(path, []byte(c.text()), true)
}

// heldByAnother reports whether the repository that made the claim is still there, and
// is not r. If r has the same key, r is then a copy of it; otherwise r has only moved.
func (c claim) heldByAnother(r Repo) bool {
	return c.key != "" && !platform.SameFile(c.common, r.Common) && readClaim(Repo{Common: c.common}.claimNote()).key == c.key
}

// WorktreesFolder returns the folder, outside the checkout, that holds the repository's
// worktrees or is to hold them. home is the user's, and matters only until one is claimed.
// It writes nothing.
func (r Repo) WorktreesFolder(home string) string { return r.findClaim(home).folder }

// ClaimWorktreesFolder is WorktreesFolder, and makes that folder the repository's for good.
// Calls must take turns.
func (r Repo) ClaimWorktreesFolder(home string) (string, error) {
	c := r.findClaim(home)
	if c.key == "" {
		c.key = rand.Text()
	}
	err := c.write(r.claimNote())
	if err == nil {
		err = os.MkdirAll(c.folder, 0o700)
	}
	if err == nil && !isUsersFolder(c.folder) {
		err = errors.New("it is not a folder of yours")
	}
	if err == nil {
		err = c.write(filepath.Join(c.folder, folderMark))
	}
	if err != nil {
		return c.folder, schemas.Errorf(schemas.CodeWorktreeConflict, "cannot keep worktrees in %s: %v", c.folder, unwrapPath(err)).
			Because(schemas.Cause{Kind: schemas.CauseNoRoomForWorktrees})
	}
	return c.folder, nil
}

// findClaim returns the claim as it should be now. Its key is empty if there was none.
func (r Repo) findClaim(home string) claim {
	c := readClaim(r.claimNote())
	if c.heldByAnother(r) {
		c = claim{}
	}
	folder := r.chooseFolder(c, home)
	if c.folder != "" && c.folder != folder && !slices.Contains(c.former, c.folder) {
		c.former = append(c.former, c.folder)
	}
	c.common, c.folder = r.Common, folder
	return c
}

func (r Repo) chooseFolder(noted claim, home string) string {
	marked := func(folder string) bool {
		mark := markOf(folder)
		return noted.key != "" && mark.key == noted.key && !mark.heldByAnother(r) && isUsersFolder(folder)
	}
	if marked(noted.folder) {
		return noted.folder
	}
	// A folder that was deleted is made again where it was.
	if noted.common == r.Common && markOf(noted.folder).key == "" && canHold(noted.folder, namedByUs) {
		return noted.folder
	}
	places := r.worktreePlaces(home)
	for _, place := range places {
		// The folder has moved along, if one above it and the repository was moved.
		if moved := filepath.Join(filepath.Dir(place), filepath.Base(noted.folder)); marked(moved) {
			return moved
		}
	}
	for _, place := range places {
		if marked(place) || !markOf(place).heldByAnother(r) && canHold(place, emptyLeftover) {
			return place
		}
	}
	return places[0]
}

// canHold reports whether folder can be made, or is the user's and has only entries that are allowed.
func canHold(folder string, allowed func(path string) bool) bool {
	if !platform.Exists(folder) {
		for dir := range upward(folder) {
			if platform.Exists(dir) {
				return platform.Writable(dir)
			}
		}
	}
	entries, err := os.ReadDir(folder)
	return err == nil && isUsersFolder(folder) && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() != folderMark && entry.Name() != ".DS_Store" && !allowed(filepath.Join(folder, entry.Name()))
	})
}

// isUsersFolder is false for a link, and for a folder that somebody else has put in a shared place.
func isUsersFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && platform.OwnedByUser(info) && platform.Writable(path)
}

func namedByUs(path string) bool {
	name := strings.TrimPrefix(filepath.Base(path), ".")
	return name == ScratchFolder || strings.HasPrefix(name, "task-")
}

// emptyLeftover reports whether path is a folder of ours whose worktrees have all been removed.
func emptyLeftover(path string) bool {
	entries, err := os.ReadDir(path)
	return namedByUs(path) && err == nil && len(entries) == 0
}

// DropClaim lets a copy of a repository forget the original's folder for worktrees.
func (r Repo) DropClaim() { _ = os.Remove(r.claimNote()) }

// MovedPaths lists where a worktree that was made at path would be, had it moved along with
// the folder for worktrees, or with the checkout in whose .agent-bus it lay.
func (r Repo) MovedPaths(path string) (paths []string) {
	const separator = string(filepath.Separator)
	c := readClaim(r.claimNote())
	for _, former := range c.former {
		if rest, ok := strings.CutPrefix(path, former+separator); ok {
			paths = append(paths, filepath.Join(c.folder, rest))
		}
	}
	bus := separator + filepath.Base(r.BusDir()) + separator
	if at := strings.LastIndex(path, bus); at >= 0 {
		paths = append(paths, filepath.Join(r.BusDir(), path[at+len(bus):]))
	}
	return paths
}

// RemoveEmptyWorktreesFolder removes the folder for worktrees if it holds none. The next is made in the same place.
func (r Repo) RemoveEmptyWorktreesFolder() {
	c := readClaim(r.claimNote())
	if c.common != r.Common {
		return
	}
	if entries, _ := os.ReadDir(c.folder); len(entries) == 1 && markOf(c.folder).key == c.key {
		_ = os.Remove(filepath.Join(c.folder, folderMark))
	}
	_ = os.Remove(c.folder) // if it is empty
	if parent := filepath.Dir(c.folder); filepath.Base(parent) == usersFolder {
		_ = os.Remove(parent) // if that was its last
	}
}
