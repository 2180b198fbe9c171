package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/commands/git/pathset"
)

// setUpEditsList is the file, in a worktree's Git directory, that names what its set-up command
// wrote and Git does not ignore, such as a lock file. Each path has its size and time before it.
const setUpEditsList = "coordinate-agents-set-up-edits"

// NoteSetUpEdits is for a worktree whose set-up command is about to run. Once that has ended,
// done notes the files that it wrote, which are then left out of commits until they are written again.
func (t Tree) NoteSetUpEdits(ctx context.Context) (done func()) {
	before, err := t.Status(ctx)
	earlier := pathset.New(Paths(before.Entries, nil))
	return func() {
		if err != nil {
			return // An agent's edits could not be told from the command's.
		}
		after, _ := t.Status(ctx)
		var records string
		for _, path := range Paths(after.Entries, func(e Entry) bool { return !earlier[e.Path] }) {
			records += t.stampOf(path) + " " + path + "\x00"
		}
		if records != "" {
			noted, _ := os.ReadFile(filepath.Join(t.GitDir, setUpEditsList))
			_ = os.WriteFile(filepath.Join(t.GitDir, setUpEditsList), append(noted, records...), 0o600) // Without it, they count as the agent's.
		}
	}
}

func (t Tree) stampOf(path string) string {
	info, err := os.Lstat(filepath.Join(t.Dir, path))
	if err != nil {
		return "absent"
	}
	return fmt.Sprintf("%d,%d,%o", info.Size(), info.ModTime().UnixNano(), info.Mode())
}

// SetUpEdits returns the files that are still as the set-up command wrote them.
func (t Tree) SetUpEdits() pathset.Set {
	if t.GitDir == "" {
		return nil
	}
	noted, _ := os.ReadFile(filepath.Join(t.GitDir, setUpEditsList))
	edits := pathset.Set{}
	for _, record := range Fields(string(noted)) {
		if stamp, path, _ := strings.Cut(record, " "); stamp != "absent" && stamp == t.stampOf(path) {
			edits[path] = true
		}
	}
	return edits
}
