package sessions

import "bytes"

const (
	escape = 0x1b
	bell   = 0x07
	// sequenceBytesMax bounds one escape sequence; the rest of a longer one is dropped.
	sequenceBytesMax = 4 << 10
)

// escapeSink takes the parts of terminal output. No slice outlives its call.
type escapeSink interface {
	text(run []byte)
	// control takes a whole ESC or CSI sequence.
	control(sequence []byte)
	// command takes the payload of an OSC sequence.
	command(payload []byte)
}

type parserState int

const (
	inText parserState = iota
	inEscape
	inCSI
	inString
)

// escapeParser splits UTF-8 terminal output, across any reads. Unlike the
// emulator's parser, it never takes a byte of a character for an 8-bit control.
type escapeParser struct {
	state    parserState
	sequence []byte
}

func (p *escapeParser) parse(data []byte, sink escapeSink) {
	for len(data) > 0 {
		if p.state != inText || data[0] == escape {
			p.advance(data[:1], sink)
			data = data[1:]
			continue
		}
		end := bytes.IndexByte(data, escape)
		if end < 0 {
			end = len(data)
		}
		sink.text(data[:end])
		data = data[end:]
	}
}

func (p *escapeParser) advance(next []byte, sink escapeSink) {
	b := next[0]
	// A line end stops a string too, so that a stray introducer cannot hide all that follows.
	if p.state == inString && (b == escape || b == bell || b == '\n') {
		if p.sequence[1] == ']' {
			sink.command(p.sequence[2:])
		}
		p.state = inText
	}
	switch {
	case b == escape:
		p.state, p.sequence = inEscape, append(p.sequence[:0], b)
		return
	case p.state != inString && (b < ' ' || b > '~'):
		p.state = inText
		if b != bell {
			sink.text(next)
		}
		return
	case len(p.sequence) < sequenceBytesMax:
		p.sequence = append(p.sequence, b)
	}
	introducer := p.state == inEscape && len(p.sequence) == 2
	switch {
	case introducer && b == '[':
		p.state = inCSI
	case introducer && bytes.IndexByte([]byte("]PX^_"), b) >= 0:
		p.state = inString
	case p.state == inEscape && b >= '0' || p.state == inCSI && b >= '@':
		p.state = inText
		if isTerminator := introducer && b == '\\'; !isTerminator {
			sink.control(p.sequence)
		}
	}
}
