package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git/pathset"
)

// providedList is the file, in a worktree's Git directory, that names the paths
// to keep out of commits. No ignore rule would do, as a commit can override it.
const providedList = "coordinate-agents-provided"

// ParentRevs name the commits that the next commit's files may come from.
var ParentRevs = []string{"HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD"}

// Provided returns the paths that were put in a worktree of ours for its agent, and stay out of commits.
func (t Tree) Provided() (pathset.Set, error) { return t.ReadList(providedList) }

// AddProvided adds to those that Provided returns.
func (t Tree) AddProvided(paths []string) error { return t.AddToList(providedList, paths) }

// ReadList reads a list of paths from the Git directory of a worktree of ours.
func (t Tree) ReadList(name string) (pathset.Set, error) {
	if t.GitDir == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(t.GitDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return pathset.New(Fields(string(data))), err
}

// AddToList adds paths to a list that ReadList reads.
func (t Tree) AddToList(name string, paths []string) error {
	earlier, err := t.ReadList(name)
	if err != nil || len(paths) == 0 {
		return err
	}
	all := pathset.New(paths)
	maps.Copy(all, earlier)
	return platform.WriteFile(filepath.Join(t.GitDir, name), []byte(strings.Join(all.Outermost(), "\x00")+"\x00"), true)
}

// StageAll stages everything in a worktree of ours but unedited and provided files.
// Provided ones that were staged, and that no parent commit has, are taken out again.
// config holds settings for Git, as KEY=VALUE.
func (t Tree) StageAll(ctx context.Context, config ...string) error {
	unedited, err := t.unedited(ctx)
	if err != nil {
		return err
	}
	if err := t.stageUnprovided(ctx, config); err != nil {
		return err
	}
	return t.SetEntries(ctx, unedited)
}

func (t Tree) stageUnprovided(ctx context.Context, config []string) error {
	provided, err := t.Provided()
	if err != nil {
		return err
	}
	setUp := t.SetUpEdits()
	if len(provided)+len(setUp) == 0 {
		_, err := t.Run(ctx, Command{Args: []string{"add", "--all", "--sparse"}, Config: config})
		return err
	}
	if err := t.UnstageProvided(ctx, ParentRevs...); err != nil {
		return err
	}
	// An excluding pathspec would hide tracked files too, and fails on an ignored one.
	if _, err := t.Run(ctx, Command{Args: []string{"add", "--update", "--sparse"}, Config: config}); err != nil {
		return err
	}
	out, err := t.Git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	untracked := slices.DeleteFunc(Fields(out), func(path string) bool { return provided.Covers(path) || setUp.Covers(path) })
	return t.StageExactly(ctx, pathset.New(untracked).Outermost(), config...)
}

// UnstageProvided makes untracked the provided files that none of revs has.
func (t Tree) UnstageProvided(ctx context.Context, revs ...string) error {
	provided, err := t.Provided()
	if err != nil || len(provided) == 0 {
		return err
	}
	out, err := t.Git(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	staged := provided.Within(Fields(out))
	for _, rev := range revs {
		if len(staged) == 0 || !t.HasCommit(ctx, rev) {
			continue
		}
		if out, err = t.Git(ctx, "ls-tree", "-r", "-z", "--name-only", rev); err != nil {
			return err
		}
		committed := pathset.New(Fields(out))
		staged = slices.DeleteFunc(staged, func(path string) bool { return committed[path] })
	}
	return t.Untrack(ctx, staged)
}
