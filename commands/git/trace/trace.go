// Package trace follows a line of a file from one commit to another, for comments on a diff.
package trace

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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

// Tracer follows lines from commit to commit, through renames and edits around
// them. It asks Git nothing twice, and is not safe for concurrent use.
type Tracer struct {
	client  *git.Client
	ctx     context.Context
	changes map[[2]schemas.Commit][]api.FileChange
	hunks   map[[3]string][]hunk
	// content is that of the file which was read last.
	file    Line
	content string
}

// hunk replaces the lines from start on, of which there are removed, with added others.
type hunk struct{ start, removed, added int }

var hunkHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@`)
})

// New returns a tracer that works for as long as ctx lasts.
func New(ctx context.Context, c *git.Client) *Tracer {
	return &Tracer{client: c, ctx: ctx, changes: map[[2]schemas.Commit][]api.FileChange{}, hunks: map[[3]string][]hunk{}}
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
	if file := (Line{Commit: l.Commit, Path: l.Path}); t.file != file {
		var err error
		t.file = file
		t.content, err = t.client.Home().Run(t.ctx, git.Command{Args: []string{"cat-file", "blob", string(l.Commit) + ":" + l.Path}, OutputMax: schemas.PatchBytesCeiling})
		if err != nil || strings.Contains(t.content, "\x00") {
			t.content = ""
		}
	}
	for line := range strings.Lines(t.content) {
		l.Number--
		if l.Number == 0 {
			return strings.TrimSuffix(line, "\n"), true
		}
	}
	return "", false
}

// Follow says where a line is in another commit, and whether its file differs there.
func (t *Tracer) Follow(l Line, to schemas.Commit) (there Line, differs bool, err error) {
	files, err := t.changed(l.Commit, to)
	i := slices.IndexFunc(files, func(file api.FileChange) bool { return cmp.Or(file.OldPath, file.Path) == l.Path })
	if i < 0 {
		return Line{to, l.Path, l.Number}, false, err
	}
	there = (Line{Commit: to, Path: files[i].Path})
	if l.Number == 0 || files[i].Status == "deleted" {
		return there, true, nil
	}
	hunks, err := t.hunksOf(l.Commit, to, files[i])
	shift := 0
	for _, h := range hunks {
		if h.start+h.removed <= l.Number {
			shift += h.added - h.removed
		} else if h.start <= l.Number {
			return there, true, err
		}
	}
	there.Number = l.Number + shift
	return there, true, err
}

func (t *Tracer) hunksOf(from, to schemas.Commit, file api.FileChange) ([]hunk, error) {
	key := [3]string{string(from), string(to), file.Path}
	if hunks, known := t.hunks[key]; known {
		return hunks, nil
	}
	patch, err := t.client.Home().Run(t.ctx, git.Command{Args: git.DiffArgs(from, to, git.Pathspecs(file), "--unified=0", "--text"), OutputMax: schemas.PatchBytesCeiling})
	number := func(digits string) int {
		n, _ := strconv.Atoi(cmp.Or(digits, "1"))
		return n
	}
	var hunks []hunk
	for line := range strings.Lines(patch) {
		if m := hunkHeader().FindStringSubmatch(line); m != nil {
			h := hunk{number(m[1]), number(m[2]), number(m[3])}
			if h.removed == 0 {
				h.start++ // Git names the line before an insertion.
			}
			hunks = append(hunks, h)
		}
	}
	t.hunks[key] = hunks
	return hunks, err
}
