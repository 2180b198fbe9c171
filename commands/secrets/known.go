package secrets

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"

	"coordinate-agents/sessions/redact"
)

// Known recognizes secrets by their digests. It holds no value, so it can be stored
// for a later daemon, which has not got the environment that the work began in.
type Known []Digest

// Digest stands for one secret.
type Digest struct {
	// Source words where the secret is from.
	Source string `json:"source"`
	Bytes  int    `json:"bytes"`
	// Hint is hintBits of a hash of its start, by which most places in a text are ruled out.
	Hint uint16 `json:"hint"`
	Salt string `json:"salt"`
	Sum  []byte `json:"sum"`
}

const hintBits = 12

func hintOf(text []byte) uint16 { return redact.Quad(text) >> (16 - hintBits) }

func (d Digest) matches(text []byte) bool { return bytes.Equal(sumOf(d.Salt, text), d.Sum) }

func sumOf(salt string, text []byte) []byte {
	sum := sha256.Sum256(append([]byte(salt), text...))
	return sum[:]
}

// With returns k, and those secrets of variables that no source code has by chance.
func (k Known) With(variables []Variable) Known {
	k = slices.Clip(k)
	for _, v := range variables {
		for _, secret := range redact.SecretsOf(v.Name, v.Value) {
			text, salt := []byte(secret.Text), rand.Text()
			known := func(d Digest) bool { return d.Bytes == len(text) && d.Hint == hintOf(text) && d.matches(text) }
			if secret.Certain && !slices.ContainsFunc(k, known) {
				k = append(k, Digest{v.source(), len(text), hintOf(text), salt, sumOf(salt, text)})
			}
		}
	}
	return k
}

func (v Variable) source() string {
	return cmp.Or(v.Name, "a secret") + " from " + cmp.Or(v.File, "the environment")
}

// Match is a secret in a text.
type Match struct {
	At            int
	Value, Source string
}

// Finder looks for known secrets.
type Finder [1 << hintBits][]Digest

// Finder prepares to look through many texts.
func (k Known) Finder() *Finder {
	var f Finder
	for _, d := range k {
		if int(d.Hint) < len(f) && d.Bytes > 0 {
			f[d.Hint] = append(f[d.Hint], d)
		}
	}
	return &f
}

// Find lists the secrets in text, in order.
func (f *Finder) Find(text []byte) (matches []Match) {
	for at := 0; at+4 <= len(text); at++ {
		for _, d := range f[hintOf(text[at:])] {
			if end := at + d.Bytes; end <= len(text) && d.matches(text[at:end]) && !insideWord(text, at, end) {
				matches = append(matches, Match{at, string(text[at:end]), d.Source})
			}
		}
	}
	return matches
}

// insideWord reports whether a short secret is merely a part of a longer word or number.
func insideWord(text []byte, start, end int) bool {
	const shortBytesMax = 11
	alike := func(a, b byte) bool {
		return min(a, b) >= '0' && max(a, b) <= '9' || min(a, b) >= 'a' && max(a, b) <= 'z'
	}
	return end-start <= shortBytesMax && (start > 0 && alike(text[start-1], text[start]) || end < len(text) && alike(text[end-1], text[end]))
}

// Masked is text without any known secret.
func (f *Finder) Masked(text string) string {
	var masked strings.Builder
	from := 0
	for _, m := range f.Find([]byte(text)) {
		if m.At >= from {
			masked.WriteString(text[from:m.At] + redact.Mask)
		}
		from = max(from, m.At+len(m.Value))
	}
	return masked.String() + text[from:]
}
