package redact

const (
	// contextBytes of released text are kept, to recognise a match that began there.
	contextBytes = 256
	// styledContextBytesMax bounds that context together with the styles in it.
	styledContextBytesMax = 4 << 10
	// heldBytesMax bounds the text that one unfinished match can hold back.
	heldBytesMax = 64 << 10
)

// Stream masks secrets in text that arrives in pieces. It holds back only an
// end that may be part of a secret. It is not safe for concurrent use.
type Stream struct {
	redactor *Redactor
	text     []byte
	plain    unstyled
	// released counts the bytes of text that are already given out or masked.
	released int
	// masking is true when the last thing given out was a mask.
	masking bool
}

// Stream starts a stream.
func (r *Redactor) Stream() *Stream { return &Stream{redactor: r} }

// Append takes the next piece, and appends to dst whatever is settled.
func (s *Stream) Append(dst, piece []byte) []byte {
	s.text = append(s.text, piece...)
	found := s.scan(false)
	dst = s.release(dst, found.spans, found.undecided)
	s.forget(found)
	return dst
}

// Pause appends the held text that gives nothing away, such as a prompt that
// ends like the start of a token. Call it when the writer has gone quiet.
func (s *Stream) Pause(dst []byte) []byte {
	found := s.scan(false)
	return s.release(dst, found.spans, found.sensitive)
}

// Holding reports whether any text is held back.
func (s *Stream) Holding() bool { return s.released < len(s.text) }

// End appends all that is left.
func (s *Stream) End(dst []byte) []byte {
	return s.release(dst, s.scan(true).spans, len(s.text))
}

// scan matches in the text without its styles, and maps what it
// finds back. Only open stays an offset into the text without them.
func (s *Stream) scan(ended bool) scan {
	plain := &s.plain
	plain.load(s.text)
	found := s.redactor.scan(plain, ended)
	for i, secret := range found.spans {
		found.spans[i] = span{plain.after(secret.start), plain.before(secret.end)}
	}
	// Styles that follow a secret wait with it, as it may go on after them.
	if n := len(found.spans); n > 0 && found.open < len(plain.text) && found.spans[n-1].end == plain.before(found.undecided) {
		found.undecided = found.spans[n-1].end
	} else {
		found.undecided = plain.after(found.undecided)
	}
	found.sensitive = plain.after(found.sensitive)
	return found
}

func (s *Stream) release(dst []byte, spans []span, limit int) []byte {
	for _, secret := range spans {
		if secret.end <= s.released || secret.start >= limit {
			continue
		}
		dst = s.pass(dst, secret.start)
		if !s.masking {
			dst = append(dst, Mask...)
		}
		dst = appendStyles(dst, s.text[s.released:secret.end])
		s.released, s.masking = secret.end, true
	}
	return s.pass(dst, limit)
}

func (s *Stream) pass(dst []byte, limit int) []byte {
	if limit > s.released {
		dst = append(dst, s.text[s.released:limit]...)
		s.released, s.masking = limit, false
	}
	return dst
}

// forget drops the text that no later match can need.
func (s *Stream) forget(found scan) {
	needed := min(s.plain.after(found.open), s.released)
	drop := max(0, needed-styledContextBytesMax, min(s.plain.after(found.open-contextBytes), needed-contextBytes))
	drop = outsideStyle(s.text, drop)
	s.text = append(s.text[:0], s.text[drop:]...)
	s.released -= drop
	if len(s.text) <= heldBytesMax {
		return
	}
	// Only a secret stays unfinished for so long, so its middle will never be shown.
	edge := outsideStyle(s.text, heldBytesMax/8)
	cut := outsideStyle(s.text, len(s.text)-heldBytesMax/8) - edge
	s.text = append(s.text[:edge], s.text[edge+cut:]...)
	if s.released > edge {
		s.released = max(edge, s.released-cut)
	}
}
