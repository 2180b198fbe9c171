package pattern

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// glob is one brace-free reading of a pattern, split at its slashes.
type glob []part

// part stands for one file or folder name, or for any number of them.
type part struct {
	anyDepth bool
	tokens   []token
	// spelled is the part as a plain name, where tokens would not match that.
	spelled []token
}

// token stands for one character, or for any run of them.
type token struct {
	char  rune // a character, anyRun or inClass
	class *class
}

const (
	anyRun  rune = -1
	inClass rune = -2
)

type class struct {
	negated bool
	ranges  [][2]rune
}

func (c *class) has(char rune) bool {
	for _, span := range c.ranges {
		if span[0] <= char && char <= span[1] {
			return !c.negated
		}
	}
	return c.negated
}

// readings lists the brace-free texts of a clean pattern, and the pattern with
// its braces as plain characters.
func readings(pattern string) []string {
	alternatives, _ := expand(pattern)
	if len(alternatives) == 1 && alternatives[0] == pattern {
		return alternatives
	}
	return append(alternatives, pattern)
}

func compile(reading string) glob {
	var parts glob
	for text := range strings.SplitSeq(reading, "/") {
		if text != "" && text != "." {
			parts = append(parts, compilePart(text))
		}
	}
	return parts
}

func compilePart(text string) part {
	compiled := part{anyDepth: text == "**", tokens: tokenize(text)}
	if strings.Contains(text, "[") {
		compiled.spelled = spell(text)
	}
	return compiled
}

func tokenize(text string) []token {
	tokens := make([]token, 0, len(text))
	for i := 0; i < len(text); {
		char, size := nextChar(text[i:])
		next := token{char: char}
		if end := classEnd(text, i); end > i {
			next, size = token{inClass, parseClass(text[i+1 : end])}, end+1-i
		} else if char == '?' {
			next = token{inClass, &class{negated: true}}
		} else if char == '*' {
			next.char = anyRun
		}
		tokens = append(tokens, next)
		i += size
	}
	return tokens
}

// spell gives the tokens that match exactly name.
func spell(name string) []token {
	tokens := make([]token, 0, len(name))
	for name != "" {
		char, size := nextChar(name)
		tokens, name = append(tokens, token{char: char}), name[size:]
	}
	return tokens
}

// nextChar maps each byte that is not UTF-8 to a surrogate of its own, so that
// it equals no real character.
func nextChar(text string) (rune, int) {
	char, size := utf8.DecodeRuneInString(text)
	if char == utf8.RuneError && size == 1 {
		return 0xDC00 + rune(text[0]), 1
	}
	return char, size
}

func parseClass(body string) *class {
	c := &class{negated: body[0] == '!' || body[0] == '^'}
	if c.negated {
		body = body[1:]
	}
	chars := []rune(body)
	for i := 0; i < len(chars); i++ {
		low, high := chars[i], chars[i]
		if low != ']' && i+2 < len(chars) && chars[i+1] == '-' {
			high = max(low, chars[i+2])
			i += 2
		}
		c.ranges = append(c.ranges, [2]rune{low, high})
	}
	return c
}

// wildcard matches n pattern items, of which the stars stand for any run,
// against m subject items. It only ever returns to the latest star, so it takes
// at most n × m steps. With open set, the subject may go on past the pattern.
func wildcard(n, m int, open bool, star func(i int) bool, fits func(i, j int) bool) bool {
	i, j, afterStar, starEnd := 0, 0, -1, 0
	for j < m {
		switch {
		case i == n && open:
			return true
		case i < n && star(i):
			i++
			afterStar, starEnd = i, j
		case i < n && fits(i, j):
			i, j = i+1, j+1
		case afterStar >= 0:
			starEnd++
			i, j = afterStar, starEnd
		default:
			return false
		}
	}
	for i < n && star(i) {
		i++
	}
	return i == n
}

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
