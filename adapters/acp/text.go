package acp

import (
	"fmt"
	"strings"
	"unicode"

	"coordinate-agents/adapters"
)

// safe spells out whatever a terminal, or a reader's eye, could take for more than
// text: controls, changes of direction, and the mark of our dialogs.
func safe(line string) string {
	var out strings.Builder
	for _, r := range line {
		switch {
		case r == adapters.ACPDialogMark:
			out.WriteRune('♦')
		case r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)):
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

// clip shortens text at the end of a word, because redaction cannot know a part of a secret.
func clip(text string, bytesMax int) string {
	if len(text) <= bytesMax {
		return text
	}
	return text[:strings.LastIndexAny(text[:bytesMax], " \t\n\"/,")+1] + "…"
}

func linesOf(text string) []string {
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}
