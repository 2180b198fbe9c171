package redact

import (
	"bytes"
	"slices"
	"strings"
)

// Credential is a vendor's token or a private key in a text.
type Credential struct {
	// At is where it begins.
	At   int
	Kind string
	// Lines are its text, which is one line unless it is a private key.
	Lines []string
}

// Credentials finds those that are known by their shape alone, other than placeholders.
// A name before a value plays no part, as source code is full of those.
func Credentials(text []byte) (found []Credential) {
	s := scan{text: text, ended: true}
	for i := triggers.next(text, 0); i < len(text); i = triggers.next(text, i+1) {
		at, kind := i, ""
		s.spans = s.spans[:0]
		switch {
		case text[i] == '-':
			i, kind = s.privateKey(i), "private key"
		case bytes.HasPrefix(text[i:], []byte("://")):
			s.webhook(i)
			kind = "webhook address"
		case startsWord(text, i):
			kind = kindOf(text[i:])
			if kind != "" {
				i = s.token(i)
			}
		}
		for _, secret := range s.spans {
			lines := slices.DeleteFunc(strings.Fields(string(text[secret.start:secret.end])), func(line string) bool { return len(line) < keyBytesMin || IsPlaceholder(line) })
			if len(lines) > 0 {
				found = append(found, Credential{at, kind, lines})
			}
		}
	}
	return found
}

func kindOf(text []byte) string {
	for i := range tokenShapes {
		if bytes.HasPrefix(text, []byte(tokenShapes[i].prefix)) {
			return tokenShapes[i].kind
		}
	}
	return ""
}
