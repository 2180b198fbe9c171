package adapters

import (
	"cmp"
	"slices"
	"strings"
)

// geminiComposerRowsMax covers queued messages, the status lines, the input box and the footer.
const geminiComposerRowsMax = 14

// These match lines of the screen, without their indentation.
var (
	geminiWorkingRow     = newPattern(`^[\x{2800}-\x{28ff}] .*(\(esc to cancel, \d|Resuming session)|^Queued \(press . to edit\):$`)
	geminiSilentShellRow = newPattern(`^! Shell awaiting input \(`)
	geminiShellModeRow   = newPattern(`^! +Type your shell command`)
	geminiEmptyBoxRow    = newPattern(`^([>*] +)?(Type your message|Press '\w+' for \w+ mode)`)
	geminiMenuRow        = newPattern(`^│ ● +\d+\. (Allow|Modify|No,)`)
)

// readGemini quotes a dialog from the top of its box, since the command or the file
// that it is about stands above its question.
func readGemini(view View) Reading {
	reading := (&Adapter{BusyText: []string{"esc to cancel"}, signals: geminiSignals}).Read(view)
	if !view.CursorHidden {
		return reading
	}
	if reading.Activity != Blocked {
		reading.Box, reading.Early = geminiBox(view), isGeminiFirstFrame(geminiLines(view))
		return reading
	}
	for y, line := range slices.Backward(view.Lines) {
		line = strings.TrimSpace(line)
		if geminiShellModeRow.matches(line) {
			return Reading{Activity: Blocked, Question: "Gemini is in shell mode, and would run any text as a command. Esc leaves it."}
		}
		if strings.HasPrefix(line, "╭") {
			return Reading{Activity: Blocked, Question: cmp.Or(quote(rowsOf(View{Lines: view.Lines[y:]}), 0), reading.Question)}
		}
	}
	return reading
}

// geminiBox finds the input box under a rule, since earlier messages look just like it.
func geminiBox(view View) Box {
	box := BoxUnseen
	for _, line := range slices.Backward(view.Lines) {
		line = strings.TrimSpace(line)
		switch {
		case box == BoxUnseen && geminiEmptyBoxRow.matches(line):
			return BoxEmpty
		case hasAnyPrefix(line, "> ", "* "):
			box = BoxHolding
		case box == BoxHolding && strings.HasPrefix(line, "───"):
			return box
		case hasAnyPrefix(line, "╰", "✦"):
			return BoxUnseen
		}
	}
	return BoxUnseen
}

// geminiSignals reads the title, where the user has not turned it off, and the foot
// of the screen. The title says Ready before Gemini can take input, and behind most
// of its dialogs.
func geminiSignals(view View) Activity {
	lines := geminiLines(view)
	foot := lines[max(0, len(lines)-geminiComposerRowsMax):]
	shows := func(p pattern) bool { return slices.ContainsFunc(foot, p.matches) }
	switch {
	case shows(geminiSilentShellRow):
		// Gemini asks for action on any command that prints and then falls silent, as
		// tests do. It ends one that stays silent by itself.
		return Busy
	case strings.HasPrefix(view.Title, "✋"):
		return Blocked
	case view.CursorHidden && len(foot) > 0 && strings.HasPrefix(foot[len(foot)-1], "╰"):
		// A dialog is a box in the place of the input box.
		return Blocked
	case shows(geminiShellModeRow):
		// Text typed here would run as a command.
		return Blocked
	case hasAnyPrefix(view.Title, "✦", "⏲"):
		return Busy
	case !strings.HasPrefix(view.Title, "◇") && view.CursorHidden && slices.ContainsFunc(lines, geminiMenuRow.matches):
		return Blocked
	case shows(geminiWorkingRow):
		return Busy
	case !view.CursorHidden && !shows(geminiEmptyBoxRow):
		// Gemini is starting, or restarting, and has not drawn its interface.
		return Busy
	case strings.HasPrefix(view.Title, "◇") && shows(geminiEmptyBoxRow) && endsInGeminiReply(lines):
		return Idle
	default:
		return Unknown
	}
}

// endsInGeminiReply reports whether the last entry above the input box is the model's
// own words. After a prompt or a tool, Ready may be only a pause within the turn.
func endsInGeminiReply(lines []string) bool {
	for _, line := range slices.Backward(lines) {
		if hasAnyPrefix(line, "✦", "╰", "✓", "> ") && !geminiEmptyBoxRow.matches(line) {
			return strings.HasPrefix(line, "✦")
		}
	}
	return false
}

// isGeminiFirstFrame reports whether the input box has nothing above it but warnings.
// The header and the history come only once Gemini has initialized. A prompt given
// before is held back, and then wiped out by a history that is resumed.
func isGeminiFirstFrame(lines []string) bool {
	status := slices.Index(lines, "? for shortcuts")
	if status < 0 || status > geminiComposerRowsMax || status > 0 && !strings.HasPrefix(lines[0], "⚠") {
		return false
	}
	return !slices.ContainsFunc(lines[:status], func(line string) bool {
		return strings.Contains(line, "Gemini CLI v") || hasAnyPrefix(line, "✦", "╰", "✓", "> ", "ℹ")
	})
}

// geminiLines gives the lines that are more than a rule, without their indentation.
func geminiLines(view View) (lines []string) {
	for _, line := range view.Lines {
		line = strings.TrimSpace(line)
		if strings.Trim(line, "─▄▀") != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
