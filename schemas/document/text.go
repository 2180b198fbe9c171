// Package document reads the files that people write: plain text in the
// encodings that editors save, and JSON or YAML with the line of every value,
// so that each fault can name its place.
package document

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"coordinate-agents/schemas"
)

const byteOrderMark = "\uFEFF"

// ReadLimited reads r to its end. It refuses more than bytesMax with
// INPUT_TOO_LARGE, having read just the one further byte that proves it. what
// names the input in messages.
func ReadLimited(r io.Reader, what string, bytesMax int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(bytesMax)+1))
	if err != nil {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "cannot read %s: %v", what, err).
			WithHint("name a file that you can read")
	}
	if len(data) > bytesMax {
		return nil, schemas.TooLarge(what, bytesMax)
	}
	return data, nil
}

// Text decodes a file of prose. It drops a byte order mark and decodes UTF-16;
// everything else, line endings included, stays as it is.
func Text(data []byte) (string, error) {
	text, fault := decodeText(data)
	if fault != nil {
		err := schemas.Errorf(schemas.CodeInvalidArgument, "line %d: %s", fault.line, fault.message).
			WithHint("save the file as plain UTF-8 text")
		err.Faults = []schemas.Fault{{Line: fault.line, Message: fault.message}}
		return "", err
	}
	return text, nil
}

func decodeText(data []byte) (string, *readFault) {
	const mend = "; save the file as plain UTF-8 text"
	var text string
	if order := utf16Order(data); order != nil {
		var whole bool
		text, whole = decodeUTF16(data, order)
		if !whole {
			return "", faultAt(lastLine(text), "the UTF-16 text breaks off in the middle of a character"+mend)
		}
	} else {
		text = string(data)
	}
	text = strings.TrimPrefix(text, byteOrderMark)
	for i, char := range text {
		if char == 0 {
			return "", faultAt(lastLine(text[:i]), "a NUL byte shows that this is a binary file or in an unknown encoding"+mend)
		}
		if char == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return "", faultAt(lastLine(text[:i]), "byte 0x%02X is not UTF-8, so the file may be in an encoding such as Windows-1252"+mend, text[i])
		}
	}
	return text, nil
}

// utf16Order is nil unless data is UTF-16. Without a byte order mark, that shows
// in ASCII characters with their zero halves: the first two, or most.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return binary.BigEndian
	case len(data)%2 != 0 || bytes.IndexByte(data, 0) < 0:
		return nil
	}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		ascii := 0
		for i := 0; i < len(data); i += 2 {
			if unit := order.Uint16(data[i:]); ' ' <= unit && unit <= '~' || unit == '\t' || unit == '\n' || unit == '\r' {
				ascii++
			}
			if i == 2 && ascii == 2 || 4*ascii > len(data) {
				return order
			}
		}
	}
	return nil
}

// decodeUTF16 returns the text up to the first broken character, if any.
func decodeUTF16(data []byte, order binary.ByteOrder) (text string, whole bool) {
	out := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		char := rune(order.Uint16(data))
		if utf16.IsSurrogate(char) {
			if len(data) < 4 {
				break
			}
			char = utf16.DecodeRune(char, rune(order.Uint16(data[2:])))
			if char == utf8.RuneError {
				break
			}
			data = data[2:]
		}
		out = utf8.AppendRune(out, char)
	}
	return string(out), len(data) == 0
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func lastLine(text string) int { return 1 + strings.Count(unixLines(text), "\n") }
