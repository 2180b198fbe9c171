package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// ChangedPaths lists what differs between two commits, with both sides of a rename.
func (c *Client) ChangedPaths(ctx context.Context, from, to schemas.Commit) ([]string, error) {
	out, err := c.home().git(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", string(from), string(to))
	return fields(out), err
}

// Diff compares two commits, in one file or in all. A patch over bytesMax is cut at a line's end.
func (c *Client) Diff(ctx context.Context, from, to schemas.Commit, path string, bytesMax int) (schemas.DiffResult, error) {
	diff := schemas.DiffResult{From: from, To: to}
	args := func(format ...string) []string {
		return append(append([]string{"diff-tree", "-r", "-M", "--ignore-submodules=none"}, format...), string(from), string(to), "--")
	}
	out, err := c.home().git(ctx, args("-z", "--raw", "--numstat")...)
	if err != nil {
		return diff, err
	}
	patch := args("--patch")
	if diff.Files = parseChanges(fields(out)); path != "" {
		i := slices.IndexFunc(diff.Files, func(file schemas.FileChange) bool {
			return file.Path == path || file.OldPath == path && file.Status == "renamed"
		})
		if diff.Files = diff.Files[max(i, 0) : i+1]; i < 0 {
			return diff, nil
		}
		// A rename shows as one only if both its names are given.
		patch = append(patch, ":(literal)"+diff.Files[0].Path, ":(literal)"+cmp.Or(diff.Files[0].OldPath, diff.Files[0].Path))
	}
	if len(diff.Files) > schemas.PathsMax {
		diff.Files, diff.Truncated = diff.Files[:schemas.PathsMax], true
	}
	diff.Patch, err = c.home().run(ctx, invocation{args: patch, outputMax: bytesMax})
	if len(diff.Patch) > bytesMax {
		diff.Patch, diff.Truncated = diff.Patch[:strings.LastIndexByte(diff.Patch[:bytesMax], '\n')+1], true
	}
	return diff, err
}

// Line returns one line of a file in a commit, counting from 1, and whether there is such a line.
func (c *Client) Line(ctx context.Context, commit schemas.Commit, path string, number int) (string, bool) {
	content, err := c.home().run(ctx, invocation{args: []string{"cat-file", "blob", string(commit) + ":" + path}})
	for line := range strings.Lines(content) {
		if number--; number == 0 && err == nil {
			return strings.TrimSuffix(line, "\n"), true
		}
	}
	return "", false
}

// parseChanges reads each file's status, and then, in the same order, its counts of lines.
func parseChanges(words []string) []schemas.FileChange {
	statuses := map[byte]string{'A': "added", 'D': "deleted", 'R': "renamed", 'C': "copied", 'T': "type-changed"}
	var files []schemas.FileChange
	for len(words) >= 2 && strings.HasPrefix(words[0], ":") {
		letter := words[0][strings.LastIndexByte(words[0], ' ')+1]
		file := schemas.FileChange{Status: cmp.Or(statuses[letter], "modified"), Path: words[1]}
		if words = words[2:]; (letter == 'R' || letter == 'C') && len(words) > 0 {
			file.OldPath, file.Path, words = file.Path, words[0], words[1:]
		}
		files = append(files, file)
	}
	for i := 0; i < len(files) && len(words) > 0; i++ {
		_, err := fmt.Sscanf(words[0], "%d\t%d", &files[i].Additions, &files[i].Deletions)
		if files[i].Binary, words = err != nil, words[1:]; files[i].OldPath != "" {
			words = words[min(2, len(words)):]
		}
	}
	return files
}
