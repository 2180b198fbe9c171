package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
)

// jsonFormat is JSON that may have comments and trailing commas, or nothing in it yet.
type jsonFormat struct{}

func (jsonFormat) servers() string { return "mcpServers" }

// parseJSON allows a last comment without its line end.
func parseJSON(text string) (hujson.Value, error) { return hujson.Parse([]byte(text + "\n")) }

func isBlankJSON(text string) bool {
	_, err := parseJSON(text + "\n{}")
	return err == nil
}

func (jsonFormat) decode(text string) (tree, error) {
	root, err := parseJSON(text)
	switch {
	case err != nil && isBlankJSON(text):
		return nil, nil
	case err != nil:
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	case root.Value.Kind() != '{':
		return nil, errors.New("it is not a JSON object")
	}
	root.Standardize()
	var decoded map[string]any
	err = schemas.UnmarshalLenient(root.Pack(), &decoded)
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(int(fault.ByteOffset), len(text))], "\n")
		err = fmt.Errorf("line %d: %w at %s", line, fault.Err, fault.JSONPointer)
	}
	return decoded, err
}

// insertion puts the new member first in its object, where no other needs a comma for it.
func (f jsonFormat) insertion(text string, e entry) (at int, added string, err error) {
	root, err := parseJSON(text)
	servers := map[string]entry{prompt.ToolServerName: e}
	if err != nil {
		whole, err := schemas.MarshalIndent(map[string]map[string]entry{f.servers(): servers})
		if text != "" && !strings.HasSuffix(text, "\n") {
			added = "\n"
		}
		return len(text), added + string(whole), err
	}
	step := indentOf(root)
	parent, outer, name, value := &root, "", f.servers(), any(servers)
	if found := root.Find("/" + f.servers()); found != nil {
		parent, outer, name, value = found, step, prompt.ToolServerName, e
	}
	data, err := schemas.Marshal(value)
	member := jsontext.Value(data)
	if err == nil {
		err = member.Indent(jsontext.WithIndentPrefix(outer+step), jsontext.WithIndent(step))
	}
	added = fmt.Sprintf("\n%s%q: %s", outer+step, name, member)
	if object := parent.Value.(*hujson.Object); len(object.Members) > 0 {
		added += ","
	} else if !slices.Contains(object.AfterExtra, '\n') {
		added += "\n" + outer
	}
	return parent.StartOffset + 1, added, err
}

// indentOf gives the indentation of an object's first member, or two spaces.
func indentOf(root hujson.Value) string {
	var before string
	if members := root.Value.(*hujson.Object).Members; len(members) > 0 {
		before = string(members[0].Name.BeforeExtra)
	}
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return cmp.Or(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "  ")
}

// without drops our member with one comma. The comments around it stay.
func (f jsonFormat) without(text string) (rest string, commented bool) {
	root, _ := parseJSON(text)
	members := root.Find("/" + f.servers()).Value.(*hujson.Object).Members
	at := slices.IndexFunc(members, func(m hujson.ObjectMember) bool {
		return m.Name.Value.(hujson.Literal).String() == prompt.ToolServerName
	})
	ours := members[at]
	start, end := ours.Name.StartOffset, ours.Value.EndOffset
	commented = !ours.Value.IsStandard() || !ours.Name.AfterExtra.IsStandard()
	if ours.Name.BeforeExtra.IsStandard() {
		start -= len(ours.Name.BeforeExtra)
	}
	commaAfter := func(m hujson.ObjectMember) int { return m.Value.EndOffset + len(m.Value.AfterExtra) }
	switch comma := commaAfter(ours); {
	case text[comma] == ',':
		return text[:start] + text[comma+1:], commented
	case at > 0:
		comma = commaAfter(members[at-1])
		return text[:comma] + text[comma+1:start] + text[end:], commented
	default:
		return text[:start] + text[end:], commented
	}
}
