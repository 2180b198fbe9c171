package adapters

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A dialog is known by its shape and by its place: it is the last thing on the
// screen. The same words with ordinary output or an input box under them are
// prose, or a dialog that is over.

const (
	// footerRowsMax bounds the hints and status lines under a dialog.
	footerRowsMax = 6
	// headingRowsMax bounds how far above its options a dialog's question stands.
	headingRowsMax = 10
	// questionRowsMax bounds what a person is shown of a dialog.
	questionRowsMax = 16
	ruleColumnsMin  = 20
	pointers        = ">›❯▶►→●◉"
)

// row is a line of the screen that holds more than borders.
type row struct {
	y, indent   int
	text, lower string
}

func rowsOf(view View) []row {
	frame := func(r rune) bool { return unicode.IsSpace(r) || r >= 0x2500 && r <= 0x259f }
	var rows []row
	for y, line := range view.Lines {
		if text := strings.TrimFunc(line, frame); text != "" {
			indent := utf8.RuneCountInString(line) - utf8.RuneCountInString(strings.TrimLeftFunc(line, frame))
			rows = append(rows, row{y: y, indent: indent, text: text, lower: strings.ToLower(text)})
		}
	}
	return rows
}

const choiceWord = `(yes|no|allow|always|approve|accept|deny|reject|decline|trust|don.t|do not|cancel|quit|exit|skip|continue|proceed)\b`

// These match rows in lower case.
var (
	yesNoRow = newPattern(`([\[(] ?(y(es)? ?[/,|] ?no?|no? ?[/,|] ?y(es)?)\b[^()]{0,30}[\])]|\b(y/n|yes/no|y or n|yes or no)` +
		`|\(y\)es.{0,3}\(n\)o.*|\[y\]es.{0,3}\[n\]o.*|\? \((y|n|yes|no)\)|\? \[(y|n|yes|no)\])( ?[\[(][\w :]{1,16}[\])])?[ .?:>›»]*$`)
	secretRow     = newPattern(`\b(password|passphrase|api key|(verification|authorization) code)( for [^:]{1,80})?:$`)
	pauseRow      = newPattern(`^\W*(press|hit) (enter|return|any key|y) to (continue|confirm|accept|approve|proceed|trust|allow)|(^|\W )enter (to )?(confirm|select)\b`)
	hintRow       = newPattern(`^\W*(or )?(press|hit|use|enter|esc|tab|ctrl)\b.*\b(to|keys)\b|[↑↓⏎↵]|^\W*(enter|esc) \w+( ·|$)|^\W*defaults?( is| to|:) `)
	chooserRow    = newPattern(`\b(choice|choose|select|selection|option|answer|number|pick)\b.{0,40}[:?>]$`)
	invitationRow = newPattern(`\b(task|prompt|message|instructions?|input|request|command|question|query|goal|assignment|what|how|next|ready|anything else)\b`)
	optionNumber  = newPattern(`^[\[(]?(\d{1,2}|[a-z])[.)\]] +`)
	choiceRow     = newPattern(`^` + choiceWord)
	buttonsRow    = newPattern(`^\W*` + choiceWord + `[\w ]{0,16}(\W{2,}|/)` + choiceWord + `[^.]*$`)
	requestRow    = newPattern(`(^\W*|[.:!] )(do you (want|wish|approve|accept|allow)|would you like to|are you sure|allow|approve|grant|permit` +
		`|ok to|overwrite|apply|run|execute|proceed|continue|confirm|trust)\b.*\?[ :>]*$`)
)

// findDialog returns the index of the first row of the dialog that is open.
func (a *Adapter) findDialog(view View, rows []row) (int, bool) {
	if len(rows) == 0 {
		return 0, false
	}
	last := len(rows) - 1
	if pauseRow.matches(rows[last].lower) {
		return frameTop(view, rows, headingAbove(rows, last)), true
	}
	if asksAtCursor(view, rows[last]) || stopsAt(view, rows[last]) {
		return headingAbove(rows, last), true
	}
	for i := last; i >= max(0, last-footerRowsMax); i-- {
		below := rows[i+1:]
		if first, pointed, ok := menuEndingAt(rows, i); ok && isFooter(view, rows[i], below, pointed) {
			return frameTop(view, rows, headingAbove(rows, first)), true
		}
		knownDialog := a.isHeading(rows[i]) && isFooter(view, rows[i], below, true)
		if knownDialog || asks(rows[i], below) && isFooter(view, rows[i], below, false) {
			return frameTop(view, rows, max(0, i-2)), true
		}
	}
	return 0, false
}

