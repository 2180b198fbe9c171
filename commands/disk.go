package commands

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// stored is a file or a folder, measured.
type stored struct {
	path  string
	bytes int64
	// written is when it, or anything in it, last changed.
	written time.Time
}

// measure follows no link, and counts what it can read until ctx ends.
func measure(ctx context.Context, path string) stored {
	found := stored{path: path}
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ctx.Err()
		}
		if info, err := entry.Info(); err == nil {
			if info.Mode().IsRegular() {
				found.bytes += info.Size()
			}
			if info.ModTime().After(found.written) {
				found.written = info.ModTime()
			}
		}
		return ctx.Err()
	})
	return found
}

// pathsIn lists a folder, which may be missing.
func pathsIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// diskUse adds up all our files. If ctx ends first, the worktrees are counted in part.
func (rt *Runtime) diskUse(ctx context.Context) (use schemas.DiskUse) {
	dir := rt.repo.Journal()
	add := func(ctx context.Context, part *int64, path string) {
		bytes := measure(ctx, path).bytes
		*part, use.TotalBytes = *part+bytes, use.TotalBytes+bytes
	}
	for _, path := range pathsIn(rt.repo.StateDir()) {
		part := &use.OtherBytes
		switch {
		case path == dir.Store():
			part = &use.JournalBytes
		case path == dir.Copy():
			part = &use.SafetyCopyBytes
		case strings.HasPrefix(filepath.Base(path), "snapshot"):
			part = &use.SnapshotBytes
		case path == rt.repo.SessionsDir():
			part = &use.SessionLogBytes
		case path == rt.checkLogsDir():
			part = &use.CheckLogBytes
		case path == dir.SetAside():
			part = &use.SetAsideBytes
		}
		add(rt.life, part, path)
	}
	worktrees := view(rt, func(s *projections.State) []string {
		paths := slices.Collect(maps.Keys(s.CheckDirs))
		for _, id := range s.PresentWorktrees() {
			paths = append(paths, s.Worktree(id).Path)
		}
		return paths
	})
	for _, path := range worktrees {
		add(ctx, &use.WorktreeBytes, path)
	}
	return use
}
