package account

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas/lists"
)

// GitHub finds mentions, issue numbers and links after it has read escapes and
// entities, but never in code. So whatever could mean anything is set as code.

// wordPattern finds words, and keeps a writer's own `code span` in one piece.
var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:`[^`]+`|[^ ])+") })

// inline makes text safe within a line of Markdown.
func inline(text string) string {
	return wordPattern().ReplaceAllStringFunc(oneLine(text), func(word string) string {
		rest := strings.TrimLeft(word, `("'`)
		core := strings.TrimRight(rest, `)"'.,;:!?`)
		if !active(core) && !strings.HasPrefix(core, ":") {
			return word
		}
		before, after := word[:len(word)-len(rest)], rest[len(core):]
		if n := len(core); n > 2 && core[0] == '`' && strings.IndexByte(core[1:], '`') == n-2 {
			core = core[1 : n-1]
		}
		return before + code(core) + after
	})
}

// active reports whether Markdown or GitHub might make something of a word.
func active(word string) bool {
	word = strings.ToLower(word)
	return strings.ContainsAny(word, "\\`*_~[]<>&|#@$") || strings.Contains(word, "://") || strings.Contains(word, "www.") ||
		strings.Contains(word, "gh-") && strings.ContainsAny(word, "0123456789")
}

// code sets text as a code span that nothing in it can end.
func code(text string) string {
	text = oneLine(text)
	if text == "" {
		return ""
	}
	ticks := fenceFor(text, "`")
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// fenced sets text as a code block that nothing in it can end.
func fenced(text string) string {
	fence := fenceFor(text, "```")
	return fence + "text\n" + text + "\n" + fence
}

func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

// quoted sets text as a quotation, line for line. Its lists stay lists.
func quoted(text string) string {
	lines := lists.Map(strings.Split(text, "\n"), func(line string) string {
		// A line of dashes or equals signs would make a heading of the one above it.
		safe := wording.Either(strings.ContainsFunc(line, unicode.IsLetter), inline, code)
		return strings.TrimSpace("> " + safe(line))
	})
	return strings.Join(lines, "\n")
}

// tableRow joins cells of Markdown. Parsers disagree on a backslash before an escaped bar, so the two are parted.
func tableRow(cells []string) string {
	escape := strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace
	return "| " + strings.Join(lists.Map(cells, escape), " | ") + " |"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// clip cuts text to runesMax, and marks the cut.
func clip(text string, runesMax int) string {
	if runes := []rune(text); len(runes) > runesMax {
		return strings.TrimSpace(string(runes[:runesMax])) + "…"
	}
	return text
}
