package git

import (
	"cmp"
	"context"
	"strings"

	"coordinate-agents/schemas"
)

// ChangedPaths lists what differs between two commits, with both sides of a rename.
func (c *Client) ChangedPaths(ctx context.Context, from, to schemas.Commit) ([]string, error) {
	out, err := c.home().git(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", string(from), string(to))
	return fields(out), err
}

// Diff compares two commits. A long patch is cut at a line's end.
func (c *Client) Diff(ctx context.Context, from, to schemas.Commit) (schemas.DiffResult, error) {
	diff := schemas.DiffResult{From: from, To: to}
	args := func(format ...string) []string {
		return append(append([]string{"diff-tree", "-r", "-M", "--ignore-submodules=none"}, format...), string(from), string(to))
	}
	out, err := c.home().git(ctx, args("-z", "--name-status")...)
	if err != nil {
		return diff, err
	}
	if diff.Files = parseNameStatus(fields(out)); len(diff.Files) > schemas.PathsMax {
		diff.Files, diff.Truncated = diff.Files[:schemas.PathsMax], true
	}
	diff.Patch, err = c.home().run(ctx, invocation{args: args("--patch"), outputMax: schemas.PatchBytesMax})
	if len(diff.Patch) > schemas.PatchBytesMax {
		diff.Patch, diff.Truncated = diff.Patch[:strings.LastIndexByte(diff.Patch[:schemas.PatchBytesMax], '\n')+1], true
	}
	return diff, err
}

func parseNameStatus(words []string) []schemas.FileChange {
	statuses := map[byte]string{'A': "added", 'D': "deleted", 'R': "renamed", 'C': "copied", 'T': "type-changed"}
	var files []schemas.FileChange
	for len(words) >= 2 {
		letter := words[0][0]
		file := schemas.FileChange{Status: cmp.Or(statuses[letter], "modified"), Path: words[1]}
		if words = words[2:]; (letter == 'R' || letter == 'C') && len(words) > 0 {
			file.OldPath, file.Path, words = file.Path, words[0], words[1:]
		}
		files = append(files, file)
	}
	return files
}
