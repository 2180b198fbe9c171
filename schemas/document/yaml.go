package document

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"coordinate-agents/schemas"
)

// YAMLMarksMax bounds the punctuation in a YAML document; see checkMarks.
const YAMLMarksMax = 150_000

func parseYAML(text string, line int) (*node, *readFault) {
	text = strings.Repeat("\n", line-1) + text
	if fault := checkMarks(text); fault != nil {
		return nil, fault
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, emptyFile()
		case errors.Is(err, io.EOF):
			return new(yamlConverter).convert(root, 1)
		case err != nil:
			return nil, explainYAML(err, text)
		case len(doc.Content) == 0 || doc.Content[0].Tag == "!!null":
		case root != nil:
			return nil, faultAt(doc.Line, "a second YAML document starts here; keep one in a file")
		default:
			root = doc.Content[0]
		}
	}
}

// checkMarks bounds the parser's memory before it runs, since it builds its
// whole tree and cannot be stopped. Every value is announced by a mark that
// announces at most two, so their weight is an upper bound.
func checkMarks(text string) *readFault {
	weight, line := 0, 1
	for i := range len(text) {
		switch char := text[i]; char {
		case '\n':
			line++
		case ',', ':', '?', '{':
			weight += 2
		case '[', '#':
			weight++
		case '%':
			// Each use of such a directive copies it, which no limit would bound.
			if strings.HasPrefix(text[i:], "%TAG") && (i == 0 || text[i-1] == '\n' || text[i-1] >= utf8.RuneSelf) {
				return faultAt(line, "YAML's %%TAG directive is not supported; remove it")
			}
		case '-':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= utf8.RuneSelf {
				weight++
			}
		default:
			if char < ' ' && char != '\t' || char == 0x7F {
				return faultAt(line, `invalid YAML: a control character must be written as \x%02X, in double quotes`, char)
			}
		}
		if weight > YAMLMarksMax {
			return overLimit(line, "the document is over the limit of %d punctuation marks for YAML; write it as JSON", YAMLMarksMax)
		}
	}
	return nil
}

// explainYAML adds the likely cause to the parser's words.
func explainYAML(err error, text string) *readFault {
	line := 1
	_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line)
	problem := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), fmt.Sprintf("line %d: ", line))
	if strings.Contains(problem, "exceeded max depth") {
		return tooDeep(line)
	}
	if rest, ok := strings.CutPrefix(problem, "unknown anchor '"); ok {
		name, _, _ := strings.Cut(rest, "'")
		before, _, _ := strings.Cut(text, "*"+name)
		return faultAt(lastLine(before), "invalid YAML: %s refers to no anchor; put text that starts with * in quotes", Quote("*"+name))
	}
	if strings.Contains(problem, "did not find expected") {
		line = firstBrokenLine(text, line, err)
	}
	for i, written := range nearLines(text, line) {
		indent := written[:len(written)-len(strings.TrimLeftFunc(written, unicode.IsSpace))]
		if strings.Trim(indent, " ") != "" {
			return faultAt(line+i, "invalid YAML: the line is indented with a tab or a no-break space; use plain spaces")
		}
	}
	if before, _, found := strings.Cut(text, ":\u00A0"); found && max(lastLine(before)-line, line-lastLine(before)) <= 1 {
		return faultAt(lastLine(before), "invalid YAML: a no-break space follows the colon; type a plain space")
	}
	advice := "check the indentation, and put text that holds punctuation in quotes"
	switch {
	case strings.Contains(problem, "mapping values"):
		advice = `put text that holds ": " in quotes, or check the indentation`
	case strings.Contains(problem, "alphabetic or numeric"):
		advice = "put text that starts with * or & in quotes"
	case strings.Contains(problem, "escape"), strings.Contains(problem, "hexdecimal"):
		advice = `in double quotes, write a backslash as \\`
	}
	return faultAt(line, "invalid YAML: %s; %s", problem, advice)
}

// firstBrokenLine finds where the parser gave up, as for some faults it names
// only the start of the enclosing block. The shortest run of lines that fails in
// the same words ends there.
func firstBrokenLine(text string, named int, err error) int {
	const searchBytesMax = 128 << 10
	if len(text) > searchBytesMax {
		return named
	}
	lines := strings.SplitAfter(text, "\n")
	from := min(named, len(lines))
	return from + sort.Search(len(lines)-from, func(more int) bool {
		again := yaml.Unmarshal([]byte(strings.Join(lines[:from+more], "")), new(yaml.Node))
		return again != nil && again.Error() == err.Error()
	})
}

