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

	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas/api"
)

// stored is a file or a folder, measured.
type stored struct {
	path  string
	bytes int64
	// freeable leaves out holes, and files that have another name elsewhere, as in a package store.
	freeable int64
	// written is when it, or anything in it, last changed.
	written time.Time
}

// measure follows no link, and counts what it can read until ctx ends.
func measure(ctx context.Context, path string) stored {
	found, seen := stored{path: path}, map[uint64]uint64{}
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ctx.Err()
		}
		if info, err := entry.Info(); err == nil {
			if info.Mode().IsRegular() {
				found.bytes += info.Size()
				bytes, inode, names := storageOf(info)
				if names > 1 {
					seen[inode]++
				}
				if names <= 1 || seen[inode] == names {
					found.freeable += bytes
				}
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

// makingRoom gives work that frees space the room to be recorded on a full disk.
func (c *Call) makingRoom(free func() error) error {
	done := c.rt.journal.MakeRoom()
	if c.rt.journal.NeedsReopen() {
		return store.ErrStopping() // the room is left to the next daemon
	}
	defer done()
	return free()
}

// onAFullDisk is makingRoom for a whole operation.
func (op *Operation) onAFullDisk() *Operation {
	run := op.run
	op.run = func(c *Call, input any) (output any, err error) {
		err = c.makingRoom(func() error { output, err = run(c, input); return err })
		return output, err
	}
	return op
}

// diskUse adds up all our files. If ctx ends first, the worktrees are counted in part.
func (rt *Runtime) diskUse(ctx context.Context) (use api.DiskUse) {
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
		case path == dir.Reserve():
			part = &use.ReserveBytes
		case path == saving.PrivateFolder(rt.git, ""):
			part = &use.SavedFileBytes
		case path == dir.SetAside():
			part = &use.SetAsideBytes
		}
		add(rt.life, part, path)
	}
	worktrees := store.View(rt.store, func(s *projections.State) []string {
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
