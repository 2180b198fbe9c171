// Package redact masks secrets in text and in streams of terminal output: tokens
// of known shapes, values assigned to secret-looking keys, credentials in URLs,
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

// Redactor finds secrets. It is safe for concurrent use.
type Redactor struct{ values [][]byte }

// New returns a Redactor that also masks the secrets among env's values.
func New(env []string) *Redactor {
	r := &Redactor{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		for _, secret := range SecretsOf(name, value) {
			r.values = append(r.values, []byte(secret.Text))
		}
	}
	slices.SortFunc(r.values, bytes.Compare)
	r.values = slices.CompactFunc(r.values, bytes.Equal)
	return r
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
	for i := triggers.next(text, 0); i < len(text); i = triggers.next(text, i+1) {
		switch text[i] {
		case ':', '=':
			if bytes.HasPrefix(text[i:], []byte("://")) {
				s.webhook(i)
				s.userInfo(i)
			}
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
	s.literals(r.values)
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

// literals finds the known values. Where they are many, one pass first rules out most.
func (s *scan) literals(values [][]byte) {
	const fewMax = 24
	var present *quads
	if len(values) > fewMax {
		present = quadsOf(s.text)
	}
	for _, value := range values {
		from := 0
		if present == nil || present.mayHold(value) {
			from = s.literal(value)
		}
		s.literalStart(value, from)
	}
}

// literal masks a known value, and returns where it last ended.
func (s *scan) literal(value []byte) (from int) {
	for {
		at := bytes.Index(s.text[from:], value)
		if at < 0 {
			return from
		}
		s.mask(from+at, from+at+len(value))
		from += at + len(value)
	}
}

// literalStart finds a start of a known value at the end of the text.
func (s *scan) literalStart(value []byte, from int) {
	const harmlessBytesMax, tellingBytesMin = 3, 12
	end := len(s.text)
	for start := max(from, end-len(value)+1); start < end; start++ {
		if s.text[start] != value[0] || !bytes.HasPrefix(value, s.text[start:]) {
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
