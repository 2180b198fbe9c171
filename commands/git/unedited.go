package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/schemas/lists"
)

// A file that was committed before the attribute that converts it, such as one
// with CRLF before "*.bat text", is modified in Git's eyes as soon as it is
// checked out: adding it would store other bytes. Here it is called unedited, as is
// one that only the set-up command has changed.

func pathsOf(files []IndexEntry) []string {
	return lists.Map(files, func(file IndexEntry) string { return file.Path })
}

// hasAttributes tells, without running Git, whether the repository gives its files attributes.
func (t Tree) hasAttributes() bool {
	const name = ".gitattributes"
	if !disk.Missing(filepath.Join(t.Dir, name)) || !disk.Missing(filepath.Join(t.Repo.Common, "info", "attributes")) {
		return true
	}
	index, _ := os.ReadFile(t.IndexPath()) // it names those in folders
	return bytes.Contains(index, []byte(name))
}

// findUnedited picks those of the modified files that hold either the very bytes
// that are stored, or the ones that checking them out writes.
func (t Tree) findUnedited(ctx context.Context, modified []IndexEntry) []IndexEntry {
	if len(modified) == 0 {
		return nil
	}
	var unedited, doubtful []IndexEntry
	indexed := disk.ModifiedAt(t.IndexPath())
	setUp := t.SetUpEdits()
	converts := t.hasAttributes()
	for _, file := range modified {
		switch {
		case setUp[file.Path]:
			unedited = append(unedited, file)
		case !converts:
		case file.BlobIDIn(t.Dir) == file.ID:
			unedited = append(unedited, file)
		case !disk.ModifiedAt(filepath.Join(t.Dir, file.Path)).After(indexed): // Git writes the index after the files
			doubtful = append(doubtful, file)
		}
	}
	return append(unedited, t.sameAsCheckedOut(ctx, doubtful)...)
}

// sameAsCheckedOut compares files with fresh copies. One that cannot be compared counts as edited.
func (t Tree) sameAsCheckedOut(ctx context.Context, files []IndexEntry) []IndexEntry {
	if len(files) == 0 {
		return nil
	}
	fresh, err := os.MkdirTemp("", "coordinate-agents-checkout")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(fresh)
	_ = t.Do(ctx, CopyOut(pathsOf(files), fresh))
	return slices.DeleteFunc(files, func(file IndexEntry) bool {
		id := file.BlobIDIn(fresh)
		return id == "" || id != file.BlobIDIn(t.Dir)
	})
}

// BlobIDIn is the ID that the file in dir would have as a blob with no conversion, or "" if it cannot be read.
func (e IndexEntry) BlobIDIn(dir string) string {
	file, err := os.Open(filepath.Join(dir, e.Path))
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	sum := sha1.New()
	if len(e.ID) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// unedited lists the files that only Git takes for modified.
func (t Tree) unedited(ctx context.Context) ([]IndexEntry, error) {
	if !t.hasAttributes() && len(t.SetUpEdits()) == 0 {
		return nil, nil
	}
	status, err := t.status(ctx, "--untracked-files=no", "--ignore-submodules=all")
	return status.Unedited, err
}

// isUnedited reports whether a submodule that Git takes for modified has only such files.
func (t Tree) isUnedited(ctx context.Context) bool {
	if !t.hasAttributes() {
		return false
	}
	status, err := t.status(ctx)
	return err == nil && status.Entries == nil
}

// MarkUneditedClean has every Git, an agent's too, take the unedited files as clean until they are
// written to, and reports whether there are any. Git does not read a file whose time is the one
// in the index, unless the index is from the same second. So this takes up to a second.
func (t Tree) MarkUneditedClean(ctx context.Context) (found bool, err error) {
	files, err := t.unedited(ctx)
	if err != nil || len(files) == 0 {
		return false, err
	}
	paths := pathsOf(files)
	// Git leaves alone a file whose time it has, so it is given another.
	for _, path := range paths {
		if err := os.Chtimes(filepath.Join(t.Dir, path), time.Time{}, time.Unix(1, 0)); err != nil {
			return true, err
		}
	}
	if err := t.Do(ctx, forEach(paths, "checkout-index", "--force", "--index", "-z", "--stdin")); err != nil {
		return true, err
	}
	// Files get their times from a clock that runs a tick behind.
	const tick = 20 * time.Millisecond
	nextSecond := disk.ModifiedAt(t.IndexPath()).Truncate(time.Second).Add(time.Second)
	time.Sleep(min(time.Until(nextSecond), time.Second) + tick)
	return true, os.Chtimes(t.IndexPath(), time.Time{}, nextSecond)
}

// setUpEditsList is the file, in a worktree's Git directory, that names what its set-up command
// wrote and Git does not ignore, such as a lock file. Each path has its size and time before it.
const setUpEditsList = "coordinate-agents-set-up-edits"

// NoteSetUpEdits notes the files that the set-up command has written between two looks at
// a worktree. They are then left out of commits until they are written again.
func (t Tree) NoteSetUpEdits(before, after Status) {
	earlier := pathset.New(Paths(before.Entries, nil))
	var records string
	for _, path := range Paths(after.Entries, func(e Entry) bool { return !earlier[e.Path] }) {
		records += t.stampOf(path) + " " + path + "\x00"
	}
	if records != "" {
		list := filepath.Join(t.GitDir, setUpEditsList)
		_ = os.WriteFile(list, []byte(disk.Text(list)+records), 0o600) // Without it, they count as the agent's.
	}
}

func (t Tree) stampOf(path string) string {
	info, err := os.Lstat(filepath.Join(t.Dir, path))
	if err != nil {
		return "absent"
	}
	return fmt.Sprintf("%d,%d,%o", info.Size(), info.ModTime().UnixNano(), info.Mode())
}

// SetUpEdits returns the files that are still as the set-up command wrote them.
func (t Tree) SetUpEdits() pathset.Set {
	if t.GitDir == "" {
		return nil
	}
	edits := pathset.Set{}
	for _, record := range Fields(disk.Text(filepath.Join(t.GitDir, setUpEditsList))) {
		if stamp, path, _ := strings.Cut(record, " "); stamp != "absent" && stamp == t.stampOf(path) {
			edits[path] = true
		}
	}
	return edits
}
