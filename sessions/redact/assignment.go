package redact

import (
	"bytes"
	"slices"
)

// valueBytesPlainMax is the length beyond which a value is masked whatever it looks like.
const valueBytesPlainMax = 1024

var secretKeyEnds = []string{
	"password", "passwd", "passphrase", "secret", "token", "credential", "credentials", "authorization",
	"apikey", "api_key", "api-key", "accesskey", "access_key", "access-key", "secretkey", "secret_key", "secret-key",
	"privatekey", "private_key", "private-key", "signing_key", "encryption_key", "_pwd", "_pass",
}

func secretKey(key []byte) bool {
	return slices.ContainsFunc(secretKeyEnds, func(end string) bool {
		at := len(key) - len(end)
		return at >= 0 && key[at]|0x20 == end[0]|0x20 && bytes.EqualFold(key[at:], []byte(end))
	})
}

// assignment matches key=value and key: value at the sign, and returns the last index that it used.
func (s *scan) assignment(sign int) int {
	key := keyBefore(s.text, sign)
	if !secretKey(key) && !secretParameter(s.text, sign, key) {
		return sign
	}
	start := s.valueStart(key, sign)
	if start >= len(s.text) {
		s.await(sign, len(s.text), len(s.text))
		return sign
	}
	if isOneOf(s.text[start], "=:>") {
		return sign // A comparison, a declaration or a path in some language.
	}
	start, end, quoted := valueAt(s.text, start)
	if end == len(s.text) && !s.ended {
		s.await(sign, start, start)
		return end
	}
	tight := s.text[sign] == '=' && start == sign+1
	if end == start || !secretValue(key, s.text[start:end], s.text[end:], quoted || tight) {
		return sign
	}
	s.mask(start, end)
	return end - 1
}

// keyBefore returns the name before a sign, looking past quotes, spaces and colours.
func keyBefore(text []byte, sign int) []byte {
	const gapStepsMax, keyBytesMax = 8, 64
	end := sign
	for step := 0; step < gapStepsMax && end > 0; step++ {
		if isOneOf(text[end-1], "\"' \\") {
			end--
		} else if style := styleEndingAt(text, end); style >= 0 {
			end = style
		} else {
			break
		}
	}
	start := end
	for start > 0 && end-start < keyBytesMax && (isAlphanumeric(text[start-1]) || isOneOf(text[start-1], "_-")) {
		start--
	}
	return text[start:end]
}

// valueStart passes over spaces, colours and the scheme of an Authorization header.
func (s *scan) valueStart(key []byte, sign int) int {
	const gapBytesMax = 128
	i := sign + 1
	for i < len(s.text) && i-sign < gapBytesMax {
		word := runEnd(s.text, i, "")
		switch {
		case isOneOf(s.text[i], " \t") && (s.text[sign] == ':' || s.text[sign-1] == ' '):
			i++
		case s.text[i] == escape:
			i = skipStyle(s.text, i)
		case word < len(s.text) && s.text[word] == ' ' && isAnyWord(key, "authorization") && isAnyWord(s.text[i:word], "basic", "bearer", "token"):
			i = word
		default:
			return i
		}
	}
	return i
}

// valueAt finds the value that begins at start, inside its quotes if it has any.
func valueAt(text []byte, start int) (first, end int, quoted bool) {
	escapedQuotes := bytes.HasPrefix(text[start:], []byte(`\"`))
	if escapedQuotes {
		start++
	}
	quote := text[start]
	if !isOneOf(quote, `"'`) {
		for end = start; end < len(text) && text[end] > ' ' && !isOneOf(text[end], "\"'`"); {
			end++
		}
		return start, end, false
	}
	for end = start + 1; end < len(text) && text[end] != quote && !isOneOf(text[end], "\r\n"); end++ {
		if text[end] == '\\' && end+1 < len(text) && isOneOf(text[end+1], `"\`) {
			if escapedQuotes && text[end+1] == quote {
				break
			}
			end++
		}
	}
	return start + 1, end, true
}

// secretValue tells a credential from prose, code and paths that follow a secret-looking key.
func secretValue(key, value, rest []byte, definite bool) bool {
	if len(value) > valueBytesPlainMax {
		return true
	}
	bare := bytes.TrimRight(value, ".,;:)}!?")
	reference := value[0] == '$' && len(value) > 1 && (isOneOf(value[1], "{(") || all(value[1:], isVariableByte))
	if len(bare) == 0 || reference || isPath(value) || string(bare) == Mask ||
		isAnyWord(bare, "true", "false", "null", "nil", "none", "string", "required", "missing", "invalid", "expired", "undefined") {
		return false
	}
	if definite {
		return true
	}
	if len(bare) < 6 || isOneOf(value[0], "[<{") || bytes.ContainsRune(bare, '(') {
		return false
	}
	if !all(bare, func(b byte) bool { return isLetter(b) || isOneOf(b, "._-") }) || len(bare) >= 20 {
		return true
	}
	// A plain word is a value only where it is all that the line has left.
	alone := len(bare) == len(value) && (len(rest) == 0 || isOneOf(rest[0], "\r\n"))
	return alone && !isAnyWord(key, "token")
}

// isPath reports whether value reads as a file's path and not as base64 that starts with a slash.
func isPath(value []byte) bool {
	if bytes.HasPrefix(value, []byte("~/")) || bytes.HasPrefix(value, []byte("./")) {
		return true
	}
	if len(value) < 2 || value[0] != '/' {
		return false
	}
	top, _, nested := bytes.Cut(value[1:], []byte("/"))
	return nested && len(top) >= 3 && all(top[1:], func(b byte) bool { return b >= 'a' && b <= 'z' })
}
