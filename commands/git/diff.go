package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// ChangedPaths lists what differs between two commits, with both sides of a rename.
func (c *Client) ChangedPaths(ctx context.Context, from, to schemas.Commit) ([]string, error) {
	return c.Home().List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", string(from), string(to))
}

// Diff compares two commits, in one file or in all. A patch over bytesMax is cut at a line's end.
func (c *Client) Diff(ctx context.Context, from, to schemas.Commit, path string, bytesMax int) (api.DiffResult, error) {
	diff := api.DiffResult{From: from, To: to}
	var only []string
	if path != "" {
		files, err := c.Changes(ctx, from, to)
		file, found := FindChange(files, path)
		if !found {
			return diff, err
		}
		only = Pathspecs(file)
	}
	s := c.Home().Script(ctx)
	diff.Files = parseChanges(s.List(DiffArgs(from, to, only, "-z", "--raw", "--numstat")...))
	patch := s.Run(Command{Args: DiffArgs(from, to, only, "--patch"), OutputMax: bytesMax})
	diff.Patch = patch
	if len(diff.Files) > schemas.PathsMax {
		diff.Files, diff.Truncated = diff.Files[:schemas.PathsMax], true
	}
	if len(patch) > bytesMax {
		diff.Patch, diff.Truncated = patch[:strings.LastIndexByte(patch[:bytesMax], '\n')+1], true
	}
	return diff, s.Err()
}

// Changes lists the files that differ between two commits, without their counts of lines.
func (c *Client) Changes(ctx context.Context, from, to schemas.Commit) ([]api.FileChange, error) {
	words, err := c.Home().List(ctx, DiffArgs(from, to, nil, "-z", "--raw")...)
	return parseChanges(words), err
}

// FindChange finds a file by its new name or its old one: as Git has it, escaped, or as JSON gave it.
func FindChange(files []api.FileChange, path string) (api.FileChange, bool) {
	is := func(name string) bool {
		return name == path || !utf8.ValidString(name) && (escaped(name) == path || string([]rune(name)) == path)
	}
	if i := slices.IndexFunc(files, func(file api.FileChange) bool { return is(file.Path) || is(file.OldPath) }); i >= 0 {
		return files[i], true
	}
	return api.FileChange{}, false
}

// escaped spells out the bytes of a name that are not UTF-8. It is empty if there are none.
func escaped(name string) string {
	if utf8.ValidString(name) {
		return ""
	}
	return string(schemas.GitPathOf(name))
}

// DiffArgs words a comparison of two commits that finds renames.
func DiffArgs(from, to schemas.Commit, pathspecs []string, format ...string) []string {
	return slices.Concat([]string{"diff-tree", "-r", "-M", "--ignore-submodules=none"}, format, []string{string(from), string(to), "--"}, pathspecs)
}

// Pathspecs name a file, and not a folder that has taken its place. A rename shows as one only with both its names.
func Pathspecs(file api.FileChange) (specs []string) {
	old := cmp.Or(file.OldPath, file.Path)
	for name, other := range map[string]string{file.Path: old, old: file.Path} {
		specs = append(specs, ":(literal)"+name)
		if !strings.HasPrefix(other, name+"/") && !file.Submodule {
			specs = append(specs, ":(literal,exclude)"+name+"/")
		}
	}
	return specs
}

// parseChanges reads each file's status, and then, in the same order, its counts of lines.
func parseChanges(words []string) (files []api.FileChange) {
	statuses := map[byte]string{'A': "added", 'D': "deleted", 'R': "renamed", 'C': "copied", 'T': "type-changed"}
	changes, counts := parseRaw(words)
	for _, c := range changes {
		file := api.FileChange{
			Status: cmp.Or(statuses[c.Status[0]], "modified"), Submodule: c.OldMode == ModeGitlink || c.NewMode == ModeGitlink,
			Path: c.Path, OldPath: c.OldPath, EscapedPath: escaped(c.Path), EscapedOldPath: escaped(c.OldPath),
		}
		if len(counts) > 0 {
			_, err := fmt.Sscanf(counts[0], "%d\t%d", &file.Additions, &file.Deletions)
			file.Binary = err != nil
			counts = counts[1:]
		}
		if c.OldPath != "" {
			counts = counts[min(2, len(counts)):]
		}
		files = append(files, file)
	}
	return files
}

// The modes that tell a path's kind in a Change.
const (
	ModeAbsent  = "000000"
	ModeLink    = "120000"
	ModeGitlink = "160000"
)

// Change is one path that differs between two commits. Only a rename has an OldPath.
// Status has Git's letter for each parent; the old mode and ID are those of the first.
type Change struct{ Path, OldPath, Status, OldMode, NewMode, OldID, NewID string }

// RawChanges lists the paths that differ between two commits or trees, with their modes and IDs. A rename is two.
func (s *Script) RawChanges(from, to schemas.Commit) []Change {
	changes, _ := parseRaw(s.List("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", string(from), string(to)))
	return changes
}

// ChangesWithLine runs a diff command for the files, other than deleted ones,
// that gain or lose a line whose start matches pattern.
func (t Tree) ChangesWithLine(ctx context.Context, pattern, command string, revs ...string) ([]Change, error) {
	// Without --text, Git would pass over a lock file that has the attribute -diff.
	options := []string{command, "-r", "-z", "-M", "--text", "--no-textconv", "--diff-filter=d", "--ignore-submodules=none", "-G^(" + pattern + ")"}
	words, err := t.WithEnv("LC_ALL=C").List(ctx, slices.Concat(options, revs, []string{"--"})...)
	changes, _ := parseRaw(words)
	return changes, err
}

// parseRaw reads the changes that words begin with. Each has a colon, a mode and an ID for every parent, and those of the result.
func parseRaw(words []string) (changes []Change, rest []string) {
	for ; len(words) >= 2 && strings.HasPrefix(words[0], ":"); words = words[2:] {
		parents := strings.Count(words[0], ":")
		facts := strings.Fields(words[0][parents:])
		modes, ids := facts[:parents+1], facts[parents+1:]
		c := Change{Status: facts[len(facts)-1], OldMode: modes[0], NewMode: modes[parents], OldID: ids[0], NewID: ids[parents]}
		if (c.Status[0] == 'R' || c.Status[0] == 'C') && len(words) > 2 {
			c.OldPath = words[1]
			words = words[1:]
		}
		c.Path = words[1]
		changes = append(changes, c)
	}
	return changes, words
}
