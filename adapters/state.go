package adapters

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// View is what an agent's terminal shows.
type View struct {
	// Lines are the rows of the screen as plain text.
	Lines        []string
	CursorRow    int
	CursorHidden bool
	Title        string
	// Report is the state that the agent last gave by OSC 7501, if any.
	Report string
}

// Activity is what an agent says of itself.
type Activity int

// The activities. Unknown leaves the caller to judge by quiet.
const (
	Unknown Activity = iota
	Idle
	Busy
	Blocked
)

// Reading is what a View means.
type Reading struct {
	Activity Activity
	// Question is the text of the dialog while Activity is Blocked.
	Question string
	// LooksBusy is true when the screen has the words of a running turn. Prose can
	// hold them too, so they count only while output flows.
	LooksBusy bool
	// Early is true when the agent may not have finished starting. Under some settings
	// it looks so until its first input, so the wait for it must be bounded.
	Early bool
	Box   Box
}

// Box is what an agent's input box shows.
type Box int

// The states of an input box. BoxUnseen is also that of an agent whose box is not read.
const (
	BoxUnseen Box = iota
	BoxEmpty
	BoxHolding
)

// Read interprets a view. Any sign of a dialog wins, because agents report
// themselves idle behind some of theirs.
func (a *Adapter) Read(view View) Reading {
	if a.read != nil {
		return a.read(view)
	}
	rows := rowsOf(view)
	if first, ok := a.findDialog(view, rows); ok {
		return Reading{Activity: Blocked, Question: quote(rows, first)}
	}
	own := Unknown
	if a.signals != nil {
		own = a.signals(view)
	}
	if view.Report == "blocked" || own == Blocked || a.BlockedTitle != "" && strings.Contains(view.Title, a.BlockedTitle) {
		if len(rows) == 0 {
			return Reading{Activity: Blocked, Question: "The agent is waiting for an answer."}
		}
		return Reading{Activity: Blocked, Question: quote(rows, reasonToWait(view, rows, own))}
	}
	reading := Reading{Activity: own, LooksBusy: slices.ContainsFunc(rows, func(r row) bool { return containsAny(r.lower, a.BusyText...) })}
	first, _ := utf8.DecodeRuneInString(view.Title)
	switch {
	case view.Report == "working":
		reading.Activity = Busy
	case view.Report == "idle" || view.Report == "done" || view.Report == "error":
		reading.Activity = Idle
	case a.SpinnerTitle && first >= 0x2800 && first <= 0x28ff:
		reading.Activity = Busy
	}
	return reading
}

// reasonToWait returns the row from which to quote an agent that says that it is
// blocked, with no dialog of a known shape.
func reasonToWait(view View, rows []row, own Activity) int {
	if top := frameTop(view, rows, len(rows)-1); own == Blocked && top < len(rows)-1 {
		return top
	}
	for i := len(rows) - 1; i >= max(0, len(rows)-footerRowsMax); i-- {
		if NeedsLogin(rows[i].text) {
			return i
		}
	}
	return 0
}

// LastRows gives the end of a view without its borders, blank rows and padding.
func LastRows(view View) string {
	rows := slices.DeleteFunc(rowsOf(view), func(r row) bool { return !strings.ContainsFunc(r.text, unicode.IsLetter) })
	for i, r := range rows {
		rows[i].text = strings.Join(strings.Fields(r.text), " ")
	}
	return quote(rows, max(0, len(rows)-lastRowsMax))
}

// lastRowsMax reaches above the input box and the status lines of a full-screen agent.
const lastRowsMax = 10

// quote gives the rows from first on, as a person should see them.
func quote(rows []row, first int) string {
	var lines []string
	for _, r := range rows[max(first, len(rows)-questionRowsMax):] {
		lines = append(lines, r.text)
	}
	return strings.Join(lines, "\n")
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// loginLinesMax keeps to an agent's last words: earlier output is its work,
// which may well be about logging in.
const loginLinesMax = 12

var loginDemand = newPattern(`(?i)\b(not (logged|signed) in|not authenticated` +
	`|(please|you must|you need to) (log ?in|sign in|(re-?)?authenticate)` +
	`|please run \W?(\S+ ){0,2}/?login|run \W?(\S+ ){1,2}login\W? (first|to)` +
	`|(login|sign-in|authentication) (is )?required|authentication_error|401 unauthorized` +
	`|(invalid|incorrect|missing|expired|no) (x-)?api[ _-]?key` +
	`|api[ _-]?key\W? (is |was |has )?(invalid|missing|expired|not (set|found|valid))` +
	`|missing environment variable\W+\w*api_key|please set an auth method` +
	`|(oauth|access|refresh) token (has |is )?(expired|revoked))`)

// NeedsLogin reports whether an agent's last output plainly says to log in, or
// that its key is missing or invalid.
func NeedsLogin(lastOutput string) bool {
	lines := strings.FieldsFunc(lastOutput, func(r rune) bool { return r == '\n' || r == '\r' })
	last := strings.Join(lines[max(0, len(lines)-loginLinesMax):], "\n")
	// An underscore is a word character, so FOO_API_KEY needs a boundary made for it.
	return loginDemand.matches(last) || loginDemand.matches(strings.ReplaceAll(last, "_API_KEY", " API_KEY"))
}