// asksAtCursor reports whether the cursor rests after words that ask for something,
// which is how a program that reads lines asks. An invitation to type a prompt does not count.
func asksAtCursor(view View, r row) bool {
	const wordsMin = 3
	return r.y == view.CursorRow && !view.CursorHidden && !isPrompt(r) && strings.ContainsAny(r.text[len(r.text)-1:], "?:") &&
		len(strings.Fields(r.text)) >= wordsMin && !invitationRow.matches(r.lower)
}

// isHeading reports whether r opens one of the dialogs that agent CLIs are known to show.
func (a *Adapter) isHeading(r row) bool {
	text := strings.TrimLeftFunc(r.lower, func(r rune) bool { return !unicode.IsLetter(r) })
	known := hasAnyPrefix(text, "do you trust", "trust this", "do you want to proceed", "would you like to run the following", "allow execution of")
	return known && strings.HasSuffix(strings.TrimRight(text, " :>"), "?") ||
		slices.Contains(a.Dialogs, text) || text == "permission required"
}

// asks reports whether r is a question that takes the next line as its answer.
// A polite offer over an input prompt is only the end of an agent's turn.
func asks(r row, below []row) bool {
	return yesNoRow.matches(r.lower) || buttonsRow.matches(r.lower) || ordersKeys(r) ||
		(secretRow.matches(r.lower) || requestRow.matches(r.lower)) && !slices.ContainsFunc(below, isPrompt)
}

// option is a row read as a menu entry.
type option struct{ pointed, numbered, choice bool }

func optionOf(r row) (option, bool) {
	text := strings.TrimLeft(r.lower, pointers)
	entry := option{pointed: text != r.lower}
	text = strings.TrimLeft(text, " ○◯")
	number := optionNumber().FindString(text)
	entry.numbered = number != ""
	entry.choice = choiceRow.matches(text[len(number):])
	return entry, entry.numbered || entry.choice && !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?")
}

// menuEndingAt finds a menu whose last option is rows[last]. A list is a menu if
// an entry is pointed at, if it offers answers, or if a choice is asked for.
func menuEndingAt(rows []row, last int) (first int, pointed, ok bool) {
	if _, isOption := optionOf(rows[last]); !isOption {
		return 0, false, false
	}
	var options, choices, pointedAt int
	first = last
	// Up to two rows between options describe them, or are their wrapped ends.
	for i := last; i >= 0 && first-i <= 3; i-- {
		if entry, isOption := optionOf(rows[i]); isOption {
			first = i
			options++
			if entry.choice {
				choices++
			}
			if entry.pointed {
				pointedAt++
			}
		}
	}
	asked := slices.ContainsFunc(rows[last+1:], func(r row) bool { return chooserRow.matches(r.lower) })
	heading := rows[headingAbove(rows, first)].lower
	offered := choices >= 2 && containsAny(heading, "?", "trust", "permission", "approv")
	return first, pointedAt == 1, options >= 2 && (pointedAt == 1 || offered || asked)
}

// headingAbove returns the nearest question above rows[first], or else a little context.
func headingAbove(rows []row, first int) int {
	for i := first - 1; i >= max(0, first-headingRowsMax); i-- {
		if strings.Contains(rows[i].text, "?") {
			return i
		}
	}
	return max(0, first-3)
}

// frameTop returns the first row of the frame that rows[inside] stands in, since what
// a question is about, such as a command, often comes before it. With no frame in
// reach, it returns inside.
func frameTop(view View, rows []row, inside int) int {
	for i := inside; i >= max(0, len(rows)-questionRowsMax); i-- {
		// A person's message starts at the edge, and a rule above it is an earlier turn's.
		if i < inside && rows[i].indent == 0 && hasAnyPrefix(rows[i].text, ">", "›", "❯") {
			break
		}
		if ruleAbove(view, rows, i) {
			return i
		}
	}
	return inside
}

// ruleAbove reports whether a line is drawn across the screen between rows[i] and the row before.
func ruleAbove(view View, rows []row, i int) bool {
	from := 0
	if i > 0 {
		from = rows[i-1].y + 1
	}
	return slices.ContainsFunc(view.Lines[from:rows[i].y], isRule)
}

func isRule(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, " ╭┌"), strings.Repeat("─", ruleColumnsMin))
}

// isFooter reports whether the rows below end are still part of its dialog.
// Under an unmistakable dialog, a full-screen program may draw anything but its
// input box; a program that scrolls has moved on once it prints other words.
func isFooter(view View, end row, below []row, unmistakable bool) bool {
	drawn := view.CursorHidden || view.CursorRow <= end.y
	for i, r := range below {
		switch {
		case isPrompt(r):
			// A bare prompt at the very end reads the answer; one with a status line under it is an input box.
			if i < len(below)-1 || strings.Trim(r.text, ">›❯") != "" {
				return false
			}
		case hintRow.matches(r.lower) || chooserRow.matches(r.lower):
		case unmistakable && (drawn || r.indent > end.indent):
		default:
			return false
		}
	}
	return true
}

