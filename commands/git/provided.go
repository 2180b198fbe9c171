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

	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
)

// providedList is the file, in a worktree's Git directory, that names the paths
// to keep out of commits. No ignore rule would do, as a commit can override it.
const providedList = "coordinate-agents-provided"

// parentRevs name the commits that the next commit's files may come from.
var parentRevs = []string{"HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD"}

func (t Tree) provided() (pathSet, error) { return t.readList(providedList) }

func (t Tree) addProvided(paths []string) error { return t.addToList(providedList, paths) }

// readList reads a list of paths from the Git directory of a worktree of ours.
func (t Tree) readList(name string) (pathSet, error) {
	if t.gitDir == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(t.gitDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return newPathSet(fields(string(data))), err
}

func (t Tree) addToList(name string, paths []string) error {
	earlier, err := t.readList(name)
	if err != nil || len(paths) == 0 {
		return err
	}
	all := newPathSet(paths)
	maps.Copy(all, earlier)
	return repo.WriteFile(filepath.Join(t.gitDir, name), []byte(strings.Join(all.outermost(), "\x00")+"\x00"), true)
}

// ProvidedSecrets lists the variables that hold secrets in the tree's provided files.
func (t Tree) ProvidedSecrets() []secrets.Variable {
	provided, _ := t.provided() // what cannot be read was not copied either
	return secrets.InFiles(t.Dir, provided.outermost())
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
	return t.setEntries(ctx, unedited)
}

func (t Tree) stageUnprovided(ctx context.Context, config []string) error {
	provided, err := t.provided()
	if err != nil {
		return err
	}
	setUp := t.setUpEdits()
	if len(provided)+len(setUp) == 0 {
		_, err := t.run(ctx, invocation{args: []string{"add", "--all", "--sparse"}, config: config})
		return err
	}
	if err := t.unstageProvided(ctx, parentRevs...); err != nil {
		return err
	}
	// An excluding pathspec would hide tracked files too, and fails on an ignored one.
	if _, err := t.run(ctx, invocation{args: []string{"add", "--update", "--sparse"}, config: config}); err != nil {
		return err
	}
	out, err := t.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	untracked := slices.DeleteFunc(fields(out), func(path string) bool { return provided.covers(path) || setUp.covers(path) })
	return t.stageExactly(ctx, newPathSet(untracked).outermost(), config...)
}

// unstageProvided makes untracked the provided files that none of revs has.
func (t Tree) unstageProvided(ctx context.Context, revs ...string) error {
	provided, err := t.provided()
	if err != nil || len(provided) == 0 {
		return err
	}
	out, err := t.git(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	staged := provided.within(fields(out))
	for _, rev := range revs {
		if len(staged) == 0 || !t.has(ctx, rev) {
			continue
		}
		if out, err = t.git(ctx, "ls-tree", "-r", "-z", "--name-only", rev); err != nil {
			return err
		}
		committed := newPathSet(fields(out))
		staged = slices.DeleteFunc(staged, func(path string) bool { return committed[path] })
	}
	return t.updateIndex(ctx, staged, "--force-remove")
}

// CommittedProvided lists the provided files that any commit in from..to adds,
// even if a later one removes them.
func (t Tree) CommittedProvided(ctx context.Context, from, to schemas.Commit) ([]string, error) {
	provided, err := t.provided()
	if err != nil || len(provided) == 0 {
		return nil, err
	}
	commits, err := t.run(ctx, invocation{args: []string{"rev-list", string(from) + ".." + string(to), "--"}})
	if err != nil || commits == "" {
		return nil, err
	}
	// With -c, a merge adds what none of its parents has.
	out, err := t.run(ctx, invocation{
		args:  []string{"diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--no-commit-id", "--name-only", "--no-renames", "--diff-filter=A"},
		stdin: commits,
	})
	added := provided.within(fields(out))
	slices.Sort(added)
	return slices.Compact(added), err
}
