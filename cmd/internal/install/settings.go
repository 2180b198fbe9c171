package install

import (
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
)

const byteOrderMark = "\uFEFF"

// tree is a table of somebody else's settings, whose shape is not ours to know.
type tree map[string]any

// table is nil unless key holds a table.
func (t tree) table(key string) tree {
	inner, _ := t[key].(map[string]any)
	return inner
}

// format edits one kind of settings file as text, so that all else in it stays as it is.
type format interface {
	// servers is the key of the table of MCP servers.
	servers() string
	decode(text string) (tree, error)
	// insertion says what to add where, to text that decodes and has no entry of ours.
	insertion(text string, e entry) (at int, added string, err error)
	// without cuts our entry out of text that decodes. commented is true if a comment went with it.
	without(text string) (rest string, commented bool)
}

// settings is a settings file, as it is or as it is to be.
type settings struct {
	path   string
	format format
	// mark is the byte order mark, if there is one, and text is the rest.
	mark, text string
	tree       tree
}

func readSettings(path string, f format) (settings, error) {
	whole, err := readFile(path)
	if err != nil {
		return settings{}, err
	}
	s := settings{path: path, format: f, text: strings.TrimPrefix(whole, byteOrderMark)}
	s.mark = whole[:len(whole)-len(s.text)]
	if !utf8.ValidString(s.text) || strings.Contains(s.text, "\x00") {
		return s, s.invalid("it is not UTF-8 text").WithHint("save it as UTF-8, and run this again")
	}
	if s.tree, err = f.decode(s.text); err != nil {
		return s, s.invalid(err.Error())
	}
	if _, has := s.tree[f.servers()]; has && s.tree.table(f.servers()) == nil {
		return s, s.invalid(f.servers() + " does not hold servers by name")
	}
	return s, nil
}

func (s settings) invalid(why string) *schemas.Error {
	err := schemas.Errorf(schemas.CodeSettingsInvalid, "%s cannot be edited: %s", s.path, why).WithHint("mend the file, and run this again")
	err.Paths = []string{s.path}
	return err
}

// entry returns the value under our server's name.
func (s settings) entry() (value any, found bool) {
	value, found = s.tree.table(s.format.servers())[prompt.ToolServerName]
	return value, found
}

// others describes all but our entry, for comparing.
func (s settings) others() string {
	rest, servers := maps.Clone(s.tree), maps.Clone(s.tree.table(s.format.servers()))
	delete(rest, s.format.servers())
	delete(servers, prompt.ToolServerName)
	return fmt.Sprint(rest, servers)
}

// edited returns s with another text, and whether the parser finds that only our
// entry differs, and is there or not as wanted.
func (s settings) edited(text string, wantEntry bool) (settings, bool) {
	next := s
	decoded, err := s.format.decode(text)
	next.text, next.tree = text, decoded
	_, found := next.entry()
	return next, err == nil && found == wantEntry && next.others() == s.others()
}

// with adds our entry, and returns the text that it took.
func (s settings) with(e entry) (next settings, added string, err error) {
	at, added, err := s.format.insertion(s.text, e)
	if strings.Contains(s.text, "\r\n") {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}
	next, sound := s.edited(s.text[:at]+added+s.text[at:], true)
	if err != nil || !sound {
		return s, "", s.unyielding()
	}
	return next, added, nil
}

// without removes our entry: by taking back the text that was added, if that is
// still there, so that the file is byte for byte what it would have been.
func (s settings) without(added string) (next settings, commented bool, err error) {
	if _, found := s.entry(); !found {
		return s, false, nil
	}
	if next, sound := s.edited(strings.Replace(s.text, added, "", 1), false); sound {
		return next, false, nil
	}
	rest, commented := s.format.without(s.text)
	next, sound := s.edited(rest, false)
	if !sound {
		return s, false, s.unyielding()
	}
	return next, commented, nil
}

func (s settings) unyielding() error {
	return s.invalid(s.format.servers()+" is written in a way that leaves no room for a separate entry, such as an inline table").
		WithHint("give each server a table of its own, such as [%s.NAME], and run this again", s.format.servers())
}
