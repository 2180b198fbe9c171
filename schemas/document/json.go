package document

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/scanner"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"coordinate-agents/schemas"
)

const smartQuotes = "“”„‟‘’‚«»＂"

// parseJSON reads JSON with comments and trailing commas. text starts on the given line of its file.
func parseJSON(text string, line int) (*node, *readFault) {
	// hujson wants a line break after a last // comment.
	text = strings.Repeat("\n", line-1) + text + "\n"
	if fault := checkJSONSize(text); fault != nil {
		return nil, fault
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, explainJSON(err, text)
	}
	converter := jsonConverter{text: text, line: 1}
	return converter.convert(root)
}

// checkJSONSize bounds the parser's stack and memory before it runs, since it builds its
// whole tree and cannot be stopped. Go's scanner serves to skip strings and comments.
func checkJSONSize(text string) *readFault {
	var tokens scanner.Scanner
	tokens.Init(strings.NewReader(text))
	tokens.Mode = scanner.ScanStrings | scanner.ScanComments
	tokens.Error = func(*scanner.Scanner, string) {} // The parser judges the syntax.
	depth, values := 0, 1
	for token := tokens.Scan(); token != scanner.EOF; token = tokens.Scan() {
		switch token {
		case '{', '[':
			depth++
			values++
		case '}', ']':
			depth--
		case ',':
			values++
		}
		if depth > schemas.NestingDepthMax {
			return tooDeep(tokens.Line)
		}
		if values > ValuesMax {
			return tooManyValues(tokens.Line)
		}
	}
	return nil
}

// explainJSON says what the usual slips are, from the text at which the parser gave up.
func explainJSON(err error, text string) *readFault {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return faultAt(lastLine(strings.TrimSpace(text)), `invalid JSON: the file ends before a closing }, ], " or */`)
	}
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	found := nearLines(text, line)[0][column-1:]
	first, _ := utf8.DecodeRuneInString(found)
	problem := errors.Unwrap(err).Error()
	// The parser's own words for a bad literal would repeat it, at any length.
	badLiteral := strings.HasPrefix(problem, "invalid literal")
	switch {
	case strings.ContainsRune(smartQuotes, first):
		problem = fmt.Sprintf(`%c is a smart quote; type a plain " instead`, first)
	case first == '\'':
		problem = `strings take double quotes; type " instead of '`
	case first == '#':
		problem = "a comment starts with //, not #"
	case badLiteral && first == '"':
		problem = "the string " + Quote(found[1:]) + ` lacks a plain " to close it on its line, or has a bad escape; write a line break as \n, a tab as \t and a backslash as \\`
	case badLiteral:
		problem = "expected text in double quotes, a number, true, false or null, but found " + Quote(found)
	}
	return faultAt(line, "invalid JSON: %s", problem)
}

// jsonConverter turns the parser's values into nodes, in the order in which they are written.
type jsonConverter struct {
	text string
	// line is that of offset, which only moves forward.
	offset, line int
}

func (c *jsonConverter) convert(from hujson.Value) (*node, *readFault) {
	c.line += strings.Count(c.text[c.offset:from.StartOffset], "\n")
	c.offset = from.StartOffset
	n := &node{line: c.line}
	switch value := from.Value.(type) {
	case *hujson.Object:
		n.kind = kindObject
		for _, member := range value.Members {
			name, fault := c.convert(member.Name)
			if fault != nil {
				return nil, fault
			}
			child, fault := c.convert(member.Value)
			if fault != nil {
				return nil, fault
			}
			child.key, child.line = name.text, name.line
			n.children = append(n.children, child)
		}
	case *hujson.Array:
		n.kind = kindList
		for _, element := range value.Elements {
			child, fault := c.convert(element)
			if fault != nil {
				return nil, fault
			}
			n.children = append(n.children, child)
		}
	case hujson.Literal:
		n.kind, n.text = literalKinds[value.Kind()], string(value)
		if n.kind == kindString {
			text, err := jsontext.AppendUnquote(nil, value)
			if err != nil {
				return nil, faultAt(n.line, `invalid JSON: the string %s has a \u escape for half a character`, Quote(value.String()))
			}
			n.text = string(text)
		}
	}
	return n, nil
}

var literalKinds = map[hujson.Kind]kind{'n': kindNull, 'f': kindBool, 't': kindBool, '0': kindNumber, '"': kindString}
