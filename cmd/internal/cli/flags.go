package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

// flag is one flag of a command, with what the command line has given it.
type flag struct {
	name    string
	aliases []string
	// placeholder stands for its value. A switch has none.
	placeholder, help string
	negatable, hidden bool

	// values has one for each use of the flag, and truth is a switch's.
	values []string
	truth  *bool
}

func (f *flag) String() string {
	if f.negatable {
		return "--[no-]" + f.name
	}
	return strings.TrimSpace("--" + f.name + " " + f.placeholder)
}

// last is the last value that was given, if any.
func (f *flag) last() string {
	if f == nil || f.values == nil {
		return ""
	}
	return f.values[len(f.values)-1]
}

// flags are those of one command.
type flags []*flag

// find returns the flag that is typed as arg, or nil.
func (all flags) find(arg string) *flag {
	name, isLong := strings.CutPrefix(arg, "--")
	for _, f := range all {
		if isLong && (f.name == name || slices.Contains(f.aliases, name)) {
			return f
		}
	}
	return nil
}

func (all flags) takesValue(arg string) bool {
	f := all.find(arg)
	return f != nil && f.placeholder != ""
}

func (all flags) shown() flags {
	return slices.DeleteFunc(slices.Clone(all), func(f *flag) bool { return f.hidden })
}

// split parts flags from positional words, and joins each flag to its value.
// Text often begins with a hyphen, as a list does, and must not pass for a flag.
func (all flags) split(args []string) (given, words []string, err error) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return given, append(words, args[i+1:]...), nil
		case all.takesValue(arg) && i+1 == len(args):
			return nil, nil, usage("put one after it; a variable that may be empty needs quotes", "%s needs a value", arg)
		case all.takesValue(arg) && all.find(args[i+1]) != nil:
			return nil, nil, usage("if that is meant as the value, join the two with =", "%s needs a value, and is followed by another flag", arg)
		case all.takesValue(arg):
			i++
			given = append(given, arg+"="+args[i])
		case len(arg) > 1 && arg[0] == '-' && !strings.ContainsAny(arg[1:2], " 0123456789"):
			given = append(given, arg)
		default:
			words = append(words, arg)
		}
	}
	return given, words, nil
}

// parse gives each flag its values, or reports true if help is asked for. kong gets
// a struct for this command alone: one for all would cost more than the rest of a quick command.
func (all flags) parse(given []string) (wantsHelp bool, err error) {
	if len(given) == 0 || slices.Equal(given, []string{"--json"}) {
		return false, nil // the commonest case needs no parser
	}
	var fields []reflect.StructField
	for i, f := range all {
		fields = append(fields, f.field(i))
	}
	filled := reflect.New(reflect.StructOf(fields))
	parser, err := kong.New(filled.Interface(), kong.WithHyphenPrefixedParameters(true), kong.NamedMapper("each", kong.MapperFunc(appendValue)),
		kong.Help(func(kong.HelpOptions, *kong.Context) error { return nil }), kong.Exit(func(int) { wantsHelp = true }))
	if err == nil {
		_, err = parser.Parse(given)
	}
	if err != nil {
		return wantsHelp, cmp.Or(all.unknown(given), err)
	}
	for i, f := range all {
		f.values, _ = reflect.TypeAssert[[]string](filled.Elem().Field(i))
		f.truth, _ = reflect.TypeAssert[*bool](filled.Elem().Field(i))
	}
	return wantsHelp, nil
}

// field declares the flag to kong.
func (f *flag) field(index int) reflect.StructField {
	kind, tags := reflect.TypeFor[[]string](), `type:"each"`
	if f.placeholder == "" {
		kind, tags = reflect.TypeFor[*bool](), wording.When(f.negatable, `negatable:""`)
	}
	tags += fmt.Sprintf(" name:%q aliases:%q", f.name, strings.Join(f.aliases, ","))
	return reflect.StructField{Name: fmt.Sprint("F", index), Type: kind, Tag: reflect.StructTag(strings.TrimSpace(tags))}
}

// unknown reports the first flag that the command does not have. kong's own guess
// may be a hidden flag, or several.
func (all flags) unknown(given []string) error {
	for _, arg := range given {
		name, _, _ := strings.Cut(arg, "=")
		if all.find(name) == nil && all.find(strings.Replace(name, "--no-", "--", 1)) == nil {
			names := lists.Map(all.shown(), func(f *flag) string { return "--" + f.name })
			return fmt.Errorf("unknown flag %s%s", document.Quote(name), document.DidYouMean(name, append([]string{"--help"}, names...)))
		}
	}
	return nil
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
