package cli

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/commands"
	"coordinate-agents/schemas/document"
)

// command is something that can be typed: an operation of the table, or one of
// the few that run or manage a process.
type command struct {
	// name is the envelope's command.
	name    string
	summary string
	input   reflect.Type
	changes bool
	hidden  bool
	run     func(context.Context, *invocation) int
}

// words is how the command is typed.
func (c *command) words() string {
	if c.name == "setup" {
		return "setup discover"
	}
	return strings.Replace(strings.Replace(c.name, "task.graph-", "graph.", 1), ".", " ", 1)
}

func allCommands() []*command {
	var all []*command
	for _, op := range commands.Operations() {
		all = append(all, withCluster(&command{
			name: op.Name, summary: op.Summary, input: op.Input, changes: op.Changes,
			run: func(ctx context.Context, in *invocation) int { return perform(ctx, in, op) },
		}))
	}
	return slices.Concat(all, launchCommands(), installCommands(), webCommands(), processCommands(), completionCommands())
}

// shown leaves out the commands that only the program itself runs.
func shown(list []*command) []*command {
	return slices.DeleteFunc(slices.Clone(list), func(c *command) bool { return c.hidden })
}

// suggestCommand guesses at the command behind a first word that is none. The word may be
// the second of a command, typed without its group.
func suggestCommand(word string) string {
	firstWords, whole := []string{"help"}, []string(nil)
	for _, c := range shown(allCommands()) {
		first, verb, _ := strings.Cut(c.words(), " ")
		firstWords = append(firstWords, first)
		if verb != "" && (word == verb || word == first+"-"+verb || word == first+"."+verb) {
			whole = append(whole, document.Quote(c.words()))
		}
	}
	// Tasks and graphs are what people most often mean.
	ofWork := func(words string) bool {
		return strings.HasPrefix(words, `"task `) || strings.HasPrefix(words, `"graph `)
	}
	if slices.ContainsFunc(whole, ofWork) {
		whole = slices.DeleteFunc(whole, func(words string) bool { return !ofWork(words) })
	}
	if whole != nil {
		return "; did you mean " + strings.Join(whole, " or ") + "?"
	}
	return document.DidYouMean(word, firstWords)
}

func asksForHelp(args []string) bool {
	return slices.Contains(args, "--help") || slices.Contains(args, "-h")
}

// canonical rewrites the other spellings of a command into its own words. It
// returns them, with the name that the envelope gives if that is the alias's.
func canonical(args []string) (rewritten []string, name string) {
	word := func(i int) string {
		if i >= len(args) || strings.HasPrefix(args[i], "-") {
			return ""
		}
		return args[i]
	}
	verb, hyphenated := strings.CutPrefix(word(1), "graph-")
	switch first, second := word(0), word(1); {
	case first == "task" && second == "graph":
		return args[1:], ""
	case first == "task" && hyphenated:
		return slices.Concat([]string{"graph", verb}, args[2:]), ""
	case first == "task" && second == "" && !asksForHelp(args):
		return slices.Concat([]string{"task", "status"}, args[1:]), ""
	case first == "discover", first == "setup" && second == "" && !asksForHelp(args):
		return slices.Concat([]string{"setup", "discover"}, args[1:]), ""
	case first == "bus" && (second == "agent-add" || second == "agent-list"):
		return slices.Concat(strings.Split(second, "-"), args[2:]), ""
	case first == "agent" && second == "discover":
		return slices.Concat([]string{"setup"}, args[1:]), "agent.discover"
	default:
		return args, ""
	}
}

// findCommand returns the command that args begin with, and the rest of them.
// If they name only a group, it returns that group's commands instead.
func findCommand(args []string) (found *command, rest []string, group []*command, err error) {
	args, alias := canonical(args)
	var verbs []string
	for _, c := range allCommands() {
		first, verb, _ := strings.Cut(c.words(), " ")
		switch {
		case first != args[0]:
		case verb == "":
			return c, args[1:], nil, nil
		case len(args) > 1 && verb == args[1]:
			c.name = cmp.Or(alias, c.name)
			return c, args[2:], nil, nil
		case !c.hidden:
			group, verbs = append(group, c), append(verbs, verb)
		}
	}
	switch {
	case group == nil:
		err = usage("\"coordinate-agents help\" lists them all", "there is no command %s%s", document.Quote(args[0]), suggestCommand(args[0]))
	case len(args) > 1 && !strings.HasPrefix(args[1], "-"):
		err = usage("its commands are: "+strings.Join(verbs, ", "), "%s has no command %s%s",
			args[0], document.Quote(args[1]), document.DidYouMean(args[1], verbs))
	case !asksForHelp(args):
		err = usage("add one of: "+strings.Join(verbs, ", "), "%s needs a command", args[0])
	}
	return nil, nil, group, err
}
