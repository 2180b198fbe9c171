package document

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"coordinate-agents/schemas"
)

const smartQuotes = "“”„‟‘’‚«»＂"

// jsonParser reads the structure of JSON with comments and trailing commas, and
// explains the usual slips. Strings and numbers are left to jsontext.
type jsonParser struct {
	rest   string
	line   int
	values int
}

func parseJSON(text string, line int) (*node, *readFault) {
	p := jsonParser{rest: text, line: line}
	root, fault := p.value(1)
	if fault != nil {
		return nil, fault
	}
	p.skipSpace()
	if p.rest != "" {
		return nil, p.unexpected("the end of the document")
	}
	return root, nil
}

// skipSpace passes comments too, and the invisible characters that come along
// with text copied from a web page. It stops at a comment that never ends.
func (p *jsonParser) skipSpace() {
	for p.rest != "" {
		char, size := utf8.DecodeRuneInString(p.rest)
		switch {
		case char == '\n':
			p.line++
		case unicode.IsSpace(char), char == '\uFEFF', char == '\u200B':
		case char == '#', strings.HasPrefix(p.rest, "//"):
			comment, _, _ := strings.Cut(p.rest, "\n")
			size = len(comment)
		case strings.HasPrefix(p.rest, "/*"):
			comment, _, closed := strings.Cut(p.rest[2:], "*/")
			if !closed {
				return
			}
			size = len(comment) + len("/**/")
			p.line += strings.Count(comment, "\n")
		default:
			return
		}
		p.rest = p.rest[size:]
	}
}

// take passes the next token if it is the given one.
func (p *jsonParser) take(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *jsonParser) value(depth int) (*node, *readFault) {
	p.skipSpace()
	p.values++
	if p.values > ValuesMax {
		return nil, tooManyValues(p.line)
	}
	n := &node{line: p.line}
	var fault *readFault
	switch {
	case p.take("{"):
		n.kind = kindObject
		fault = p.children(n, "}", depth)
	case p.take("["):
		n.kind = kindList
		fault = p.children(n, "]", depth)
	case strings.HasPrefix(p.rest, `"`):
		n.kind = kindString
		n.text, fault = p.quoted()
	default:
		fault = p.literal(n)
	}
	return n, fault
}

func (p *jsonParser) children(parent *node, closer string, depth int) *readFault {
	if depth > schemas.NestingDepthMax {
		return tooDeep(p.line)
	}
	read := p.value
	if parent.kind == kindObject {
		read = p.member
	}
	for separated, lastLine := true, p.line; !p.take(closer); separated = p.take(",") {
		switch {
		case p.rest == "":
			return faultAt(lastLine, "invalid JSON: the file ends before the %s that closes %s from line %d", closer, parent.describe(), parent.line)
		case !separated && p.line > lastLine && strings.ContainsAny(p.rest[:1], `"{[`):
			return faultAt(lastLine, "invalid JSON: a comma or %s is missing between this line and line %d", closer, p.line)
		case !separated:
			return p.unexpected("a comma or " + closer)
		}
		child, fault := read(depth + 1)
		if fault != nil {
			return fault
		}
		parent.children, lastLine = append(parent.children, child), p.line
	}
	return nil
}

func (p *jsonParser) member(depth int) (*node, *readFault) {
	if !strings.HasPrefix(p.rest, `"`) {
		return nil, p.unexpected("a field name in double quotes")
	}
	line := p.line
	key, fault := p.quoted()
	if fault != nil {
		return nil, fault
	}
	if !p.take(":") {
		return nil, p.unexpected("a colon after " + Quote(key))
	}
	n, fault := p.value(depth)
	if fault != nil {
		return nil, fault
	}
	n.key, n.line = key, line
	return n, nil
}

func (p *jsonParser) quoted() (string, *readFault) {
	end := 1
	for end < len(p.rest) && p.rest[end] != '"' && p.rest[end] != '\n' {
		if p.rest[end] == '\\' {
			end++
		}
		end++
	}
	if end >= len(p.rest) || p.rest[end] == '\n' {
		if strings.ContainsAny(p.rest[:min(end, len(p.rest))], smartQuotes) {
			return "", faultAt(p.line, `invalid JSON: a string has no closing quote; if a smart quote ends it, type a plain "`)
		}
		return "", faultAt(p.line, `invalid JSON: a string has no closing quote on its line; write a line break as \n and a backslash as \\`)
	}
	// A tab that was pasted into a string can only mean a tab.
	raw := p.rest[:end+1]
	if !strings.Contains(raw, "\\\t") {
		raw = strings.ReplaceAll(raw, "\t", `\t`)
	}
	text, err := jsontext.AppendUnquote(nil, []byte(raw))
	if err != nil {
		return "", faultAt(p.line, `invalid JSON: the string %s holds a control character or a broken escape; write a backslash as \\`, Quote(p.rest[1:end]))
	}
	p.rest = p.rest[end+1:]
	return string(text), nil
}

func (p *jsonParser) literal(n *node) *readFault {
	n.text = p.word()
	switch {
	case n.text == "null":
		n.kind = kindNull
	case n.text == "true", n.text == "false":
		n.kind = kindBool
	case isNumber(n.text):
		n.kind = kindNumber
	default:
		return p.unexpected("a value (text in double quotes, a number, true, false or null)")
	}
	p.rest = p.rest[len(n.text):]
	return nil
}

func isNumber(text string) bool {
	return text != "" && strings.Trim(text, "0123456789+-.eE") == "" && jsontext.Value(text).IsValid()
}

func (p *jsonParser) word() string {
	end := strings.IndexFunc(p.rest, func(char rune) bool {
		return unicode.IsSpace(char) || strings.ContainsRune(`,:[]{}"/#`, char)
	})
	if end < 0 {
		return p.rest
	}
	return p.rest[:end]
}

func (p *jsonParser) unexpected(wanted string) *readFault {
	char, _ := utf8.DecodeRuneInString(p.rest)
	found, _, _ := strings.Cut(p.rest, "\n")
	switch {
	case p.rest == "":
		return faultAt(p.line, "invalid JSON: expected %s, but the file ends", wanted)
	case strings.HasPrefix(p.rest, "/*"):
		return faultAt(p.line, "invalid JSON: this comment has no closing */")
	case strings.ContainsRune(smartQuotes, char):
		return faultAt(p.line, `invalid JSON: %c is a smart quote; type a plain " instead`, char)
	case char == '\'':
		return faultAt(p.line, `invalid JSON: strings take double quotes; type " instead of '`)
	default:
		return faultAt(p.line, "invalid JSON: expected %s, but found %s", wanted, Quote(found))
	}
}
