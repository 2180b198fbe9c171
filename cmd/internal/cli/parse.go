package cli

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/schemas/document"
)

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

func (in *invocation) parseFlags(args []string) (finished bool, err error) {
	s := syntaxOf(in.command)
	help := fmt.Sprintf("see \"coordinate-agents %s --help\"", in.command.words())
	given, words, err := s.split(args)
	if err != nil {
		return false, err
	}
	wantsHelp, err := s.parse(given)
	if wantsHelp {
		printUsage(in.Stdout, in.command, s)
		return true, nil
	} else if err != nil {
		return false, usage(help, "%v", err)
	}
	in.Root, in.RequestID = s.find("--root").last(), s.find("--request-id").last()
	in.JSON = slices.Contains(given, "--json") || *cmp.Or(s.find("--json").truth, new(false))
	if encoded := s.find("--root-base64").last(); encoded != "" {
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
