package adapters

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas/api"
)

const promptPlaceholder = "{prompt}"

// argumentBytesMax stays under the system's limit for a command line.
const argumentBytesMax = platform.ArgumentBytesMax

// answerBytesMax is what every agent shows its model of a tool's answer or a file, in any language.
const answerBytesMax = 24 << 10

// toolTimeoutSeconds leaves a report time for slow hooks, signing and checks.
const toolTimeoutSeconds = 3600

// LaunchRequest is what a session's command line is made from.
type LaunchRequest struct {
	Agent api.Agent
	// Dir is the working directory, and the value of {root}.
	Dir      string
	Language string
	// Prompt is the full first prompt. It may be empty, and may hold any bytes.
	Prompt string
	// Pointer is one short line that points at the brief. It stands in for Prompt in
	// what is typed, and in the arguments, which every user of the machine can read.
	// Without one, Prompt itself is typed.
	Pointer string
	// PromptFile holds Prompt, wherever there is a Pointer.
	PromptFile string
	// Protected are folders that programs outside the agent's sandbox trust, and that it must not write.
	Protected []string
	// Tools is the agent-side MCP server, or nil.
	Tools *ToolServer
	// OneShot asks for the command line of "launch", which has no typist.
	OneShot bool
	// SessionDir is a private folder outside every working tree, for files that the
	// agent is pointed at. It outlives the session.
	SessionDir string
	// Env is the environment that the agent will have.
	Env []string
	// NewConversation is a fresh UUID, for an agent that lets its conversation be named.
	NewConversation string
	// Resume, if set, is the conversation to go on with, as Conversation found it.
	Resume string
}

// ToolServer is an MCP server that the agent starts on stdio.
type ToolServer struct {
	// Name holds only letters, digits, "_" and "-".
	Name, Command string
	Args          []string
	// Env holds KEY=value entries. They appear on the command line, so none may be secret.
	Env []string
	// Offers names its tools.
	Offers []string
}

func (t *ToolServer) variables() map[string]string {
	values := map[string]string{}
	for _, entry := range t.Env {
		key, value, _ := strings.Cut(entry, "=")
		values[key] = value
	}
	return values
}

// Launch is how to start an agent.
type Launch struct {
	// Command, if set, is run in place of the agent's executable, as an interpreter is.
	Command string
	Args    []string
	// ShownArgs is Args with "{prompt}" in the prompt's place, for the journal.
	ShownArgs []string
	// Typed is to be typed once the agent can take it. It is empty when the prompt is in Args.
	Typed string
	// Wrapper, if set, makes the command line this program, Wrapper, the agent's
	// executable and Args.
	Wrapper []string
}

// argument is one word of a command line before expansion.
type argument struct {
	text string
	// template is true where placeholders expand.
	template bool
	// required keeps a {prompt} argument, empty, when there is no prompt for it.
	required bool
}

func literals(texts ...string) []argument  { return arguments(texts, false) }
func templates(texts ...string) []argument { return arguments(texts, true) }

func arguments(texts []string, template bool) []argument {
	args := make([]argument, len(texts))
	for i, text := range texts {
		args[i] = argument{text: text, template: template}
	}
	return args
}

func (a argument) holdsPrompt() bool {
	return a.template && strings.Contains(a.text, promptPlaceholder)
}

func holdsPrompt(args []string) bool {
	return slices.ContainsFunc(templates(args...), argument.holdsPrompt)
}

// splitOptions parts configured arguments at "--", for an agent that takes one
// prompt as an operand. A bare {prompt} moves among the operands, where any text is
// safe, and one is added unless the arguments place the prompt elsewhere.
func splitOptions(configured []string) (options, operands []string) {
	options = configured
	if at := slices.Index(configured, "--"); at >= 0 {
		options, operands = configured[:at], configured[at+1:]
	}
	options = slices.DeleteFunc(slices.Clone(options), func(arg string) bool { return arg == promptPlaceholder })
	if !holdsPrompt(options) && !holdsPrompt(operands) {
		operands = append(slices.Clone(operands), promptPlaceholder)
	}
	return options, operands
}

// afterOptions ends the options, if there are operands to follow them.
func afterOptions(operands []string) []argument {
	if len(operands) == 0 {
		return nil
	}
	return append(literals("--"), templates(operands...)...)
}

// withPromptSuffix adds text after the prompt among operands.
func withPromptSuffix(operands []string, suffix string) []string {
	operands = slices.Clone(operands)
	if at := slices.Index(operands, promptPlaceholder); at >= 0 {
		operands[at] += suffix
	}
	return operands
}

// hasOption reports whether one of names is among options, alone or as NAME=VALUE.
func hasOption(options []string, names ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return slices.Contains(names, name)
	})
}

