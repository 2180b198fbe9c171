package unversioned

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/sources"
	"coordinate-agents/schemas/lists"
)

// setUpList is the file, in a worktree's Git directory, that names the ignored
// files which its set-up command made.
const setUpList = "coordinate-agents-set-up"

// fileClockTick is the longest that the clock of file times usually stands still.
const fileClockTick = 20 * time.Millisecond

// Sources lists the source files that were written in the tree and that Git
// ignores. Provided files, and what the set-up command made, are not among them.
func Sources(t git.Tree, status git.Status) []string {
	provided, _ := t.Provided() // Status has read it
	setUp, _ := t.ReadList(setUpList)
	var found []string
	for _, ignored := range status.Ignored {
		if !provided.Covers(ignored) {
			found = append(found, sources.Find(os.DirFS(t.Dir), ignored)...)
		}
	}
	return slices.DeleteFunc(found, func(path string) bool { return provided.Covers(path) || setUp[path] })
}

// NoteSetUp is for a worktree whose set-up command is about to run. Once that has
// ended, done notes the files and repositories that it made, ignored or not, as nobody's work.
func NoteSetUp(ctx context.Context, t git.Tree) (done func()) {
	// A failure to look costs only a needless word about these files to the agent, and their needless saving.
	unseen := func(status git.Status) []string {
		work := Find(t, status.Ignored, t.Repo.Home)
		return slices.Concat(Sources(t, status), work.Files, work.Private, work.repositories, repositoriesIn(t, work.Installed))
	}
	before, err := t.Status(ctx)
	earlier := pathset.New(unseen(before))
	return func() {
		after, _ := t.Status(ctx)
		if err == nil { // Otherwise an agent's edits could not be told from the command's.
			t.NoteSetUpEdits(before, after)
		}
		made := slices.DeleteFunc(unseen(after), earlier.Covers)
		time.Sleep(fileClockTick) // The list's time has to be later than that of all that it names.
		_ = t.AddToList(setUpList, made)
	}
}

// unchangedSinceSetUp returns a test for the files and folders that are still as the set-up command made them.
func unchangedSinceSetUp(t git.Tree) func(name string) bool {
	setUp, _ := t.ReadList(setUpList)
	ended := disk.ModifiedAt(filepath.Join(t.GitDir, setUpList))
	return func(name string) bool {
		return setUp[name] && filepath.WalkDir(filepath.Join(t.Dir, name), func(file string, _ fs.DirEntry, err error) error {
			if !disk.ModifiedAt(file).Before(ended) {
				return fs.ErrExist
			}
			return err
		}) == nil
	}
}

// StageIgnored stages the ignored files at or below paths that keep accepts, other than provided
// ones. Of a folder that is not ignored itself, and so may hold dependencies, it takes only source files.
func StageIgnored(ctx context.Context, t git.Tree, status git.Status, paths []string, keep func(path string) bool) error {
	s := t.Script(ctx)
	provided, err := t.Provided()
	s.Fail(err)
	named := lists.Map(paths, func(name string) string {
		return path.Clean(filepath.ToSlash(strings.TrimPrefix(name, t.Dir+string(filepath.Separator))))
	})
	wanted := pathset.New(slices.Concat(pathset.New(status.Ignored).Within(named), Sources(t, status)))
	files := s.List(append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}, git.Literal(paths)...)...)
	files = slices.DeleteFunc(wanted.Within(files), func(file string) bool { return provided.Covers(file) || !keep(file) })
	s.Run(git.StageExactly(files))
	return s.Err()
}
