package acp

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	// promptBytesMax bounds a paste, and a prompt made of several.
	promptBytesMax   = 1 << 20
	sequenceBytesMax = 64
)

type keyKind int

const (
	keyIgnored keyKind = iota
	keyText
	keyPaste
	keyPasteTooLong
	keyEnter
	keyBackspace
	keyEraseWord
	keyEraseLine
	keyEscape
	keyInterrupt
	keyEnd
)

type key struct {
	kind keyKind
	text string
}

// keyParser turns the terminal's bytes into keys, however they are split.
type keyParser struct {
	unread  []byte
	pasting bool
	// overflowed is true while the rest of a paste that is too long is passed over.
	overflowed bool
}

func (p *keyParser) parse(data []byte) []key {
	// A Ctrl-C by itself is the way out of a paste that never ends.
	if p.pasting && string(data) == "\x03" {
		*p = keyParser{}
	}
	p.unread = append(p.unread, data...)
	var keys []key
	for len(p.unread) > 0 {
		next, size := p.next()
		if size == 0 {
			break
		}
		p.unread = p.unread[size:]
		if next.kind != keyIgnored {
			keys = append(keys, next)
		}
	}
	return keys
}

// holdsEscape reports whether an Esc waits to be told from the start of a sequence.
func (p *keyParser) holdsEscape() bool { return !p.pasting && string(p.unread) == "\x1b" }

// pause is called when nothing has followed that Esc.
func (p *keyParser) pause() []key {
	if !p.holdsEscape() {
		return nil
	}
	p.unread = nil
	return []key{{kind: keyEscape}}
}

// next returns the first key and its size, which is zero if it is incomplete.
func (p *keyParser) next() (key, int) {
	switch first := p.unread[0]; {
	case p.pasting:
		return p.paste()
	case first == ansi.ESC:
		return p.sequence()
	case first < ' ' && first != '\t' || first == ansi.DEL:
		return key{kind: controlKeys[first]}, 1
	case !utf8.FullRune(p.unread):
		return key{}, 0
	default:
		r, size := utf8.DecodeRune(p.unread)
		return key{kind: keyText, text: string(r)}, size
	}
}

// controlKeys leaves out those that are ignored.
var controlKeys = map[byte]keyKind{
	'\r': keyEnter, '\n': keyEnter, ansi.DEL: keyBackspace, ansi.BS: keyBackspace,
	'W' - '@': keyEraseWord, 'U' - '@': keyEraseLine, 'C' - '@': keyInterrupt, 'D' - '@': keyEnd,
}

// sequence passes over all escape sequences but the start of a paste.
func (p *keyParser) sequence() (key, int) {
	const introducerBytes = 2
	switch {
	case len(p.unread) < introducerBytes:
		return key{}, 0
	case p.unread[1] < ' ':
		return key{kind: keyEscape}, 1
	case p.unread[1] != '[' && p.unread[1] != 'O':
		return key{}, introducerBytes
	}
	for i := introducerBytes; i < len(p.unread); i++ {
		if b := p.unread[i]; b < ' ' {
			return key{}, i
		} else if b >= '@' || i == sequenceBytesMax {
			p.pasting = string(p.unread[:i+1]) == ansi.BracketedPasteStart
			return key{}, i + 1
		}
	}
	return key{}, 0
}

func (p *keyParser) paste() (key, int) {
	end := bytes.Index(p.unread, []byte(ansi.BracketedPasteEnd))
	if end < 0 {
		if len(p.unread) <= promptBytesMax+len(ansi.BracketedPasteEnd) {
			return key{}, 0
		}
		p.overflowed = true
		return key{}, len(p.unread) - len(ansi.BracketedPasteEnd)
	}
	pasted := key{kind: keyPasteTooLong}
	if !p.overflowed {
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(p.unread[:end]))
		pasted = key{kind: keyPaste, text: strings.ToValidUTF8(text, "\uFFFD")}
	}
	p.pasting, p.overflowed = false, false
	return pasted, end + len(ansi.BracketedPasteEnd)
}
