// Package pattern reads the globs of a write intent: *, **, ?, [classes] and
// {alternatives}. A pattern that matches a folder covers everything in it.
//
// Brackets and braces are also common in real names, as in app/[id]/page.tsx,
// so each part of a pattern covers the name that is spelled the same, too.
package pattern

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"coordinate-agents/schemas"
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
	cleaned := cmp.Or(strings.Join(partsOf(pattern), "/"), "**")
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
	if strings.Count(pattern, "{") > bracesMax {
		return fmt.Errorf("the pattern is over the limit of %d braces; use * or several patterns", bracesMax)
	}
	alternatives, ok := expand(pattern)
	if !ok {
		return fmt.Errorf("the pattern's braces are over the limit of %d alternatives; use * or several patterns", alternativesMax)
	}
	for _, alternative := range alternatives {
		if err := checkPlace(alternative); err != nil {
			return err
		}
	}
	return nil
}

// checkPlace refuses a brace-free pattern that names no place inside the repository.
func checkPlace(pattern string) error {
	const mend = "; write it relative to the repository's root"
	switch {
	case pattern == "":
		return errors.New("one of the pattern's alternatives is empty; remove the extra comma")
	case strings.HasPrefix(pattern, "//"):
		return errors.New("the pattern is a UNC path" + mend)
	case strings.HasPrefix(pattern, "/"), strings.HasPrefix(pattern, "~/"):
		return errors.New("the pattern is an absolute path" + mend)
	case strings.HasPrefix(pattern[1:], ":") && unicode.IsLetter(rune(pattern[0])):
		return errors.New("the pattern is a drive path" + mend)
	case strings.Contains("/"+pattern+"/", "/../"):
		return errors.New(`the pattern has a ".." part` + mend)
	case strings.HasPrefix(pattern, "!"), strings.Contains(pattern, "/!("):
		return errors.New("negation with ! is not supported; list only what the subtask writes")
	default:
		return nil
	}
}
