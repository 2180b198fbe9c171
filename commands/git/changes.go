package git

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

const (
	modeAbsent  = "000000"
	modeLink    = "120000"
	modeGitlink = "160000"
)

// change is one path that differs between two commits. Of a rename, it has the new path.
type change struct{ path, oldMode, newMode, oldID, newID string }

func (t Tree) changes(ctx context.Context, from, to schemas.Commit) ([]change, error) {
	out, err := t.git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", string(from), string(to))
	return parseRaw(fields(out)), err
}

// changesWithLine runs a diff command for the files, other than deleted ones,
// that gain or lose a line whose start matches pattern.
func (t Tree) changesWithLine(ctx context.Context, pattern, command string, revs ...string) ([]change, error) {
	// Without --text, Git would pass over a lock file that has the attribute -diff.
	options := []string{command, "-r", "-z", "-M", "--text", "--no-textconv", "--diff-filter=d", "--ignore-submodules=none", "-G^(" + pattern + ")"}
	out, err := t.run(ctx, invocation{args: slices.Concat(options, revs, []string{"--"}), env: []string{"LC_ALL=C"}})
	return parseRaw(fields(out)), err
}

func parseRaw(words []string) []change {
	var changes []change
	for len(words) >= 2 {
		facts := strings.Fields(words[0][1:])
		if facts[4][0] == 'R' && len(words) > 2 {
			words = words[1:]
		}
		changes = append(changes, change{words[1], facts[0], facts[1], facts[2], facts[3]})
		words = words[2:]
	}
	return changes
}
