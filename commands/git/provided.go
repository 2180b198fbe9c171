package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git/disk"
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
	return pathset.New(Fields(string(data))), disk.UnlessGone(err)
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
func (t Tree) StageAll(ctx context.Context) error {
	unedited, err := t.unedited(ctx)
	if err != nil {
		return err
	}
	provided, err := t.Provided()
	if err != nil {
		return err
	}
	setUp := t.SetUpEdits()
	if len(provided)+len(setUp) == 0 {
		return t.Do(ctx, Cmd("add", "--all", "--sparse"), SetEntries(unedited))
	}
	if err := t.UnstageProvided(ctx, ParentRevs...); err != nil {
		return err
	}
	// An excluding pathspec would hide tracked files too, and fails on an ignored one.
	s := t.Script(ctx)
	s.Git("add", "--update", "--sparse")
	untracked := s.List("ls-files", "-z", "--others", "--exclude-standard")
	untracked = slices.DeleteFunc(untracked, func(path string) bool { return provided.Covers(path) || setUp.Covers(path) })
	s.Run(StageExactly(pathset.New(untracked).Outermost()))
	s.Run(SetEntries(unedited))
	return s.Err()
}

// UnstageProvided makes untracked the provided files that none of revs has.
func (t Tree) UnstageProvided(ctx context.Context, revs ...string) error {
	provided, err := t.Provided()
	if err != nil || len(provided) == 0 {
		return err
	}
	s := t.Script(ctx)
	staged := provided.Within(s.List("ls-files", "-z"))
	for _, rev := range revs {
		if len(staged) > 0 && t.HasCommit(ctx, rev) {
			committed := pathset.New(s.List("ls-tree", "-r", "-z", "--name-only", rev))
			staged = slices.DeleteFunc(staged, func(path string) bool { return committed[path] })
		}
	}
	s.Run(UpdateIndex(staged, "--force-remove"))
	return s.Err()
}
