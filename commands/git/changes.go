package git

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// The modes that tell a path's kind in a Change.
const (
	ModeAbsent  = "000000"
	ModeLink    = "120000"
	ModeGitlink = "160000"
)

// Change is one path that differs between two commits. Of a rename, it has the new path.
type Change struct{ Path, OldMode, NewMode, OldID, NewID string }

// RawChanges lists the paths that differ between two commits or trees, with their modes and IDs. A rename is two.
func (t Tree) RawChanges(ctx context.Context, from, to schemas.Commit) ([]Change, error) {
	out, err := t.Git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", string(from), string(to))
	return parseRaw(Fields(out)), err
}

// ChangesWithLine runs a diff command for the files, other than deleted ones,
// that gain or lose a line whose start matches pattern.
func (t Tree) ChangesWithLine(ctx context.Context, pattern, command string, revs ...string) ([]Change, error) {
	// Without --text, Git would pass over a lock file that has the attribute -diff.
	options := []string{command, "-r", "-z", "-M", "--text", "--no-textconv", "--diff-filter=d", "--ignore-submodules=none", "-G^(" + pattern + ")"}
	out, err := t.Run(ctx, Command{Args: slices.Concat(options, revs, []string{"--"}), Env: []string{"LC_ALL=C"}})
	return parseRaw(Fields(out)), err
}

func parseRaw(words []string) []Change {
	var changes []Change
	for len(words) >= 2 {
		facts := strings.Fields(words[0][1:])
		if facts[4][0] == 'R' && len(words) > 2 {
			words = words[1:]
		}
		changes = append(changes, Change{words[1], facts[0], facts[1], facts[2], facts[3]})
		words = words[2:]
	}
	return changes
}
