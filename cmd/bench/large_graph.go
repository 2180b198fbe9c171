package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	largeFiles       = 20000
	largeFolderFiles = 100
	// inodeRest outlasts the time for which ext4 steps over freed inodes.
	inodeRest = 40 * time.Second
)

// measureLargeGraph is measureGraph on a repository of 20,000 files, once each way.
// Each way needs five million inodes, so the first is deleted before the second.
// The files are empty, which saves 20 GB and leaves Git less time to hide ours in.
func measureLargeGraph(ctx context.Context, s *sandbox) (result, error) {
	var trees []string
	side := func(carry graphRunner) trial {
		return func() (took time.Duration, err error) {
			if trees != nil {
				_ = rest(ctx, inodeRest) // The trial fails if ctx has ended.
			}
			err = withSandbox(ctx, s.binary, func(fresh *sandbox) error {
				var commit, tree string
				fresh.slow = true
				if err := fresh.commitFiles(ctx, largeFiles); err != nil {
					return err
				}
				if commit, took, err = carry(ctx, fresh, subtaskNames(graphSubtasks)); err != nil {
					return err
				}
				tree, _, err = fresh.shell(ctx, `git rev-parse --verify "$1^{tree}"`, commit)
				trees = append(trees, tree)
				return err
			})
			return took, err
		}
	}
	times, err := interleave(ctx, 1, side(runGraph), side(runBareGit))
	if err == nil && trees[0] != trees[1] {
		err = fmt.Errorf("the trials ended with different trees: %v", trees)
	}
	return result{ours: times.ours.Seconds(), baseline: times.baseline.Seconds(), format: "%.1f s"}, err
}

func (s *sandbox) commitFiles(ctx context.Context, count int) error {
	for i := range count {
		path := filepath.Join(s.root, fmt.Sprint("folder-", i/largeFolderFiles), fmt.Sprint("file-", i))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			return err
		}
	}
	_, _, err := s.shell(ctx, "git add .; git commit --quiet --message=Fill")
	return err
}
