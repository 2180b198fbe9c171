package pattern

import (
	"slices"
	"strings"
)

// Uncovered lists the paths that none of the normalized patterns matches, neither
// itself nor a folder above it. A path is as Git gives it: relative to the root,
// with slashes, and otherwise any bytes. Case counts.
func Uncovered(patterns, paths []string) []string {
	left := slices.Clone(paths)
	for _, pattern := range patterns {
		for _, reading := range readings(pattern) {
			parts := append(partsOf(reading), "**")
			left = slices.DeleteFunc(left, func(path string) bool {
				return matches(parts, strings.Split(strings.TrimSuffix(path, "/"), "/"), "**", partMatches)
			})
		}
	}
	if len(left) == 0 {
		return nil
	}
	return left
}

func partMatches(part, name string) bool {
	if part == name || !strings.ContainsAny(part, "*?[") {
		return part == name
	}
	var tokens []token
	for part != "" {
		next := firstToken(part)
		tokens, part = append(tokens, next), part[len(next.text):]
	}
	return matches(tokens, strings.Split(name, ""), star, token.has)
}

// matches compares a pattern with a subject item by item: parts with names, or tokens with characters.
// It only ever returns to the latest anyRun, so it takes at most len(pattern) × len(subject) steps.
func matches[Item comparable](pattern []Item, subject []string, anyRun Item, fits func(Item, string) bool) bool {
	i, j, afterRun, runEnd := 0, 0, -1, 0
	for j < len(subject) {
		switch {
		case i < len(pattern) && pattern[i] == anyRun:
			i++
			afterRun, runEnd = i, j
		case i < len(pattern) && fits(pattern[i], subject[j]):
			i, j = i+1, j+1
		case afterRun >= 0:
			runEnd++
			i, j = afterRun, runEnd
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[i:], func(item Item) bool { return item != anyRun })
}
