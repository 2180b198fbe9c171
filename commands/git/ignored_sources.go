package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/sources"
)

// setUpList is the file, in a worktree's Git directory, that names the ignored
// files which its set-up command made.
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
// ended, done notes the ignored files and repositories that it made as nobody's work.
func (t Tree) NoteSetUp(ctx context.Context) (done func()) {
	list := func() []string {
		// A failure costs only a needless word about these files to the agent, and their needless saving.
		status, _ := t.Status(ctx)
		work := t.findIgnoredWork(status.ignored, t.repo.Home)
		return slices.Concat(t.IgnoredSources(status), work.files, work.private, work.repositories, t.repositoriesIn(work.installed))
	}
	earlier := newPathSet(list())
	return func() { _ = t.addToList(setUpList, slices.DeleteFunc(list(), earlier.covers)) }
}

// unchangedSinceSetUp returns a test for the files and folders that are still as the set-up command made them.
func (t Tree) unchangedSinceSetUp() func(name string) bool {
	setUp, _ := t.readList(setUpList)
	ended := modifiedAt(filepath.Join(t.gitDir, setUpList))
	return func(name string) bool {
		return setUp[name] && filepath.WalkDir(filepath.Join(t.Dir, name), func(file string, _ fs.DirEntry, err error) error {
			if !modifiedAt(file).Before(ended) {
				return fs.ErrExist
			}
			return err
		}) == nil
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
	files := slices.DeleteFunc(wanted.within(fields(out)), func(file string) bool { return provided.covers(file) || !keep(file) })
	return t.stageExactly(ctx, files)
}
