package cli

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/schemas/document"
)

// globals are the flags that commands share.
type globals struct {
	Root      string
	JSON      bool
	RequestID string
}

// parse fills in the invocation. It reports true if all that was asked for was
// help or the version, which it has then printed.
func (in *invocation) parse() (finished bool, err error) {
	args := commandFirst(in.Args)
	if len(args) > 1 && args[0] == "help" && !strings.HasPrefix(args[1], "-") {
		args = append(slices.Clone(args[1:]), "--help")
	}
	if len(args) == 0 || args[0] == "help" || args[0] == "version" || strings.HasPrefix(args[0], "-") {
		return true, in.withoutCommand(args)
	}
	c, rest, group, err := findCommand(args)
	if err != nil {
		return false, err
	}
	if c == nil {
		printGroup(in.Stdout, group)
		return true, nil
	}
	in.command = c
	return in.parseFlags(rest)
}

// commandFirst moves shared flags from before the command to behind it.
func commandFirst(args []string) []string {
	n := 0
	for n < len(args) && (args[n] == "--json" || strings.HasPrefix(args[n], "--root") || strings.HasPrefix(args[n], "--lang")) {
		if args[n] != "--json" && !strings.Contains(args[n], "=") {
			n++
		}
		n++
	}
	n = min(n, len(args))
	end := n
	for end < len(args) && !strings.HasPrefix(args[end], "-") {
		end++
	}
	return slices.Concat(args[n:end], args[:n], args[end:])
}

func (in *invocation) withoutCommand(args []string) error {
	switch {
	case slices.Contains(args, "--version") || slices.Contains(args, "version"):
		in.printVersion()
	case len(args) == 0 || args[0] == "help" || asksForHelp(args):
		fmt.Fprint(in.Stdout, introduction)
		printCommands(in.Stdout, allCommands())
	default:
		return usage("\"coordinate-agents help\" lists them all", "a command must come before %s", document.Quote(args[0]))
	}
	return nil
}

// syntax is all that can follow one command's words.
type syntax struct {
	grammar
	parameters                           []parameter
	root, encodedRoot, asJSON, requestID func() reflect.Value
}

func syntaxOf(c *command) *syntax {
	s := &syntax{grammar: grammar{takesValue: map[string]bool{}}}
	text, truth := reflect.TypeFor[string](), reflect.TypeFor[bool]()
	s.parameters = parametersOf(c.input, &s.grammar)
	s.root = s.add(text, "root", "A folder in the repository (default: here).", `placeholder:"PATH"`)
	s.encodedRoot = s.add(text, "root-base64", "", `hidden:""`)
	s.asJSON = s.add(truth, "json", "Print one JSON envelope.", "")
	if !s.takesValue["--lang"] {
		s.add(text, "lang", "", `hidden:""`)
	}
	requestIDTags := `placeholder:"KEY"`
	if !c.changes {
		requestIDTags = `hidden:""` // it is harmless, and a script may give one to every command
	}
	s.requestID = s.add(text, "request-id", "Repeating the command with this key gives the first result, and does nothing.", requestIDTags)
	return s
}

func (in *invocation) parseFlags(args []string) (finished bool, err error) {
	s := syntaxOf(in.command)
	help := fmt.Sprintf("see \"coordinate-agents %s --help\"", in.command.words())
	flags, words, err := s.split(args)
	if err != nil {
		return false, err
	}
	finished, err = s.parse(flags, func() { printUsage(in.Stdout, in.command, s) })
	if finished {
		return true, nil
	} else if err != nil {
		return false, usage(help, "%v", err)
	}
	in.globals = globals{Root: s.root().String(), JSON: s.asJSON().Bool() || slices.Contains(flags, "--json"), RequestID: s.requestID().String()}
	if encoded := s.encodedRoot().String(); encoded != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "="))
		in.Root = string(decoded)
		if err != nil {
			return false, usage(help, "--root-base64 is not base64url")
		}
	}
	input := reflect.New(in.command.input)
	in.input = input.Interface()
	binder := binder{World: in.World, help: help}
	return false, binder.bind(input.Elem(), s.parameters, words)
}
