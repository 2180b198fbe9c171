package wording

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas/lists"
)

// Either gives one value or the other, by the condition.
func Either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// When gives text if the condition holds.
func When(condition bool, text string) string { return Either(condition, text, "") }

// After gives value behind a prefix, or nothing if there is no value.
func After[S ~string](prefix string, value S) string { return When(value != "", prefix+string(value)) }

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	kept := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(kept, separator)
}

// All lists every name, with commas between them.
func All[Name ~string](names []Name) string {
	return strings.Join(lists.Map(names, func(name Name) string { return string(name) }), ", ")
}

// First lists the first n names, and counts the rest.
func First[Name ~string](n int, names []Name) string {
	return All(names[:min(len(names), n)]) + When(len(names) > n, fmt.Sprintf(", and %d more", len(names)-n))
}

// List joins IDs for people, cutting a long list short.
func List[ID ~string](ids []ID) string { return First(8, ids) }

// Count gives a number with its noun, in the plural unless it is 1.
func Count[N int | int64 | uint64](n N, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "ss"):
		return fmt.Sprintf("%d %ses", n, noun)
	default:
		return fmt.Sprintf("%d %ss", n, noun)
	}
}
