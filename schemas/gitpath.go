package schemas

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// GitPath is the name of a file in a repository, as text. Git allows any bytes in a
// name and JSON does not, so each byte that is not UTF-8 is written as \xNN.
type GitPath string

// GitPathOf converts a name as Git or the file system gives it.
func GitPathOf(name string) GitPath { return GitPath(EscapeInvalidUTF8(name)) }

// UnmarshalText also reads the form in which older events hold such a name: a
// slash, with which no path in a repository starts, and then a Go string literal.
func (p *GitPath) UnmarshalText(text []byte) error {
	name := string(text)
	if strings.HasPrefix(name, `/"`) {
		var err error
		if name, err = strconv.Unquote(name[1:]); err != nil {
			return err
		}
	}
	*p = GitPathOf(name)
	return nil
}

// EscapeInvalidUTF8 writes each byte of text that is not UTF-8 as \xNN.
func EscapeInvalidUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		if char == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, text[0])
		} else {
			out.WriteRune(char)
		}
		text = text[size:]
	}
	return out.String()
}

// WasIgnored reports whether Git ignored the named file when the changes were noted.
func (c Changes) WasIgnored(name string) bool {
	// Older events have a question mark for the bytes that are not UTF-8.
	for _, path := range []string{string(GitPathOf(name)), strings.ToValidUTF8(name, "?")} {
		for _, ignored := range c.Ignored {
			isFolder := strings.HasSuffix(ignored, "/")
			if path == ignored || isFolder && strings.HasPrefix(path, ignored) {
				return true
			}
		}
	}
	return false
}
