package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"coordinate-agents/schemas/document"
)

// grammar is a struct for kong to fill, made for one command alone: one for all
// of them would cost more than the rest of a quick command.
type grammar struct {
	fields []reflect.StructField
	// value is the filled struct, if there were any flags to fill it with.
	value reflect.Value
	// takesValue has every flag, by each of its names.
	takesValue map[string]bool
}

// add declares a flag of the given type, and returns a function that gives its
// value. names is the flag's name and then any aliases, separated by commas.
func (g *grammar) add(kind reflect.Type, names, help, tags string) func() reflect.Value {

	for name := range strings.SplitSeq(names, ",") {
		g.takesValue["--"+name] = indirect(kind).Kind() != reflect.Bool
	}
	name, aliases, aliased := strings.Cut(names, ",")
	if aliased {
		tags += fmt.Sprintf(" aliases:%q", aliases)
	}
	index := len(g.fields)
	g.fields = append(g.fields, reflect.StructField{
		Name: fmt.Sprintf("F%d", index), Type: kind, Tag: reflect.StructTag(fmt.Sprintf("name:%q help:%q %s", name, help, tags)),
	})
	return func() reflect.Value {
		if !g.value.IsValid() {
			return reflect.Zero(kind)
		}
		return g.value.Field(index)
	}
}

// split parts flags from positional words, and joins each flag to its value.
// Text often begins with a hyphen, as a list does, and must not pass for a flag.
func (g *grammar) split(args []string) (flags, words []string, err error) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return flags, append(words, args[i+1:]...), nil
		case g.takesValue[arg] && i+1 == len(args):
			return nil, nil, usage("put one after it; a variable that may be empty needs quotes", "%s needs a value", arg)
		case g.takesValue[arg]:
			i++
			if _, isFlag := g.takesValue[args[i]]; isFlag {
				return nil, nil, usage("if that is meant as the value, join the two with =", "%s needs a value, and is followed by another flag", arg)
			}
			flags = append(flags, arg+"="+args[i])
		case len(arg) > 1 && arg[0] == '-' && !strings.ContainsAny(arg[1:2], " 0123456789"):
			flags = append(flags, arg)
		default:
			words = append(words, arg)
		}
	}
	return flags, words, nil
}

// parse reads the flags, or calls help and reports true if they ask for that.
func (g *grammar) parse(flags []string, help func()) (helped bool, err error) {
	if len(flags) == 0 || (len(flags) == 1 && flags[0] == "--json") {
		return false, nil // the commonest case needs no parser
	}
	g.value = reflect.New(reflect.StructOf(g.fields)).Elem()
	parser, err := kong.New(g.value.Addr().Interface(), kong.WithHyphenPrefixedParameters(true), kong.Exit(func(int) { helped = true }),
		kong.NamedMapper("each", kong.MapperFunc(appendValue)),
		kong.Help(func(kong.HelpOptions, *kong.Context) error {
			help()
			return nil
		}))
	if err == nil {
		_, err = parser.Parse(flags)
	}
	if err != nil {
		err = cmp.Or(g.unknown(flags), err)
	}
	return helped, err
}

// unknown reports the first flag that the command does not have. kong's own guess
// may be a hidden flag, or several.
func (g *grammar) unknown(flags []string) error {
	for _, flag := range flags {
		name, _, _ := strings.Cut(flag, "=")
		_, known := g.takesValue[name]
		if _, negated := g.takesValue[strings.Replace(name, "--no-", "--", 1)]; known || negated {
			continue
		}
		names := []string{"--help"}
		for _, f := range g.shown() {
			names = append(names, "--"+f.name)
		}
		return fmt.Errorf("unknown flag %s%s", document.Quote(name), document.DidYouMean(name, names))
	}
	return nil
}

// flagInfo is a flag as people are told of it.
type flagInfo struct {
	name, placeholder, help string
	negatable               bool
}

func (f flagInfo) String() string {
	if f.negatable {
		return "--[no-]" + f.name
	}
	return strings.TrimSpace("--" + f.name + " " + f.placeholder)
}

// shown gives the flags that are not hidden.
func (g *grammar) shown() (flags []flagInfo) {
	for _, field := range g.fields {
		if _, hidden := field.Tag.Lookup("hidden"); !hidden {
			_, negatable := field.Tag.Lookup("negatable")
			flags = append(flags, flagInfo{field.Tag.Get("name"), field.Tag.Get("placeholder"), field.Tag.Get("help"), negatable})
		}
	}
	return flags
}

// appendValue adds a flag's value to a list exactly as it was given. kong's own
// lists split it, and drop an empty one.
func appendValue(ctx *kong.DecodeContext, list reflect.Value) error {
	token, err := ctx.Scan.PopValue("value")
	if err == nil {
		list.Set(reflect.Append(list, reflect.ValueOf(token.String())))
	}
	return err
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
