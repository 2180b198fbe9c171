package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/sources"
)

// setUpList is the file, in a worktree's Git directory, that names the ignored
// source files which its set-up command made.
const setUpList = "coordinate-agents-set-up"

// IgnoredSources lists the source files that were written in the tree and that Git
// ignores. Provided files, and what the set-up command made, are not among them.
func (t Tree) IgnoredSources(status Status) []string {
	provided, _ := t.provided() // Status has read it
	setUp, _ := t.readList(setUpList)
	var found []string
	for _, ignored := range status.ignored {
		if !provided.covers(ignored) {
			found = append(found, sources.Find(os.DirFS(t.Dir), ignored)...)
		}
	}
	return slices.DeleteFunc(found, func(path string) bool { return provided.covers(path) || setUp[path] })
}

// NoteSetUp is for a worktree whose set-up command is about to run. Once that has
// ended, done notes the ignored source files that it made as nobody's work.
func (t Tree) NoteSetUp(ctx context.Context) (done func()) {
	// A failure costs only a needless word about these files to the agent.
	before, _ := t.Status(ctx)
	earlier := newPathSet(t.IgnoredSources(before))
	return func() {
		after, _ := t.Status(ctx)
		_ = t.addToList(setUpList, slices.DeleteFunc(t.IgnoredSources(after), earlier.covers))
	}
}

// StageIgnored stages the ignored files at or below paths that keep accepts, other than provided
// ones. Of a folder that is not ignored itself, and so may hold dependencies, it takes only source files.
func (t Tree) StageIgnored(ctx context.Context, status Status, paths []string, keep func(path string) bool) error {
	provided, err := t.provided()
	if err != nil {
		return err
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
	var named []string
	for _, name := range paths {
		args = append(args, ":(literal)"+name)
		named = append(named, path.Clean(filepath.ToSlash(strings.TrimPrefix(name, t.Dir+string(filepath.Separator)))))
	}
	out, err := t.git(ctx, args...)
	if err != nil {
		return err
	}
	wanted := newPathSet(slices.Concat(newPathSet(status.ignored).within(named), t.IgnoredSources(status)))
	return t.stageExactly(ctx, slices.DeleteFunc(wanted.within(fields(out)), func(file string) bool { return provided.covers(file) || !keep(file) }))
}
