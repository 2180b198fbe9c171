package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// parameter is one field of an input as the command line sees it. Package
// schemas documents the tags that it is read from.
type parameter struct {
	field      reflect.StructField
	flag       string
	required   bool
	positional bool
	// words is true if it takes all the remaining positions.
	words bool
	// idOnly is true if it takes a position only where the word starts as a task's ID does.
	idOnly bool
	isJSON bool
	// given is the flag's value, and fromFile that of --FLAG-file, if there is one.
	given, fromFile func() reflect.Value
}

// parametersOf declares a flag in g for each field of input.
func parametersOf(input reflect.Type, g *grammar) []parameter {
	var parameters []parameter
	for _, field := range reflect.VisibleFields(input) {
		if field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		names := strings.Split(cmp.Or(field.Tag.Get("flag"), kebab(name)), ",")
		kinds := strings.Split(field.Tag.Get("cli"), ",")
		p := parameter{field: field, flag: names[0], required: options == "", words: slices.Contains(kinds, "words"), isJSON: slices.Contains(kinds, "json")}
		p.idOnly = slices.Contains(kinds, "id")
		p.positional = p.words || p.idOnly || slices.Contains(kinds, "arg")
		kind, tags := reflect.TypeFor[[]string](), fmt.Sprintf(`type:"each" placeholder:%q`, p.placeholder())
		if indirect(field.Type).Kind() == reflect.Bool {
			kind, tags = reflect.TypeFor[*bool](), ""
			if field.Type.Kind() == reflect.Pointer {
				tags = `negatable:""`
			}
		}
		if slices.Contains(kinds, "hidden") {
			tags += ` hidden:""`
		}
		p.given = g.add(kind, strings.Join(names, ","), field.Tag.Get("help"), tags)
		if slices.Contains(kinds, "text") {
			p.fromFile = g.add(reflect.TypeFor[string](), p.flag+"-file", "Read --"+p.flag+" from a file; - is standard input.", `placeholder:"FILE"`)
		}
		parameters = append(parameters, p)
	}
	return parameters
}

func (p parameter) placeholder() string {
	switch t := indirect(p.field.Type); {
	case t == reflect.TypeFor[schemas.Document]() || t == reflect.TypeFor[schemas.Path]():
		return "FILE"
	case t == reflect.TypeFor[api.IDOrPath]():
		return "ID|FILE"
	case t == reflect.TypeFor[api.Folder]():
		return "DIR"
	case p.isJSON:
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

func kebab(camel string) string {
	var out strings.Builder
	for _, r := range camel {
		if unicode.IsUpper(r) {
			out.WriteByte('-')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
