package saving

import (
	"compress/zlib"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// SizeOfSave returns how many bytes removing the worktree at path would add to the
// repository, or says why RemoveWorktree would refuse. It changes nothing.
func SizeOfSave(ctx context.Context, c *git.Client, path, checkout string) (int64, error) {
	s := c.Home().Script(ctx).InWorktree(path)
	status, work := removable(s, checkout)
	if s.Err() != nil {
		return 0, s.Err()
	}
	return sizeOfSave(s, status, work), s.Err()
}

// sizeOfSave counts a file as Git stores it: compressed, and only if its content is new.
func sizeOfSave(s *git.Script, status git.Status, work unversioned.Work) int64 {
	t := s.Tree
	size, files := sizeOf(t, work.Private), map[string]string{}
	var ids strings.Builder
	for _, name := range append(git.Paths(status.Entries, nil), work.Files...) {
		if sizeOf(t, []string{name}) > 0 {
			id := git.IndexEntry{Path: name, ID: string(status.Head)}.BlobIDIn(t.Dir)
			files[id] = name
			ids.WriteString(id + "\n")
		}
	}
	if len(files) == 0 {
		return size
	}
	out := s.Run(git.Command{Args: []string{"cat-file", "--batch-check"}, Stdin: ids.String(), Env: []string{"GIT_NO_LAZY_FETCH=1"}})
	for line := range strings.Lines(out) {
		if id, isNew := strings.CutSuffix(line, " missing\n"); isNew && files[id] != "" {
			size += compressedSize(filepath.Join(t.Dir, files[id]))
			delete(files, id)
		}
	}
	return size
}

// sizeOf adds up the plain files among names.
func sizeOf(t git.Tree, names []string) (size int64) {
	for _, name := range names {
		if info, err := os.Lstat(filepath.Join(t.Dir, name)); err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
	}
	return size
}

type byteCount int64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

func compressedSize(path string) int64 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var size byteCount
	packer, _ := zlib.NewWriterLevel(&size, zlib.BestSpeed)
	_, _ = io.Copy(packer, file) // Git reports a file that cannot be read
	_ = packer.Close()
	return int64(size)
}

// claimRoom refuses a save that would not fit the disk, where Git would fill that with half
// an object. It first deletes installed dependencies, which were about to go anyway.
func claimRoom(ctx context.Context, t git.Tree, status git.Status, work unversioned.Work) (release func(), err error) {
	const perFile, margin = 8 << 10, 256 << 10
	names := slices.Concat(git.Paths(status.Entries, nil), work.Files, work.Private)
	overhead := margin + perFile*int64(len(names))
	if index, err := os.Stat(t.IndexPath()); err == nil {
		overhead += 2 * index.Size()
	}
	// Saves that run at the same time must fit together.
	need := overhead + sizeOf(t, names)
	fits := func() bool {
		free, known := journal.FreeBytes(t.Repo.Common)
		if claimed := t.ClaimedBytes.Add(need); !known || uint64(claimed) <= free {
			return true
		}
		t.ClaimedBytes.Add(-need)
		return false
	}
	release = func() { t.ClaimedBytes.Add(-need) }
	if fits() {
		return release, nil
	}
	s := t.Script(ctx)
	size := sizeOfSave(s, status, work)
	if s.Err() != nil {
		return nil, s.Err()
	}
	for _, folder := range work.Installed {
		_ = platform.RemoveTree(filepath.Join(t.Dir, folder)) // what stays only takes room
	}
	need = overhead + size
	if fits() {
		return release, nil
	}
	return nil, schemas.Errorf(schemas.CodeEventWriteFailed, "the disk is too full to save the %s that are uncommitted in %s, so the worktree is kept", schemas.SizeText(size), t.Dir).
		WithHint("delete what you do not need there, or free other space, then run the command again; \"coordinate-agents gc --drop-saved\" removes finished work without saving it")
}