// Launch builds the command line. Placeholders expand once, so never inside the
// prompt or a path. The prompt itself goes only where the configured arguments
// place it. An argument that holds {prompt} is dropped when nothing goes there.
func (a *Adapter) Launch(request LaunchRequest) Launch {
	args := a.arguments(request)
	pointer := a.pointer(request)
	launch := Launch{Args: []string{}, ShownArgs: []string{}}
	if a.wrapper != nil {
		launch.Wrapper = a.wrapper(request)
	}
	var prompt string
	switch {
	case request.Prompt == "" || a.wrapper != nil:
	case holdsPrompt(request.Agent.Args) && fitsArguments(request.Prompt, args):
		prompt = request.Prompt
	case a.long != nil && !request.OneShot && len(request.Prompt) > answerBytesMax && len(request.Prompt) <= argumentBytesMax:
		launch.Typed = a.long(request)
	case pointer != "" && fitsArguments(pointer, args):
		prompt = pointer
	case a.TypesWhole(request.Prompt):
		launch.Typed = request.Prompt
	default:
		launch.Typed = cmp.Or(request.Pointer, request.Prompt)
	}
	passed, shown := request.expander(prompt), request.expander(promptPlaceholder)
	for _, arg := range args {
		switch {
		case !arg.template:
			launch.add(arg.text, arg.text)
		case prompt != "" || !arg.holdsPrompt():
			launch.add(passed.Replace(arg.text), shown.Replace(arg.text))
		case arg.required:
			launch.add("", "")
		}
	}
	// A "--" that only introduced the prompt goes with it.
	if last := len(launch.Args) - 1; last >= 0 && prompt == "" && launch.Args[last] == "--" && args[len(args)-1].holdsPrompt() {
		launch.Args, launch.ShownArgs = launch.Args[:last], launch.ShownArgs[:last]
	}
	return launch
}

// pointer is what stands in for the prompt in the arguments.
func (a *Adapter) pointer(request LaunchRequest) string {
	if a.fetch == nil || request.Pointer == "" || request.PromptFile == "" {
		return request.Pointer
	}
	return request.Pointer + " " + a.fetch(request)
}

// TypesWhole reports whether prompt itself is to be typed, rather than a pointer to it.
func (a *Adapter) TypesWhole(prompt string) bool {
	return a.TypesWholePrompt && len(prompt) <= argumentBytesMax
}

// Prepare writes what the agent is pointed at into request.SessionDir, and returns
// the variables to add to its environment.
func (a *Adapter) Prepare(request LaunchRequest) ([]string, error) {
	if a.prepare == nil {
		return nil, nil
	}
	return a.prepare(request)
}

func (l *Launch) add(passed, shown string) {
	l.Args = append(l.Args, passed)
	l.ShownArgs = append(l.ShownArgs, shown)
}

// onlyPointed reports whether the prompt can be neither typed nor an argument.
func (r LaunchRequest) onlyPointed() bool {
	return r.OneShot && r.PromptFile != "" && !holdsPrompt(r.Agent.Args)
}

func (r LaunchRequest) expander(prompt string) *strings.Replacer {
	return strings.NewReplacer(promptPlaceholder, prompt, "{root}", r.Dir, "{agent}", string(r.Agent.ID), "{lang}", cmp.Or(r.Language, "en"))
}

// fitsArguments reports whether args have a place for prompt where it arrives
// whole and cannot be taken for an option.
func fitsArguments(prompt string, args []argument) bool {
	if strings.Contains(prompt, "\x00") || !utf8.ValidString(prompt) {
		return false
	}
	size, optionsEnded := 0, false
	for _, arg := range args {
		optionsEnded = optionsEnded || arg.text == "--"
		if !arg.holdsPrompt() {
			continue
		}
		if !optionsEnded && strings.HasPrefix(prompt, "-") && strings.HasPrefix(arg.text, promptPlaceholder) {
			return false
		}
		size += len(arg.text) + strings.Count(arg.text, promptPlaceholder)*len(prompt)
	}
	return size > 0 && size <= argumentBytesMax
}

// Policy says how the agent is kept running outside a session.
func (a *Adapter) Policy() api.LaunchPolicy {
	if a.ID == AntigravityID {
		return api.LaunchPolicy{Mode: api.LaunchBusSupervised}
	}
	return api.LaunchPolicy{Mode: api.LaunchOneShot}
}

// Plan is Launch for a session and a one-shot launch alike. Nobody types into a one-shot
// launch, so an agent with no arguments gets the pointer as its only one. Typed is
// still set where the configured arguments leave no place for it.
func (a *Adapter) Plan(request LaunchRequest) Launch {
	launch := a.Launch(request)
	if !request.OneShot || launch.Typed == "" || len(request.Agent.Args) > 0 {
		return launch
	}
	request.Agent.Args = []string{promptPlaceholder}
	request.Prompt = request.Pointer
	return a.Launch(request)
}

// Passable returns what of the prompt can be an argument of any program: all of
// it, the pointer in its place, or nothing.
func (r LaunchRequest) Passable() string {
	for _, text := range []string{r.Prompt, r.Pointer} {
		if r.Prompt != "" && text != "" && fitsArguments(text, templates(promptPlaceholder)) {
			return text
		}
	}
	return ""
}
