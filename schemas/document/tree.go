package document

import (
	"fmt"

	"coordinate-agents/schemas"
)

// ValuesMax bounds the values in one document, and with them the memory that it
// takes. It is three times what the largest valid intent map holds.
const ValuesMax = 200_000

type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindNumber
	kindString
	// kindPlain is an unquoted YAML scalar, which is read as whatever its field
	// wants. That keeps no, 010 and 1.0 as they were typed.
	kindPlain
	kindList
	kindObject
)

// node is a value and where it was written.
type node struct {
	kind kind
	// line is that of the key, for a member of an object.
	line int
	key  string
	text string
	// doubt, when set, is why the value may not be what its writer meant.
	doubt    string
	children []*node
}

// describe names the value for a message.
func (n *node) describe() string {
	switch n.kind {
	case kindNull:
		return "null"
	case kindList:
		return "a list"
	case kindObject:
		return "an object"
	case kindString:
		return "the text " + Quote(n.text)
	case kindNumber:
		return "the number " + n.text[:min(len(n.text), quotedCharsMax)]
	case kindBool:
		return n.text
	default:
		return Quote(n.text)
	}
}

// readFault is a fault that leaves nothing more to be read.
type readFault struct {
	line     int
	message  string
	tooLarge bool
}

func faultAt(line int, format string, args ...any) *readFault {
	return &readFault{line: line, message: fmt.Sprintf(format, args...)}
}

func overLimit(line int, format string, args ...any) *readFault {
	return &readFault{line: line, message: fmt.Sprintf(format, args...), tooLarge: true}
}

func tooDeep(line int) *readFault {
	return overLimit(line, "the nesting is over the limit of %d levels", schemas.NestingDepthMax)
}

func tooManyValues(line int) *readFault {
	return overLimit(line, "the document is over the limit of %d values", ValuesMax)
}
