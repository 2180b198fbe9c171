package pattern

import (
	"slices"
	"strings"
)

// Uncovered lists the paths that none of the normalized patterns matches, neither
// itself nor a folder above it. A path is as Git gives it: relative to the root,
// with slashes, and otherwise any bytes. Case counts.
func Uncovered(patterns, paths []string) (left []string) {
	names := make([][][]token, len(paths))
	for i, path := range paths {
		for name := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
			names[i] = append(names[i], spell(name))
		}
	}
	covered := make([]bool, len(paths))
	for _, pattern := range patterns {
		for _, reading := range readings(pattern) {
			compiled := compile(reading)
			for i := range paths {
				covered[i] = covered[i] || compiled.covers(names[i])
			}
		}
	}
	for i, path := range paths {
		if !covered[i] {
			left = append(left, path)
		}
	}
	return left
}

func (g glob) covers(names [][]token) bool {
	return wildcard(len(g), len(names), true,
		func(i int) bool { return g[i].anyDepth },
		func(i, j int) bool { return g[i].matches(names[j]) })
}

func (p part) matches(name []token) bool {
	if p.spelled != nil && slices.Equal(p.spelled, name) {
		return true
	}
	return wildcard(len(p.tokens), len(name), false,
		func(i int) bool { return p.tokens[i].char == anyRun },
		func(i, j int) bool { return p.tokens[i].has(name[j].char) })
}

func (t token) has(char rune) bool {
	return t.char == char || t.char == inClass && t.class.has(char)
}
