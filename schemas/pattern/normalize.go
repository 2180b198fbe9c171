// Package pattern reads the globs of a write intent: *, **, ?, [classes] and
// {alternatives}. A pattern that matches a folder covers everything in it.
//
// Brackets and braces are also common in real names, as in app/[id]/page.tsx,
// so each part of a pattern covers the name that is spelled the same, too.
package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"coordinate-agents/schemas"
)

const (
	// AlternativesMax bounds the patterns that one pattern's braces stand for.
	AlternativesMax = 256
	// BracesMax bounds the pairs of braces in one pattern.
	BracesMax = 32
)

// Normalize gives the one spelling of a pattern: forward slashes, with no empty
// or "." parts. The whole repository is "**". An error says what is wrong and
// how to mend it, without repeating the pattern.
func Normalize(pattern string) (string, error) {
	switch {
	case len(pattern) > schemas.PatternBytesMax:
		return "", schemas.TooLarge("the pattern", schemas.PatternBytesMax)
	case !utf8.ValidString(pattern):
		return "", errors.New("the pattern is not UTF-8 text; use ? for an odd byte")
	case strings.ContainsFunc(pattern, unicode.IsControl):
		return "", errors.New("the pattern holds a control character; remove it, and write folders with / rather than a backslash")
	case strings.TrimSpace(pattern) == "":
		return "", errors.New("the pattern is empty; name a file, a folder or a glob")
	}
	pattern = strings.ReplaceAll(pattern, `\`, "/")
	if err := checkSyntax(pattern); err != nil {
		return "", err
	}
	// Cleaning can bring a fault to light, as in "./!a".
	cleaned := clean(pattern)
	if cleaned != pattern {
		if err := checkSyntax(cleaned); err != nil {
			return "", err
		}
	}
	return cleaned, nil
}

func checkSyntax(pattern string) error {
	if strings.TrimSpace(pattern) != pattern {
		return errors.New("the pattern starts or ends with a space; remove it, or write [ ] if the name has one")
	}
	if !doublestar.ValidatePattern(pattern) {
		return errors.New("the pattern has a bracket or brace without its partner; close it, or write [[] or [{] for the character itself")
	}
	for i := 0; i < len(pattern); i++ {
		end := classEnd(pattern, i)
		if strings.Contains(pattern[i:end], "/") {
			return errors.New("the pattern has a slash or backslash inside [ ]; brackets in a name need no escaping")
		}
		i = end
	}
	if strings.Count(pattern, "{") > BracesMax {
		return fmt.Errorf("the pattern is over the limit of %d braces; use * or several patterns", BracesMax)
	}
	return checkPlaces(pattern)
}

func clean(pattern string) string {
	parts := strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' || r == '\\' })
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "." })
	if len(parts) == 0 {
		return "**"
	}
	return strings.Join(parts, "/")
}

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

// expand lists the brace-free patterns that pattern stands for. It gives up as
// soon as there are more than AlternativesMax.
func expand(pattern string) ([]string, bool) {
	if !strings.Contains(pattern, "{") {
		return []string{pattern}, true
	}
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
			if !ok || i == len(pattern) || len(heads)*len(choices) > AlternativesMax {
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
