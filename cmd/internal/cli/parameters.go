package cli

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// parameter is one field of an input as the command line sees it. Package
// schemas documents the tags that it is read from.
type parameter struct {
	*flag
	field                        reflect.StructField
	required, positional, isJSON bool
	// words is true if it takes all the remaining positions.
	words bool
	// idOnly is true if it takes a position only where the word starts as a task's ID does.
	idOnly bool
	// fromFile is --FLAG-file, if there is one.
	fromFile *flag
}

func parameterOf(field reflect.StructField) parameter {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	names := strings.Split(cmp.Or(field.Tag.Get("flag"), kebab(name)), ",")
	is := func(kind string) bool { return slices.Contains(strings.Split(field.Tag.Get("cli"), ","), kind) }
	p := parameter{
		flag: &flag{
			name: names[0], aliases: names[1:], placeholder: placeholder(indirect(field.Type), is("json")), help: field.Tag.Get("help"),
			negatable: field.Type == reflect.TypeFor[*bool](), hidden: is("hidden"),
		},
		field: field, required: options == "", positional: is("arg") || is("words") || is("id"), isJSON: is("json"), words: is("words"), idOnly: is("id"),
	}
	if is("text") {
		p.fromFile = &flag{name: p.name + "-file", placeholder: "FILE", help: "Read --" + p.name + " from a file; - is standard input."}
	}
	return p
}

// syntax is all that can follow one command's words.
type syntax struct {
	flags
	parameters []parameter
}

func syntaxOf(c *command) (s syntax) {
	for _, field := range reflect.VisibleFields(c.input) {
		if field.Anonymous {
			continue
		}
		p := parameterOf(field)
		s.parameters = append(s.parameters, p)
		s.flags = append(s.flags, p.flag)
		if p.fromFile != nil {
			s.flags = append(s.flags, p.fromFile)
		}
	}
	if s.find("--lang") == nil {
		s.flags = append(s.flags, &flag{name: "lang", placeholder: "TEXT", hidden: true})
	}
	s.flags = append(s.flags,
		&flag{name: "root", placeholder: "PATH", help: "A folder in the repository (default: here)."},
		&flag{name: "root-base64", placeholder: "TEXT", hidden: true},
		&flag{name: "json", help: "Print one JSON envelope."},
		// It is harmless to a query, and a script may give one to every command.
		&flag{name: "request-id", placeholder: "KEY", hidden: !c.changes, help: "Repeating the command with this key gives the first result, and does nothing."},
	)
	return s
}

func placeholder(t reflect.Type, isJSON bool) string {
	switch {
	case t.Kind() == reflect.Bool:
		return ""
	case t == reflect.TypeFor[schemas.Document]() || t == reflect.TypeFor[schemas.Path]():
		return "FILE"
	case t == reflect.TypeFor[api.IDOrPath]():
		return "ID|FILE"
	case t == reflect.TypeFor[api.Folder]():
		return "DIR"
	case isJSON:
		return "JSON"
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64 || t.Kind() == reflect.Uint64 || t.Kind() == reflect.Float64:
		return "N"
	case t == reflect.TypeFor[schemas.AgentID]():
		return "AGENT"
	case strings.HasSuffix(t.String(), "ID"):
		return "ID"
	default:
		return "TEXT"
	}
}

func kebab(camel string) (name string) {
	for _, r := range camel {
		name += wording.When(unicode.IsUpper(r), "-") + string(unicode.ToLower(r))
	}
	return name
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
