package adapters

import (
	"regexp"
	"strings"
	"sync"
)

// loginLinesMax keeps to an agent's last words: earlier output is its work,
// which may well be about logging in.
const loginLinesMax = 12

var loginDemand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(not (logged|signed) in|not authenticated` +
		`|(please|you must|you need to) (log ?in|sign in|(re-?)?authenticate)` +
		`|please run \W?(\S+ ){0,2}/?login|run \W?(\S+ ){1,2}login\W? (first|to)` +
		`|(login|sign-in|authentication) (is )?required|authentication_error|401 unauthorized` +
		`|(invalid|incorrect|missing|expired|no) (x-)?api[ _-]?key` +
		`|api[ _-]?key\W? (is |was |has )?(invalid|missing|expired|not (set|found|valid))` +
		`|missing environment variable\W+\w*api_key|please set an auth method` +
		`|(oauth|access|refresh) token (has |is )?(expired|revoked))`)
})

// NeedsLogin reports whether an agent's last output plainly says to log in, or
// that its key is missing or invalid.
func NeedsLogin(lastOutput string) bool {
	lines := strings.FieldsFunc(lastOutput, func(r rune) bool { return r == '\n' || r == '\r' })
	last := strings.Join(lines[max(0, len(lines)-loginLinesMax):], "\n")
	// An underscore is a word character, so FOO_API_KEY needs a boundary made for it.
	return loginDemand().MatchString(last) || loginDemand().MatchString(strings.ReplaceAll(last, "_API_KEY", " API_KEY"))
}
