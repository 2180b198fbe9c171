package cli

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/demo"
	"coordinate-agents/cmd/internal/install"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/schemas/api"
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
	return append(all, ownCommands()...)
}

// ownCommands are this door's alone. They are no operations, so that no tool offers them.
func ownCommands() []*command {
	none, assistants := reflect.TypeFor[api.None](), reflect.TypeFor[api.InstallInput]()
	return []*command{
		{name: "launch", summary: "Run an agent in this terminal, with its role prompt or with a task.",
			input: reflect.TypeFor[api.LaunchInput](), run: runLaunch},
		{name: keeperCommand, summary: "Watch over a launched agent.", input: none, run: runKeeper, hidden: true},
		{name: string(install.Install), summary: "Give Codex, Claude Code, Gemini CLI and Antigravity the skills and the MCP server.",
			input: assistants, run: runInstall},
		{name: string(install.Update), summary: "Bring the installed skills and MCP entries up to date.", input: assistants, run: runInstall},
		{name: string(install.Uninstall), summary: "Remove the skills and MCP entries. Tasks and settings stay.", input: assistants, run: runInstall},
		{name: "web", summary: "Serve the Workspace: watch, steer, review and type into agents in a browser.",
			input: reflect.TypeFor[WebInput](), run: serveWeb},
		{name: "inspector", summary: "Serve the Inspector: the same pages, read-only.", input: reflect.TypeFor[inspectorInput](), run: fromCluster(serveWeb)},
		{name: wire.DaemonStatus, summary: "Say whether the repository's daemon runs. Starts none.", input: none, run: askDaemon},
		{name: wire.DaemonStop, summary: "Stop the daemon. Agents keep working.", input: none, run: askDaemon},
		{name: "daemon.run", summary: "Run the daemon in the foreground. Commands start one by themselves.",
			input: reflect.TypeFor[daemonRunInput](), run: runDaemon},
		{name: "daemon.start", summary: "Start the daemon in the background.", input: none, run: startDaemon, hidden: true},
		{name: "mcp", summary: "Serve MCP tools on standard input and output.", input: reflect.TypeFor[mcpInput](), run: serveMCP},
		{name: "demo", summary: "Watch scripted agents carry a goal to release, in a temporary repository.",
			input: reflect.TypeFor[demo.Options](), run: runDemo},
		{name: demo.AgentCommand, summary: "Act as the demo's scripted agent.", input: none, run: runScriptedAgent, hidden: true},
		{name: "completion", summary: "Print the script with which a shell completes commands, flags and IDs.",
			input: reflect.TypeFor[completionInput](), run: printCompletion},
	}
}

// shown leaves out the commands that only the program itself runs.
func shown(list []*command) []*command {
	return slices.DeleteFunc(slices.Clone(list), func(c *command) bool { return c.hidden })
}

// suggestCommand guesses at the command behind a first word that is none. The word may be
// the second of a command, typed without its group.
func suggestCommand(word string) string {
	firstWords := []string{"help"}
	var whole, ofWork []string
	for _, c := range shown(allCommands()) {
		first, verb, _ := strings.Cut(c.words(), " ")
		firstWords = append(firstWords, first)
		if verb != "" && (word == verb || word == first+"-"+verb || word == first+"."+verb) {
			whole = append(whole, document.Quote(c.words()))
			if first == "task" || first == "graph" {
				ofWork = append(ofWork, document.Quote(c.words()))
			}
		}
	}
	// Tasks and graphs are what people most often mean.
	if ofWork != nil {
		whole = ofWork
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
