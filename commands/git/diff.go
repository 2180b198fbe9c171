package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// ChangedPaths lists what differs between two commits, with both sides of a rename.
func (c *Client) ChangedPaths(ctx context.Context, from, to schemas.Commit) ([]string, error) {
	out, err := c.Home().Git(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", string(from), string(to))
	return Fields(out), err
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
	// Counting lines takes Git as long as printing them.
	var counted string
	var countErr error
	var counting sync.WaitGroup
	counting.Go(func() { counted, countErr = c.Home().Git(ctx, DiffArgs(from, to, only, "-z", "--raw", "--numstat")...) })
	patch, err := c.Home().Run(ctx, Command{Args: DiffArgs(from, to, only, "--patch"), OutputMax: bytesMax})
	counting.Wait()
	diff.Files, diff.Patch = parseChanges(Fields(counted)), patch
	if len(diff.Files) > schemas.PathsMax {
		diff.Files, diff.Truncated = diff.Files[:schemas.PathsMax], true
	}
	if len(patch) > bytesMax {
		diff.Patch, diff.Truncated = patch[:strings.LastIndexByte(patch[:bytesMax], '\n')+1], true
	}
	return diff, cmp.Or(countErr, err)
}

// Changes lists the files that differ between two commits, without their counts of lines.
func (c *Client) Changes(ctx context.Context, from, to schemas.Commit) ([]api.FileChange, error) {
	out, err := c.Home().Git(ctx, DiffArgs(from, to, nil, "-z", "--raw")...)
	return parseChanges(Fields(out)), err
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
func parseChanges(words []string) []api.FileChange {
	statuses := map[byte]string{'A': "added", 'D': "deleted", 'R': "renamed", 'C': "copied", 'T': "type-changed"}
	var files []api.FileChange
	for len(words) >= 2 && strings.HasPrefix(words[0], ":") {
		letter := words[0][strings.LastIndexByte(words[0], ' ')+1]
		file := api.FileChange{Status: cmp.Or(statuses[letter], "modified"), Path: words[1]}
		file.Submodule = strings.HasPrefix(words[0], ":160000") || strings.Contains(words[0], " 160000 ")
		words = words[2:]
		if (letter == 'R' || letter == 'C') && len(words) > 0 {
			file.OldPath, file.Path = file.Path, words[0]
			words = words[1:]
		}
		file.EscapedPath, file.EscapedOldPath = escaped(file.Path), escaped(file.OldPath)
		files = append(files, file)
	}
	for i := 0; i < len(files) && len(words) > 0; i++ {
		_, err := fmt.Sscanf(words[0], "%d\t%d", &files[i].Additions, &files[i].Deletions)
		files[i].Binary = err != nil
		words = words[1:]
		if files[i].OldPath != "" {
			words = words[min(2, len(words)):]
		}
	}
	return files
}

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
