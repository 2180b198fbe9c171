package document

import (
	"slices"
	"strings"
	"unicode"

	"coordinate-agents/schemas"
)

// parser finds the document in a file and tells JSON from YAML.
type parser struct {
	yaml bool
	// keys are the document's top-level fields, which set it apart from prose.
	keys []string
}

func (p parser) parse(data []byte) (*node, *readFault) {
	if len(data) > schemas.DocumentBytesMax {
		return nil, overLimit(0, "%v", schemas.TooLarge("the document", schemas.DocumentBytesMax))
	}
	text, fault := decodeText(data)
	if fault != nil {
		return nil, fault
	}
	text = unixLines(text)
	blocks := p.fencedBlocks(text)
	if len(blocks) == 0 {
		return p.parseBare(text, 1)
	}
	if strings.HasPrefix(significant(text), "{") {
		// The fence may be in a comment.
		if root, fault := parseJSON(text, 1); fault == nil {
			return root, nil
		}
	}
	if len(blocks) > 1 {
		return nil, faultAt(blocks[1].line-1, "this code fence holds a second document, after the one on line %d; keep only one", blocks[0].line-1)
	}
	return p.parseBare(blocks[0].dedented(), blocks[0].line)
}

func (p parser) parseBare(text string, line int) (*node, *readFault) {
	start := significant(text)
	switch {
	case start == "":
		return nil, emptyFile()
	case !p.yaml && p.hasKeyLine(text):
		return nil, faultAt(line+strings.Count(text[:len(text)-len(start)], "\n"), "this looks like YAML, but the file must be JSON")
	case !p.yaml:
		return parseJSON(text, line)
	case start[0] == '{' && p.startsWithKey(significant(start[1:])):
		// No JSON starts with an unquoted key, but YAML's flow style does.
		if root, fault := parseYAML(text, line); fault == nil || fault.tooLarge {
			return root, fault
		}
		return parseJSON(text, line)
	case p.meantAsJSON(start):
		return parseJSON(text, line)
	default:
		return parseYAML(text, line)
	}
}

func emptyFile() *readFault { return faultAt(1, "the file is empty") }

// significant drops the space and the comments, of JSON or YAML, that text starts with.
func significant(text string) string {
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		switch {
		case strings.HasPrefix(text, "#"), strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*") && strings.Contains(text[len("/*"):], "*/"):
			_, text, _ = strings.Cut(text[len("/*"):], "*/")
		default:
			return text
		}
	}
}

// meantAsJSON also holds for JSON that lost its first brace or has prose before it.
func (p parser) meantAsJSON(start string) bool {
	if strings.ContainsAny(start[:1], "{[/") {
		return true
	}
	if strings.HasPrefix(start, "---") || p.hasKeyLine(start) {
		return false
	}
	firstLine, _, _ := strings.Cut(start, "\n")
	return strings.Contains(start, "\n{") || start[0] == '"' && strings.HasSuffix(strings.TrimSpace(firstLine), ",")
}

func (p parser) hasKeyLine(text string) bool {
	for line := range strings.Lines(text) {
		if p.startsWithKey(strings.TrimLeft(line, " ")) {
			return true
		}
	}
	return false
}

func (p parser) startsWithKey(text string) bool {
	return slices.ContainsFunc(p.keys, func(key string) bool { return strings.HasPrefix(text, key+":") })
}

// block is what a Markdown code fence holds.
type block struct {
	text   string
	line   int
	indent int
}

func (b block) dedented() string {
	var out strings.Builder
	for line := range strings.Lines(b.text) {
		out.WriteString(line[min(b.indent, len(line)-len(strings.TrimLeft(line, " \t"))):])
	}
	return out.String()
}

// fencedBlocks gives the first two fenced blocks that mention a field of the
// document, or else the first block. It gives none where a field comes before
// any fence, since the fences are then part of a YAML string.
func (p parser) fencedBlocks(text string) []block {
	var first, likely []block
	for line := 1; text != "" && len(likely) < 2; line++ {
		var written string
		written, text, _ = strings.Cut(text, "\n")
		indent, marker, info := splitFence(written)
		if marker == "" || strings.Contains(info, "`") {
			if first == nil && p.yaml && p.startsWithKey(strings.ReplaceAll(strings.TrimLeft(written, " {"), `"`, "")) {
				return nil
			}
			continue
		}
		found := block{line: line + 1, indent: indent}
		found.text, text = cutFence(text, marker, indent)
		line += strings.Count(found.text, "\n") + 1
		if first == nil {
			first = []block{found}
		}
		if slices.ContainsFunc(p.keys, func(key string) bool {
			return strings.Contains(found.text, key+":") || strings.Contains(found.text, `"`+key+`"`)
		}) {
			likely = append(likely, found)
		}
	}
	if likely == nil {
		return first
	}
	return likely
}

// cutFence splits text at the line that closes a fence. In YAML, a fence that is
// indented further than the opening one belongs to a string.
func cutFence(text, opener string, openerIndent int) (inside, after string) {
	isJSON := strings.HasPrefix(strings.TrimLeft(text, " \t\n"), "{")
	end := 0
	for line := range strings.Lines(text) {
		indent, marker, info := splitFence(line)
		if strings.HasPrefix(marker, opener) && info == "" && (indent <= openerIndent || isJSON) {
			return text[:end], text[end+len(line):]
		}
		end += len(line)
	}
	return text, ""
}

// splitFence gives an empty marker for a line that is no fence.
func splitFence(line string) (indent int, marker, info string) {
	rest := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return 0, "", ""
	}
	info = strings.TrimLeft(rest, rest[:1])
	return len(line) - len(rest), rest[:len(rest)-len(info)], strings.TrimFunc(info, unicode.IsSpace)
}