func isPrompt(r row) bool {
	_, isOption := optionOf(r)
	return !isOption && (hasAnyPrefix(r.text, ">", "›", "❯") || containsAny(r.lower, "type your message", "ask anything"))
}

const (
	// An order starts a clause. Within one, or behind a quotation mark, it is prose.
	clauseStart = `(^[^\pL"'“‘` + "`" + `]*|[.:!?;,)\]–—-] +|[(\[]|\b(and|or|then) )(please |now |just )?`
	goOn        = `(continue|confirm|proceed|accept|agree|approve|allow|apply|delete|remove|overwrite|destroy|go on|go ahead)\b`
	keyName     = `(the )?\W?(enter|return|ret|any (other )?key|a key|space( ?bar)?|y|[↵⏎])\W?( key)?`
)

// The ways in which scripts and their tools stop for a person, other than menus and
// yes-or-no questions. Each matches a row in lower case.
var (
	keyOrder = newPattern(clauseStart + `(press|hit|tap|strike|push) ` + keyName + `( (to|when|once|if|or|for|and)\b|\W*$)` +
		`|` + clauseStart + `\W?(enter|return|any key)\W? to ` + goOn + `|按.{0,4}(回车|任意键|enter)`)
	wordOrder = newPattern(clauseStart + `(type|enter|write|answer|reply)( in| with)? (\W?(yes|y)\W?( (to|if|or)\b|\W*$)|.{1,60} to ` + goOn + `)` +
		`|` + clauseStart + `to ` + goOn + `.{0,40}\b(type|enter)\b`)
	composingRow   = newPattern(`\b(to|for) (send|submit|(a )?new ?line)\b|\b(type|enter|describe|paste|write) (in )?(your|a|an|the next) (task|prompt|message|instruction|request|command|question|goal)`)
	pagerRow       = newPattern(`^\W*-- ?more ?(\(\d+%\) ?)?--|(^|\s)\(end\)( - next: .*)?$|^lines \d+-\d+(/\d+)?( \d+%)?$|\(press h for help or q to quit\)$`)
	presetRow      = newPattern(`\pL.* (\[[^\[\]]*\]|\(defaults?\b[^()]*\)) ?[:?]$|\pL[:?] (\[[^\[\]#=%]+\]|\([^()%]+\))$|\[default\b[^\[\]]*\]\W*$|^\? \pL.* .*[:?›»)]$`)
	closedQuestion = newPattern(`(^\W*|[.:!,] )(delete|remove|replace|discard|drop|erase|reset|install|update|upgrade|deploy|publish|push|merge|commit|save|create|retry|keep|use` +
		`|shall|should|may|can i|do you|is|are|does|really|sure|ok|okay|ready to)\b[^.]*\?$|(是否|确认|确定|继续).*[?？:：]$`)
	fieldRow     = newPattern(`^\W*(\w+ )?(user ?name|login|e-?mail|token|pin|otp|passcode|choice|selection|confirm|confirmation) ?:$|^#\?$`)
	openQuestion = newPattern(`\b(anything|something) else\b|\b(what|how)\b|\bi help\b|^in \[\d+\]:$`)
)

// ordersKeys reports whether r tells a person what to press or type for the program
// to go on. An order to type a task, or one in an input box, is no such stop.
func ordersKeys(r row) bool {
	return (keyOrder.matches(r.lower) || wordOrder.matches(r.lower)) && !composingRow.matches(r.lower) && !isPrompt(r)
}

// stopsAt reports whether the cursor rests behind a pager's prompt, a default that
// Enter would take, a question that takes yes or no, or the name of a field.
func stopsAt(view View, r row) bool {
	switch {
	case r.y != view.CursorRow || isPrompt(r):
		return false
	case pagerRow.matches(r.lower), r.text == ":" && r.y > 0 && r.y == len(view.Lines)-1:
		return true
	case view.CursorHidden || openQuestion.matches(r.lower) || composingRow.matches(r.lower):
		return false
	default:
		return presetRow.matches(r.lower) || closedQuestion.matches(r.lower) || fieldRow.matches(r.lower)
	}
}

// pattern is a regular expression that is compiled on first use, so that no other command pays for it.
type pattern func() *regexp.Regexp

func newPattern(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (p pattern) matches(text string) bool { return p().MatchString(text) }
