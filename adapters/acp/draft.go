package acp

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const promptSign = "> "

// draft is the prompt being written. It is edited at its end.
type draft struct{ text []byte }

// edit takes a key, and reports whether there was room for it.
func (d *draft) edit(k key) bool {
	switch k.kind {
	case keyText, keyPaste:
		if len(d.text)+len(k.text) > promptBytesMax {
			return false
		}
		d.text = append(d.text, k.text...)
	case keyPasteTooLong:
		return false
	case keyBackspace:
		_, size := utf8.DecodeLastRune(d.text)
		d.text = d.text[:len(d.text)-size]
	case keyEraseWord:
		words := strings.TrimRightFunc(string(d.text), unicode.IsSpace)
		d.text = d.text[:len(strings.TrimRightFunc(words, func(r rune) bool { return !unicode.IsSpace(r) }))]
	case keyEraseLine:
		d.text = nil
	}
	return true
}

func (d *draft) empty() bool { return len(d.text) == 0 }

func (d *draft) take() string {
	text := string(d.text)
	d.text = nil
	return text
}

// row shows the draft in one row: as many of its last words as fit, after a count of the rest.
func (d *draft) row(columns int) string {
	const columnsMin = 40
	columns = max(columns, columnsMin)
	from := max(0, len(d.text)-utf8.UTFMax*columns)
	for ; from < len(d.text); from++ {
		if from > 0 && d.text[from-1] > ' ' {
			continue
		}
		row := rowOf(from, string(d.text[from:]))
		if ansi.StringWidth(row) < columns {
			return row
		}
	}
	return rowOf(from, "")
}

func rowOf(hiddenBytes int, shown string) string {
	shown = safe(strings.NewReplacer("\n", "↵", "\t", " ").Replace(shown))
	if hiddenBytes == 0 {
		return promptSign + shown
	}
	return fmt.Sprintf("%s[%d bytes] %s", promptSign, hiddenBytes, shown)
}
