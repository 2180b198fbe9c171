// Package document reads the files that people write: plain text in the
// encodings that editors save, and JSON or YAML with the line of every value,
// so that each fault can name its place.
package document

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"coordinate-agents/schemas"
)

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

// Text decodes a file of prose. It drops a byte order mark and decodes UTF-16
// that has one. Everything else, line endings included, stays as it is.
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

// AsUTF8 reads r without its byte order mark, and from UTF-16 if the mark says so.
// Other bytes pass unchecked.
func AsUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func decodeText(data []byte) (string, *readFault) {
	const advice = "; save the file as plain UTF-8 text"
	valid, err := io.ReadAll(transform.NewReader(AsUTF8(bytes.NewReader(data)), encoding.UTF8Validator))
	text := string(valid)
	if before, _, binary := strings.Cut(text, "\x00"); binary {
		return "", faultAt(lastLine(before), "a NUL byte shows that this is a binary file, or UTF-16 with no byte order mark"+advice)
	}
	if err != nil {
		return "", faultAt(lastLine(text), "a byte is not UTF-8, so the file may be in an encoding such as Windows-1252"+advice)
	}
	return text, nil
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func lastLine(text string) int { return 1 + strings.Count(unixLines(text), "\n") }
