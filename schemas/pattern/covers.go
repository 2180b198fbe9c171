package pattern

import (
	"slices"
	"strings"
)

// Covers reports whether one of the normalized patterns matches path or a
// folder above it. The path is as Git gives it: relative to the root, with
// slashes, and otherwise any bytes. Case counts.
func Covers(patterns []string, path string) bool {
	folder := strings.TrimSuffix(path, "/") + "/"
	var names [][]token
	for _, pattern := range patterns {
		pattern = clean(pattern)
		if !strings.HasPrefix(folder, stem(pattern)) {
			continue
		}
		if names == nil {
			for name := range strings.SplitSeq(folder[:len(folder)-1], "/") {
				names = append(names, spell(name))
			}
		}
		for _, reading := range readings(pattern) {
			if compile(reading).covers(names) {
				return true
			}
		}
	}
	return false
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
