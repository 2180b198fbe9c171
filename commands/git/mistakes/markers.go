package mistakes

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
)

// markedBytesMax bounds how much of a file is searched for conflict markers.
const markedBytesMax = 64 << 20

// MarkedPaths lists the staged files with conflict markers that none of sides
// has. It is for a merge of those commits, so a marker counts even without the rest of its set.
func MarkedPaths(ctx context.Context, t git.Tree, sides ...schemas.Commit) []string {
	changes, _ := t.ChangesWithLine(ctx, `(<+|>+)([[:space:]]|$)`, "diff-index", "--cached", string(sides[0]))
	var marked []string
	for _, c := range changes {
		before := []string{c.OldID}
		for _, side := range sides[1:] {
			before = append(before, string(side)+":"+c.Path)
		}
		if addsMarkers(ctx, t, loneMarkers, c, before...) || addsMarkers(ctx, t, markerSets, c, before...) {
			marked = append(marked, c.Path)
		}
	}
	return marked
}

// addsMarkers reports whether find gives more for the changed file than for the blobs before together.
func addsMarkers(ctx context.Context, t git.Tree, find func(text string) []string, c git.Change, before ...string) bool {
	surplus := map[string]int{}
	for _, marker := range find(text(ctx, t, c.NewID)) {
		surplus[marker]++
	}
	if len(surplus) == 0 {
		return false
	}
	for _, blob := range before {
		for _, marker := range find(text(ctx, t, blob)) {
			surplus[marker]--
		}
	}
	return slices.Max(slices.Collect(maps.Values(surplus))) > 0
}

// text reads a blob. It is empty where there is none, and for one that Git would not merge as text.
func text(ctx context.Context, t git.Tree, blob string) string {
	const sniffedBytes = 8000
	out, err := t.Run(ctx, git.Command{Args: []string{"cat-file", "blob", blob}, OutputMax: markedBytesMax})
	if err != nil || strings.ContainsRune(out[:min(len(out), sniffedBytes)], 0) {
		return ""
	}
	return out
}

// markerSets finds each opening marker that a separator and a closing marker of
// its size follow. The attribute conflict-marker-size allows any size.
func markerSets(text string) []string {
	var sets []string
	opened, separated := map[int]string{}, map[int]bool{}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		signs, label, _ := strings.Cut(line, " ")
		if signs == "" || strings.Trim(signs, signs[:1]) != "" {
			continue
		}
		switch size := len(signs); {
		case signs[0] == '<' && !separated[size]:
			opened[size] = line
		case signs[0] == '=' && label == "" && opened[size] != "":
			separated[size] = true
		case signs[0] == '>' && separated[size]:
			sets = append(sets, opened[size]+"\n"+line)
			opened[size], separated[size] = "", false
		}
	}
	return sets
}

// loneMarkers leaves out a line of equals signs, which also underlines a heading. A short
// marker needs the label that Git gives it, as quotes and prompts begin alike.
func loneMarkers(text string) []string {
	return regexp.MustCompile(`(?m)^(<{7,} [^\r\n]*|>{7,} [^\r\n]*|<+ HEAD\b|>+ [0-9a-f]{7,}( \(|\r?$))`).FindAllString(text, -1)
}
