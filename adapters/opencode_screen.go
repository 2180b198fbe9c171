package adapters

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// OpenCode reports no state, but its screen has a fixed order: the conversation,
// then a panel with a bar down its left side, then a status line. The panel is the
// input box, or a question in its place. Only the panel and what is under it are
// believed, since the conversation may hold any words.

const (
	openCodeBar = "┃"
	// openCodeMargin is left of the panel in a conversation. The start screen centres it.
	openCodeMargin = 2
)

// openCodeWindowTitle matches the top row of a window that is laid over the screen.
var openCodeWindowTitle = newPattern(`\S+( \S+)* {3,}esc( {3}|$)`)

// openCodeScreen is a view cut at its panel.
type openCodeScreen struct {
	above, panel []row
	// top and bottom are the panel's first and last lines, and margin is its bar's column.
	top, bottom, margin int
	status              string
}

func readOpenCode(view View) Reading {
	screen, found := cutOpenCode(view)
	if question := openCodeWindow(view, screen); question != "" {
		return Reading{Activity: Blocked, Question: question}
	}
	switch {
	case !found && (len(screen.above) == 0 || isOpenCodeStarting(screen.above[0].lower)):
		// What is typed before the first paint is lost.
		return Reading{Activity: Busy}
	case !found:
		return generic().Read(view)
	case screen.asks(view):
		return Reading{Activity: Blocked, Question: quote(screen.panel, 0)}
	case containsAny(screen.status, "■", "⬝", "[⋯]", "esc interrupt", "esc again to interrupt") || isOpenCodeStarting(screen.status):
		return Reading{Activity: Busy}
	case screen.margin > openCodeMargin && screen.holdsText():
		// A first prompt stays on the start screen until its conversation exists.
		return Reading{Activity: Busy}
	case len(screen.above) > 0 && strings.HasPrefix(screen.above[len(screen.above)-1].text, "▣"):
		// That mark closes an answer. Without it, a turn may be about to start.
		return Reading{Activity: Idle}
	default:
		return Reading{}
	}
}

func isOpenCodeStarting(lower string) bool {
	return containsAny(lower, "loading plugins…", "finishing startup…")
}

// cutOpenCode finds the lowest run of lines that start with the bar. Without one, all is above.
func cutOpenCode(view View) (screen openCodeScreen, found bool) {
	barred := func(y int) bool { return strings.HasPrefix(strings.TrimLeft(view.Lines[y], " "), openCodeBar) }
	screen.bottom = len(view.Lines) - 1
	for screen.bottom >= 0 && !barred(screen.bottom) {
		screen.bottom--
	}
	if screen.bottom < 0 {
		screen.above = rowsOf(view)
		return screen, false
	}
	screen.top, screen.margin = screen.bottom, strings.Index(view.Lines[screen.bottom], openCodeBar)
	for screen.top > 0 && barred(screen.top-1) {
		screen.top--
	}
	for _, r := range rowsOf(view) {
		switch {
		case r.y < screen.top:
			screen.above = append(screen.above, r)
		case r.y <= screen.bottom:
			screen.panel = append(screen.panel, r)
		default:
			screen.status += r.lower + "\n"
		}
	}
	return screen, true
}

// asks knows a question by what the input box has and it lacks: the cursor, and a
// status line under it. The keys that it offers tell too, but a narrow screen cuts them off.
func (s openCodeScreen) asks(view View) bool {
	const hintRowsMax = 3
	if s.status == "" && !s.hasCursor(view) {
		return len(s.panel) > 0
	}
	return !strings.Contains(s.status, " commands") && slices.ContainsFunc(s.panel[max(0, len(s.panel)-hintRowsMax):], func(r row) bool {
		return containsAny(r.lower, "allow once", "enter confirm", "enter submit", "esc dismiss")
	})
}

func (s openCodeScreen) hasCursor(view View) bool {
	return !view.CursorHidden && view.CursorRow >= s.top && view.CursorRow <= s.bottom
}

// holdsText reports whether the input box has more than its placeholder and the model's name.
func (s openCodeScreen) holdsText() bool {
	return len(s.panel) > 1 && !hasAnyPrefix(s.panel[0].lower, "ask anything…", "run a command…")
}

// openCodeWindow gives the text of a window, such as the one that asks for a
// provider. A window takes the cursor from the input box.
func openCodeWindow(view View, screen openCodeScreen) string {
	const rowsMax = 10
	if screen.hasCursor(view) {
		return ""
	}
	for y, line := range view.Lines {
		at := openCodeWindowTitle().FindStringIndex(line)
		if at == nil {
			continue
		}
		from, to := utf8.RuneCountInString(line[:at[0]]), utf8.RuneCountInString(line[:at[1]])
		var window View
		for _, line := range view.Lines[y:] {
			runes := []rune(line)
			window.Lines = append(window.Lines, string(runes[min(from, len(runes)):min(to, len(runes))]))
		}
		rows := rowsOf(window)
		return quote(rows[:min(len(rows), rowsMax)], 0)
	}
	return ""
}
