// Package storage measures what this program keeps on disk, and holds the logs within their bound.
package storage

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas/api"
)

// Measured is a file or a folder, measured.
type Measured struct {
	Path  string
	Bytes int64
	// Freeable leaves out holes, and files that have another name elsewhere, as in a package store.
	Freeable int64
	// Written is when it, or anything in it, last changed.
	Written time.Time
}

// Measure follows no link, and counts what it can read until ctx ends.
func Measure(ctx context.Context, path string) Measured {
	found, seen := Measured{Path: path}, map[uint64]uint64{}
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ctx.Err()
		}
		if info, err := entry.Info(); err == nil {
			if info.Mode().IsRegular() {
				found.Bytes += info.Size()
				bytes, inode, names := storageOf(info)
				if names > 1 {
					seen[inode]++
				}
				if names <= 1 || seen[inode] == names {
					found.Freeable += bytes
				}
			}
			if info.ModTime().After(found.Written) {
				found.Written = info.ModTime()
			}
		}
		return ctx.Err()
	})
	return found
}

// MakingRoom gives work that frees space the room to be recorded on a full disk.
func MakingRoom(c *call.Call, free func() error) error {
	done := c.Journal.MakeRoom()
	if c.Journal.NeedsReopen() {
		return store.ErrStopping() // the room is left to the next daemon
	}
	defer done()
	return free()
}

// DiskUse adds up all our files. If ctx ends first, the worktrees are counted in part.
func DiskUse(ctx context.Context, c *call.Call) (use api.DiskUse) {
	dir := c.Repo.Journal()
	add := func(ctx context.Context, part *int64, path string) {
		bytes := Measure(ctx, path).Bytes
		*part, use.TotalBytes = *part+bytes, use.TotalBytes+bytes
	}
	parts := map[string]*int64{
		dir.Store():                            &use.JournalBytes,
		dir.Copy():                             &use.SafetyCopyBytes,
		dir.Reserve():                          &use.ReserveBytes,
		dir.SetAside():                         &use.SetAsideBytes,
		c.Repo.SessionsDir():                   &use.SessionLogBytes,
		CheckLogsDir(c):                        &use.CheckLogBytes,
		saving.PrivateFolder(c.Repository, ""): &use.SavedFileBytes,
	}
	for _, path := range call.PathsIn(c.Repo.StateDir()) {
		part := cmp.Or(parts[path], &use.OtherBytes)
		if strings.HasPrefix(filepath.Base(path), "snapshot") {
			part = &use.SnapshotBytes
		}
		add(c.Life, part, path)
	}
	worktrees := store.View(c.Store, func(s *projections.State) []string {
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
