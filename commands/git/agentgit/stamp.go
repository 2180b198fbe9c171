package agentgit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
)

const stampFile = "coordinate-agents-stamp"

// followIfChanged spares most commands the reading of all refs, which takes 100 ms for 20,000.
func (w *mirror) followIfChanged(ctx context.Context) error {
	if last, _ := os.ReadFile(w.path(stampFile)); slices.Equal(last, w.stamp()) {
		return w.linkShared()
	}
	return w.locked(ctx, func(ctx context.Context) error {
		if err := w.updateFiles(ctx); err != nil {
			return err
		}
		stamp := w.stamp()
		if err := w.follow(ctx); err != nil {
			return err
		}
		return repo.WriteFile(w.path(stampFile), stamp, false)
	})
}

// stamp differs once there is something to follow. What is shared counts by its content, and other
// refs by the times of their folders. Those of other agents do not count, as they change all the time.
func (w *mirror) stamp() []byte {
	sum, common := sha256.New(), w.real.Repo.Common
	fmt.Fprintln(sum, w.Private, common)
	files := []string{w.path("config"), filepath.Join(common, "config"), filepath.Join(common, "refs/heads", w.Branch), filepath.Join(common, "reftable/tables.list")}
	for _, name := range slices.Concat([]string{"HEAD", "reftable/tables.list"}, mergeRefs, mergeFiles) {
		files = append(files, filepath.Join(w.realGitDir, name))
	}
	if head, _ := os.ReadFile(filepath.Join(w.realGitDir, "HEAD")); strings.HasPrefix(string(head), git.Symbolic) {
		files = append(files, filepath.Join(common, strings.TrimSpace(string(head[len(git.Symbolic):]))))
	}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		fmt.Fprintf(sum, "%q", text)
	}
	fmt.Fprintln(sum, disk.ModifiedAt(filepath.Join(common, "packed-refs")).UnixNano())
	_ = filepath.WalkDir(filepath.Join(common, "refs"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
		case entry.Name()+"/" == repo.BranchPrefix:
			return filepath.SkipDir
		default:
			fmt.Fprintln(sum, disk.ModifiedAt(path).UnixNano())
		}
		return nil
	})
	return sum.Sum(nil)
}
