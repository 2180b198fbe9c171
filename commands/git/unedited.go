package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"coordinate-agents/commands/repo"
)

// A file that was committed before the attribute that converts it, such as one
// with CRLF before "*.bat text", is modified in Git's eyes as soon as it is
// checked out: adding it would store other bytes. Here it is called unedited, as is
// one that only the set-up command has changed.

// indexEntry is a file as the index has it.
type indexEntry struct{ path, mode, id string }

func pathsOf(files []indexEntry) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return paths
}

// hasAttributes tells, without running Git, whether the repository gives its files attributes.
func (t Tree) hasAttributes() bool {
	const name = ".gitattributes"
	if !Missing(filepath.Join(t.Dir, name)) || !Missing(filepath.Join(t.repo.Common, "info", "attributes")) {
		return true
	}
	index, _ := os.ReadFile(t.indexPath()) // it names those in folders
	return bytes.Contains(index, []byte(name))
}

// indexPath is the tree's own index, even while another file stands in for it.
func (t Tree) indexPath() string {
	gitDir, _ := repo.GitDir(t.Dir)
	return filepath.Join(gitDir, "index")
}

// findUnedited picks those of the modified files that hold either the very bytes
// that are stored, or the ones that checking them out writes.
func (t Tree) findUnedited(ctx context.Context, modified []indexEntry) []indexEntry {
	if len(modified) == 0 {
		return nil
	}
	var unedited, doubtful []indexEntry
	indexed := modifiedAt(t.indexPath())
	setUp := t.setUpEdits()
	converts := t.hasAttributes()
	for _, file := range modified {
		switch {
		case setUp[file.path]:
			unedited = append(unedited, file)
		case !converts:
		case file.idIn(t.Dir) == file.id:
			unedited = append(unedited, file)
		case !modifiedAt(filepath.Join(t.Dir, file.path)).After(indexed): // Git writes the index after the files
			doubtful = append(doubtful, file)
		}
	}
	return append(unedited, t.sameAsCheckedOut(ctx, doubtful)...)
}

// sameAsCheckedOut compares files with fresh copies. One that cannot be compared counts as edited.
func (t Tree) sameAsCheckedOut(ctx context.Context, files []indexEntry) []indexEntry {
	if len(files) == 0 {
		return nil
	}
	fresh, err := os.MkdirTemp("", "coordinate-agents-checkout")
	if err != nil {
		return nil
	}
	defer os.RemoveAll(fresh)
	_ = t.feed(ctx, pathsOf(files), invocation{args: []string{"checkout-index", "--prefix=" + filepath.ToSlash(fresh) + "/"}})
	return slices.DeleteFunc(files, func(file indexEntry) bool {
		id := file.idIn(fresh)
		return id == "" || id != file.idIn(t.Dir)
	})
}

// idIn is the ID that the file in dir would have as a blob with no conversion, or "" if it cannot be read.
func (e indexEntry) idIn(dir string) string {
	file, err := os.Open(filepath.Join(dir, e.path))
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	sum := sha1.New()
	if len(e.id) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func modifiedAt(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// unedited lists the files that only Git takes for modified.
func (t Tree) unedited(ctx context.Context) ([]indexEntry, error) {
	if !t.hasAttributes() && len(t.setUpEdits()) == 0 {
		return nil, nil
	}
	status, err := t.status(ctx, "--untracked-files=no", "--ignore-submodules=all")
	return status.unedited, err
}

// isUnedited reports whether a submodule that Git takes for modified has only such files.
func (t Tree) isUnedited(ctx context.Context) bool {
	if !t.hasAttributes() {
		return false
	}
	status, err := t.status(ctx)
	return err == nil && status.Entries == nil
}

// markAllClean has every Git, an agent's too, take the unedited files as clean until they are
// written to, and reports whether there are any. Git does not read a file whose time is the one
// in the index, unless the index is from the same second. So this takes up to a second.
func (t Tree) markAllClean(ctx context.Context) (found bool, err error) {
	files, err := t.unedited(ctx)
	if err != nil || len(files) == 0 {
		return false, err
	}
	paths := pathsOf(files)
	// Git leaves alone a file whose time it has, so it is given another.
	for _, path := range paths {
		err = errors.Join(err, os.Chtimes(filepath.Join(t.Dir, path), time.Time{}, time.Unix(1, 0)))
	}
	if err != nil {
		return true, err
	}
	if err := t.feed(ctx, paths, invocation{args: []string{"checkout-index", "--force", "--index"}}); err != nil {
		return true, err
	}
	// Files get their times from a clock that runs a tick behind.
	const tick = 20 * time.Millisecond
	nextSecond := modifiedAt(t.indexPath()).Truncate(time.Second).Add(time.Second)
	time.Sleep(min(time.Until(nextSecond), time.Second) + tick)
	return true, os.Chtimes(t.indexPath(), time.Time{}, nextSecond)
}

// runOverUnedited runs a command that refuses to overwrite modified files, and
// runs it again if unedited ones may have stood in its way.
func (t Tree) runOverUnedited(ctx context.Context, in invocation) error {
	_, err := t.run(ctx, in)
	if err != nil && t.clearedTheWay(ctx) {
		_, err = t.run(ctx, in)
	}
	if err != nil && t.dropSetUpEditsIn(ctx, err) {
		_, err = t.run(ctx, in)
	}
	return err
}

// clearedTheWay reports whether a merge or a pick that failed before it began is worth another try.
func (t Tree) clearedTheWay(ctx context.Context) bool {
	if begun, err := t.Unfinished(ctx); err != nil || begun {
		return false
	}
	found, err := t.markAllClean(ctx)
	return found && err == nil
}
