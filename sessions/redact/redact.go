// Package redact masks secrets in text and in streams of terminal output: tokens
// of known shapes, values assigned to secret-looking keys, passwords in URLs,
// private keys, and the secrets in an environment. A change of colour inside a
// secret does not hide it.
package redact

import (
	"bytes"
	"slices"
	"strings"
)

// Mask stands in for each secret.
const Mask = "[REDACTED]"

// secretBytesMin spares short values, which would mask ordinary words.
const secretBytesMin = 8

// Redactor finds secrets. It is safe for concurrent use.
type Redactor struct {
	values   [][]byte
	triggers triggers
}

// New returns a Redactor that also masks the values of env's secret-looking variables.
func New(env []string) *Redactor {
	r := &Redactor{}
	r.triggers.fill()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !secretVariable(strings.ToUpper(name)) || isPath([]byte(value)) {
			continue
		}
		// A terminal changes line ends, so each line is a secret of its own.
		var plain unstyled
		plain.load([]byte(value))
		for line := range strings.Lines(string(plain.text)) {
			if line = strings.TrimSpace(line); len(line) >= secretBytesMin && !strings.HasPrefix(line, "-----") {
				r.values = append(r.values, []byte(line))
			}
		}
	}
	return r
}

func secretVariable(name string) bool {
	words := strings.Split(name, "_")
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "URL", "ID", "NAME", "TYPE", "HELPER", "BACKEND", "STORE", "PROVIDER":
		return false
	}
	return !strings.HasPrefix(name, "GIT_CONFIG_KEY_") && slices.ContainsFunc(words, func(word string) bool {
		return word == "KEY" || word == "PASS" || word == "PAT" || secretKey([]byte(word))
	})
}

// String masks the secrets in s.
func (r *Redactor) String(s string) string {
	stream := Stream{redactor: r, text: []byte(s)}
	return string(stream.End(nil))
}

// span is the half-open range of a secret.
type span struct{ start, end int }

// scan is one pass over a text that may be continued.
type scan struct {
	text []byte
	// ended is true when nothing will follow text.
	ended bool
	spans []span
	// Text from undecided on may turn out to be secret. Up to sensitive it would
	// give nothing away if it did.
	undecided, sensitive int
	// open is where the earliest unfinished match was recognised.
	open int
}

func (r *Redactor) scan(plain *unstyled, ended bool) scan {
	text, gaps := plain.text, plain.gaps
	s := scan{text: text, ended: ended, undecided: len(text), sensitive: len(text), open: len(text)}
	for i := r.triggers.next(text, 0); i < len(text); i = r.triggers.next(text, i+1) {
		switch text[i] {
		case ':', '=':
			s.urlPassword(i)
			i = s.assignment(i)
		case '-':
			i = s.privateKey(i)
		default:
			for len(gaps) > 0 && gaps[0].at < i {
				gaps = gaps[1:]
			}
			// A change of colour may start a word, though it ends none.
			if len(gaps) > 0 && gaps[0].at == i || startsWord(text, i) {
				i = s.token(i)
			}
		}
	}
	for _, value := range r.values {
		s.literal(value)
	}
	slices.SortFunc(s.spans, func(a, b span) int { return a.start - b.start })
	return s
}

func (s *scan) mask(start, end int) { s.spans = append(s.spans, span{start, end}) }

// await notes a match, recognised at open, that only more text can settle.
func (s *scan) await(open, undecided, sensitive int) {
	if !s.ended {
		s.open, s.undecided, s.sensitive = min(s.open, open), min(s.undecided, undecided), min(s.sensitive, sensitive)
	}
}

// literal finds a known value, and a start of it at the end of the text.
func (s *scan) literal(value []byte) {
	const harmlessBytesMax, tellingBytesMin = 3, 12
	from := 0
	for {
		at := bytes.Index(s.text[from:], value)
		if at < 0 {
			break
		}
		s.mask(from+at, from+at+len(value))
		from += at + len(value)
	}
	end := len(s.text)
	for start := max(from, end-len(value)+1); start < end; start++ {
		if !bytes.HasPrefix(value, s.text[start:]) {
			continue
		}
		switch {
		case s.ended && end-start >= tellingBytesMin:
			s.mask(start, end)
		case end-start <= min(harmlessBytesMax, len(value)/4):
			s.await(start, start, end)
		default:
			s.await(start, start, start)
		}
		return
	}
}
