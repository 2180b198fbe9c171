package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// isControl reports whether a terminal, or a reader's eye, could take r for more
// than a character: a control, a line break or a change of direction.
func isControl(r rune) bool {
	return unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

// safe spells out each control character, except those in keep, and each byte that is no UTF-8.
func safe(s, keep string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case isControl(r) && !strings.ContainsRune(keep, r):
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// flat makes one line of prose.
func flat[S ~string](s S) string {
	return strings.Join(strings.FieldsFunc(string(s), func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' || r == '\r' }), " ")
}

// excerpt is the start of some prose, for where it only has to be recognized.
func excerpt[S ~string](s S) string {
	const columnsMax = 200
	return ansi.Truncate(safe(flat(s), ""), columnsMax, "…")
}

// wrap breaks safe text at spaces. A long word stays whole, as it may be an ID.
func wrap(s string, width int) []string {
	if width <= 0 || ansi.StringWidth(s) <= width {
		return []string{s}
	}
	var lines []string
	start, end, used := 0, 0, 0
	for end <= len(s) {
		word := firstWord(s[end:])
		columns := ansi.StringWidth(word)
		if used > 0 && used+columns > width {
			lines = append(lines, s[start:end-1])
			start, used = end, 0
		}
		end += len(word) + 1
		used += columns + 1
	}
	return append(lines, s[start:])
}

// firstWord takes a short quotation for one word, as it may be a command.
func firstWord(s string) string {
	const quotationBytesMax = 100
	quoted := 0
	if s != "" && (s[0] == '"' || s[0] == '`') {
		quoted = strings.IndexByte(s[1:min(len(s), quotationBytesMax)], s[0]) + 1
	}
	rest, _, _ := strings.Cut(s[quoted:], " ")
	return s[:quoted+len(rest)]
}

func list[S ~string](words []S) string {
	const namedMax = 20
	return wording.All(words[:min(len(words), namedMax)]) + when(len(words) > namedMax, fmt.Sprintf(" and %d more", len(words)-namedMax))
}

// Short names for the phrases that nearly every line of a page is made with.
func when(condition bool, text string) string               { return wording.When(condition, text) }
func after[S ~string](prefix string, value S) string        { return wording.After(prefix, value) }
func join(separator string, parts ...string) string         { return wording.Join(separator, parts...) }
func count[N int | int64 | uint64](n N, noun string) string { return wording.Count(n, noun) }
func either[T any](condition bool, yes, no T) T             { return wording.Either(condition, yes, no) }

// widest is the width of a column that fits each of items.
func widest[T any](items []T, width func(T) int) int {
	return slices.Max(append(lists.Map(items, width), 0))
}

// optional gives a number, or nothing for nil.
func optional(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

func duration(d time.Duration) string {
	seconds := int(max(d, 0) / time.Second)
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// elapsed is how long work has run, or ran.
func (p *page) elapsed(state schemas.SubtaskState, started, finished schemas.Time) string {
	switch {
	case started == "":
		return ""
	case state == schemas.SubtaskRunning:
		return duration(p.now.Sub(started.Std()))
	case finished < started || state == schemas.SubtaskReady || state == schemas.SubtaskWaiting || state == schemas.SubtaskBlocked:
		return ""
	}
	return fineDuration(finished.Std().Sub(started.Std()))
}

// fineDuration gives tenths of a second while they matter.
func fineDuration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return duration(d)
}

func (p *page) ago(t schemas.Time) string {
	switch d := p.now.Sub(t.Std()); {
	case t == "":
		return ""
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/(24*time.Hour))
	}
}

// clock gives t in the reader's time zone.
func (p *page) clock(t schemas.Time, layout string) string {
	return when(t != "", t.Std().In(p.now.Location()).Format(layout))
}

func (p *page) moment(t schemas.Time) string {
	return when(t != "", p.clock(t, time.DateTime+" MST")+" ("+p.ago(t)+")")
}