// nearLines gives the numbered line and the next, as the parser can be one short.
func nearLines(text string, number int) []string {
	lines := strings.SplitN(text, "\n", number+2)
	return lines[min(number-1, len(lines)):min(number+1, len(lines))]
}

// yamlConverter counts what aliases expand to against the document's limits.
type yamlConverter struct{ values, textBytes int }

func (c *yamlConverter) convert(from *yaml.Node, depth int) (*node, *readFault) {
	n := &node{line: from.Line}
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	c.values++
	c.textBytes += len(from.Value)
	switch {
	case c.values > ValuesMax:
		return nil, tooManyValues(n.line)
	case c.textBytes > schemas.DocumentBytesMax:
		return nil, overLimit(n.line, "%v", schemas.TooLarge("with its aliases expanded, the document", schemas.DocumentBytesMax))
	case from.Kind == yaml.ScalarNode:
		n.kind, n.text, n.doubt = scalarKind(from), from.Value, scalarDoubt(from)
		return n, nil
	case depth > schemas.NestingDepthMax:
		return nil, tooDeep(n.line)
	case from.Kind == yaml.MappingNode:
		n.kind = kindObject
		return n, c.members(n, from.Content, depth)
	}
	n.kind = kindList
	for _, item := range from.Content {
		child, fault := c.convert(item, depth+1)
		if fault != nil {
			return nil, fault
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

func (c *yamlConverter) members(object *node, pairs []*yaml.Node, depth int) *readFault {
	var merged []*node
	for i := 0; i+1 < len(pairs); i += 2 {
		key := pairs[i]
		if key.Kind != yaml.ScalarNode {
			return faultAt(key.Line, "invalid YAML: a field name must be plain text; put text that starts with { or [ in quotes")
		}
		c.textBytes += len(key.Value)
		child, fault := c.convert(pairs[i+1], depth+1)
		switch {
		case fault != nil:
			return fault
		case key.Tag != "!!merge":
			child.key, child.line = key.Value, key.Line
			object.children = append(object.children, child)
		case child.kind == kindList:
			merged = append(merged, child.children...)
		default:
			merged = append(merged, child)
		}
	}
	return merge(object, merged)
}

// merge applies the << key: the object's own fields win, then the earlier source.
func merge(object *node, sources []*node) *readFault {
	owners := map[string]*node{}
	for _, member := range object.children {
		owners[member.key] = object
	}
	for _, source := range sources {
		if source.kind != kindObject {
			return faultAt(source.line, "invalid YAML: << takes an object, not %s", source.describe())
		}
		for _, member := range source.children {
			// A key repeated within one source is kept, to be reported.
			if owner := owners[member.key]; owner == nil || owner == source {
				owners[member.key] = source
				object.children = append(object.children, member)
			}
		}
	}
	return nil
}

func scalarKind(from *yaml.Node) kind {
	switch {
	case from.Tag == "!!null":
		return kindNull
	case from.Style != 0 && from.Tag != "!!int" && from.Tag != "!!bool":
		return kindString
	default:
		return kindPlain
	}
}

// scalarDoubt catches the text that YAML would change without a word.
func scalarDoubt(from *yaml.Node) string {
	if from.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!bool", "!!null", "!!float"}, from.Tag) {
		return "YAML reads " + Quote(from.Tag) + " as a tag; put text that starts with ! in quotes"
	}
	if from.Style != 0 || from.Tag != "!!str" {
		return ""
	}
	if comment := from.LineComment; len(comment) > 1 && '0' <= comment[1] && comment[1] <= '9' {
		return "YAML reads " + Quote(comment) + " as a comment; put the whole text in quotes, or a space after the #"
	}
	first, size := utf8.DecodeRuneInString(from.Value)
	inner := strings.TrimRight(from.Value[size:], smartQuotes)
	if strings.ContainsRune(smartQuotes, first) && size+len(inner) < len(from.Value) && !strings.ContainsAny(inner, "“”«»") {
		return Quote(from.Value) + ` is in smart quotes, which YAML keeps as text; type a plain " instead, or around them`
	}
	return ""
}
