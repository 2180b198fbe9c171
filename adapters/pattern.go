package adapters

import (
	"regexp"
	"sync"
)

// pattern is a regular expression that is compiled on first use, so that no other command pays for it.
type pattern func() *regexp.Regexp

func newPattern(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (p pattern) matches(text string) bool { return p().MatchString(text) }
