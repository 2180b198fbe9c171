// Package trace follows a line of a file from one commit to another, for comments on a diff.
package trace

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Line is a place in a commit. Number counts from 1, and is 0 where the commit lacks the line.
type Line struct {
	Commit schemas.Commit
	Path   string
	Number int
}

// Tracer follows lines from commit to commit, through renames and edits around them. It is not safe for concurrent use.
type Tracer struct {
	client *git.Client
	ctx    context.Context
	// changes are kept, since every comment is followed through every round of a graph.
	changes map[[2]schemas.Commit][]api.FileChange
}

// hunkHeader matches where a hunk starts in the old file, and how many lines it removes and adds. Git leaves out a count of 1.
const hunkHeader = `(?m)^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@`

// New returns a tracer that works for as long as ctx lasts.
func New(ctx context.Context, c *git.Client) *Tracer {
	return &Tracer{client: c, ctx: ctx, changes: map[[2]schemas.Commit][]api.FileChange{}}
}

func (t *Tracer) changed(from, to schemas.Commit) (files []api.FileChange, err error) {
	key := [2]schemas.Commit{from, to}
	if _, known := t.changes[key]; !known && from != to {
		t.changes[key], err = t.client.Changes(t.ctx, from, to)
	}
	return t.changes[key], err
}

// Shown gives the line of a diff that a comment is on. A renamed file goes by either of its names.
func (t *Tracer) Shown(from, to schemas.Commit, comment api.LineComment) (Line, error) {
	files, err := t.changed(from, to)
	file, _ := git.FindChange(files, comment.Path)
	if comment.Old {
		return Line{from, cmp.Or(file.OldPath, file.Path, comment.Path), comment.Line}, err
	}
	return Line{to, cmp.Or(file.Path, comment.Path), comment.Line}, err
}

// Text returns a line, if its commit has it in a file of text.
func (t *Tracer) Text(l Line) (text string, found bool) {
	content, err := t.read("cat-file", "blob", string(l.Commit)+":"+l.Path)
	lines := slices.Collect(strings.Lines(content))
	if err != nil || strings.Contains(content, "\x00") || l.Number < 1 || l.Number > len(lines) {
		return "", false
	}
	return strings.TrimSuffix(lines[l.Number-1], "\n"), true
}

// Follow says where a line is in another commit, and whether its file differs there.
func (t *Tracer) Follow(l Line, to schemas.Commit) (there Line, differs bool, err error) {
	files, err := t.changed(l.Commit, to)
	i := slices.IndexFunc(files, func(file api.FileChange) bool { return cmp.Or(file.OldPath, file.Path) == l.Path })
	if i < 0 {
		return Line{to, l.Path, l.Number}, false, err
	}
	there = Line{Commit: to, Path: files[i].Path}
	if l.Number == 0 || files[i].Status == "deleted" {
		return there, true, nil
	}
	patch, err := t.read(git.DiffArgs(l.Commit, to, git.Pathspecs(files[i]), "--unified=0", "--text")...)
	there.Number = numberAfter(patch, l.Number)
	return there, true, err
}

// numberAfter says where a patch without context puts a line. It is 0 for one that the patch removes.
func numberAfter(patch string, line int) int {
	number := func(digits string) int {
		n, _ := strconv.Atoi(cmp.Or(digits, "1"))
		return n
	}
	moved := line
	for _, hunk := range regexp.MustCompile(hunkHeader).FindAllStringSubmatch(patch, -1) {
		start, removed, added := number(hunk[1]), number(hunk[2]), number(hunk[3])
		if removed == 0 {
			start++ // Git names the line before an insertion.
		}
		if start+removed <= line {
			moved += added - removed
		} else if start <= line {
			return 0
		}
	}
	return moved
}

func (t *Tracer) read(args ...string) (string, error) {
	return t.client.Home().Run(t.ctx, git.Command{Args: args, OutputMax: schemas.PatchBytesCeiling})
}
