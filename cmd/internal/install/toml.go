package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/commands/prompt"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFormat is Codex's config.toml.
type tomlFormat struct{}

func (tomlFormat) servers() string { return "mcp_servers" }

func (tomlFormat) decode(text string) (tree, error) {
	var decoded map[string]any
	err := toml.Unmarshal([]byte(text), &decoded)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d: %s", line, strings.TrimPrefix(fault.Error(), "toml: "))
	}
	return decoded, err
}

func (f tomlFormat) insertion(text string, e entry) (at int, added string, err error) {
	body, err := toml.Marshal(e)
	switch {
	case text == "":
	case strings.HasSuffix(text, "\n"):
		added = "\n"
	default:
		added = "\n\n"
	}
	return len(text), fmt.Sprintf("%s[%s.%s]\n%s", added, f.servers(), prompt.ToolServerName, body), err
}

// without drops each header and pair under our name, from its line to that of the
// next expression. Comments on lines of their own are expressions, and so stay.
func (f tomlFormat) without(text string) (rest string, commented bool) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	var kept strings.Builder
	var table []string
	from, ours := 0, false
	flush := func(to int) {
		part := text[from:to]
		if ours {
			commented = commented || strings.Contains(part, "#")
		} else {
			kept.WriteString(part)
		}
		from = to
	}
	for parser.NextExpression() {
		expression := parser.Expression()
		path, offset := keyOf(expression)
		if expression.Kind == unstable.KeyValue {
			path = slices.Concat(table, path)
		} else if expression.Kind != unstable.Comment {
			table = path
		}
		flush(strings.LastIndexByte(text[:offset], '\n') + 1)
		ours = len(path) >= 2 && path[0] == f.servers() && path[1] == prompt.ToolServerName
	}
	flush(len(text))
	return kept.String(), commented
}

// keyOf returns an expression's key, which a comment lacks, and an offset in its first line.
func keyOf(expression *unstable.Node) (path []string, offset uint32) {
	if expression.Kind == unstable.Comment {
		return nil, expression.Raw.Offset
	}
	for parts := expression.Key(); parts.Next(); {
		path, offset = append(path, string(parts.Node().Data)), parts.Node().Raw.Offset
	}
	return path, offset
}
