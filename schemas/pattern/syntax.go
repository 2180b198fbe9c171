package pattern

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// alternativesMax bounds the patterns that one pattern's braces stand for.
	alternativesMax = 256
	// bracesMax bounds the pairs of braces in one pattern.
	bracesMax = 32
)

// partsOf splits a pattern at its slashes, and drops the parts that name nothing.
func partsOf(pattern string) []string {
	return slices.DeleteFunc(strings.Split(pattern, "/"), func(part string) bool { return part == "" || part == "." })
}

// token is one character of a pattern or, if wild, a *, a ? or a class.
type token struct {
	text string
	wild bool
}

var (
	star  = token{text: "*", wild: true}
	slash = token{text: "/"}
)

// firstToken takes text that is not empty.
func firstToken(text string) token {
	_, size := utf8.DecodeRuneInString(text)
	if end := classEnd(text, 0); end > 0 {
		return token{text: text[:end+1], wild: true}
	}
	return token{text: text[:size], wild: text[0] == '*' || text[0] == '?'}
}

// has reports whether the token stands for a character of a name.
func (t token) has(char string) bool {
	if t.wild {
		return doublestar.MatchUnvalidated(t.text, char)
	}
	return t.text == char
}

// excludes reports whether a wild token is a ? or a negated class, which stand for all but a few characters.
func (t token) excludes() bool { return t.text == "?" || t.text[1] == '!' || t.text[1] == '^' }

// classEnd gives the index of the ] that ends the class starting at i, or i if
// no class starts there.
func classEnd(pattern string, i int) int {
	if pattern[i] != '[' {
		return i
	}
	first := i + 1
	if first < len(pattern) && (pattern[first] == '!' || pattern[first] == '^') {
		first++
	}
	// The first member may itself be a ].
	if first < len(pattern) {
		if n := strings.IndexByte(pattern[first+1:], ']'); n >= 0 {
			return first + 1 + n
		}
	}
	return i
}

// readings lists the brace-free texts of a pattern, and the pattern with its braces as plain characters.
func readings(pattern string) []string {
	alternatives, _ := expand(pattern)
	return slices.Compact(append(alternatives, pattern))
}

// expand lists the brace-free patterns that pattern stands for. It gives up as
// soon as there are more than alternativesMax.
func expand(pattern string) ([]string, bool) {
	alternatives, _, ok := expandFrom(pattern, 0, false)
	return alternatives, ok
}

// expandFrom reads from i to the end or, inside braces, to the next comma or
// closing brace, whose index it returns.
func expandFrom(pattern string, i int, inBraces bool) (heads []string, end int, ok bool) {
	heads = []string{""}
	plain := i
	for ; i < len(pattern) && (!inBraces || pattern[i] != ',' && pattern[i] != '}'); i++ {
		if pattern[i] != '{' {
			i = classEnd(pattern, i)
			continue
		}
		between := pattern[plain:i]
		var choices []string
		for pattern[i] != '}' {
			var more []string
			more, i, ok = expandFrom(pattern, i+1, true)
			choices = append(choices, more...)
			if !ok || i == len(pattern) || len(heads)*len(choices) > alternativesMax {
				return nil, i, false
			}
		}
		heads, plain = product(heads, between, choices), i+1
	}
	return product(heads, pattern[plain:i], []string{""}), i, true
}

func product(heads []string, between string, tails []string) []string {
	joined := make([]string, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			joined = append(joined, head+between+tail)
		}
	}
	return joined
}
