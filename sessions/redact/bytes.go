package redact

import (
	"bytes"
	"slices"
	"strings"
)

const (
	escape = 0x1b
	// styleBytesMax bounds the control sequences that matching looks past.
	styleBytesMax = 48
)

func isDigit(b byte) bool        { return b >= '0' && b <= '9' }
func isLetter(b byte) bool       { return b|0x20 >= 'a' && b|0x20 <= 'z' }
func isAlphanumeric(b byte) bool { return isLetter(b) || isDigit(b) }
func isVariableByte(b byte) bool { return b >= 'A' && b <= 'Z' || b == '_' }

func isOneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

func all(text []byte, is func(byte) bool) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return !is(b) })
}

func isAnyWord(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.EqualFold(text, []byte(word)) })
}

// looksRandom tells generated text from names made of words.
func looksRandom(text []byte) bool {
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '-' || r == '_' }) {
		if len(word) >= 20 || len(word) >= 8 && !all(word, func(b byte) bool { return b >= 'a' && b <= 'z' }) {
			return true
		}
	}
	return false
}

// runEnd returns the end of the run of letters, digits and extra bytes at start.
func runEnd(text []byte, start int, extra string) int {
	for start < len(text) && (isAlphanumeric(text[start]) || isOneOf(text[start], extra)) {
		start++
	}
	return start
}

// startsWord also sees a word start after a control sequence, and after \n or \t in quoted text.
func startsWord(text []byte, at int) bool {
	return at == 0 || !isAlphanumeric(text[at-1]) || at >= 2 && (text[at-2] == '\\' ||
		(text[at-2] <= ';' || text[at-2] == '[') && styleEndingAt(text, at) >= 0)
}

// styleEndingAt returns where the control sequence that ends at end begins, or -1.
func styleEndingAt(text []byte, end int) int {
	if !isLetter(text[end-1]) {
		return -1
	}
	for i := end - 2; i > 0 && end-i < styleBytesMax; i-- {
		if isOneOf(text[i], "[(") && text[i-1] == escape {
			return i - 1
		}
		if !isDigit(text[i]) && !isOneOf(text[i], ";:?") {
			break
		}
	}
	return -1
}

// skipStyle returns the end of the control sequence at start.
func skipStyle(text []byte, start int) int {
	i := start + 1
	for i < len(text) && i-start < styleBytesMax && !isLetter(text[i]) {
		i++
	}
	return min(i+1, len(text))
}
