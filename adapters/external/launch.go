package external

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

const (
	// telltaleBytes of text are not in both a prompt and an argument by chance.
	telltaleBytes = 16
	// shownBytesMax is the longest argument that the journal keeps.
	shownBytesMax     = 1 << 10
	promptPlaceholder = "{prompt}"
)

// Trial is a launch to plan before the real one is known, so that an adapter that
// breaks the contract is refused before anything is made.
func Trial(dir string, oneShot bool) *adapters.LaunchRequest {
	return &adapters.LaunchRequest{Dir: dir, OneShot: oneShot, Prompt: "This prompt tries the adapter's plan.\nNo agent is started with it."}
}

// plan is the answer to resolveLaunch and resolveSessionLaunch.
type plan struct {
	Command              string   `json:"command"`
	Prefix               []string `json:"prefix"`
	Args                 []string `json:"args"`
	Cwd                  string   `json:"cwd"`
	ResolvedCommand      string   `json:"resolvedCommand"`
	InitialInputConsumed *bool    `json:"initialInputConsumed"`
}

type launchParams struct {
	Root          string          `json:"root"`
	Prompt        *string         `json:"prompt,omitzero"`
	InitialPrompt *string         `json:"initialPrompt,omitzero"`
	Agent         schemas.AgentID `json:"agent"`
	Language      string          `json:"language"`
}

func launchMethod(request adapters.LaunchRequest) string {
	if request.OneShot {
		return methodOneShot
	}
	return methodSession
}

func (a *Agent) launchCall(request adapters.LaunchRequest) (call, error) {
	params := launchParams{Root: request.Dir, Agent: a.agent.ID, Language: cmp.Or(request.Language, "en")}
	prompt := request.Passable()
	switch {
	case request.OneShot && !a.Capabilities().OneShotLaunch:
		return call{}, a.lacks("oneShotLaunch", "a one-shot launch")
	case request.OneShot:
		params.Prompt = &prompt
	case !a.Capabilities().PersistentSession:
		return call{}, a.lacks("persistentSession", "a session, a task or a graph")
	default:
		params.InitialPrompt = &prompt
	}
	return call{launchMethod(request), params}, nil
}

func (a *Agent) lacks(capability, use string) error {
	return a.unsupported("lacks the capability %s, which %s needs", capability, use).
		Because(schemas.Cause{Kind: schemas.CauseAdapterUnable, Agent: a.agent.ID, Path: a.registration.Path})
}

// planned checks the adapter's plan against detection and the request.
func (a *Agent) planned(got answers, found Found, request adapters.LaunchRequest) (adapters.Launch, error) {
	method, prompt := launchMethod(request), request.Passable()
	said, err := decode[plan](got, method)
	if err != nil {
		return adapters.Launch{}, err
	}
	if request.OneShot {
		said.InitialInputConsumed = new(true)
	}
	if f := a.Fixture; f != nil && !a.Capabilities().Detection && said.Command == f.Command {
		// With no detection to agree with, a plan that is made from the fixture agrees with the fixture.
		found = Found{Command: f.Command, ResolvedCommand: said.ResolvedCommand, Prefix: f.Prefix}
	}
	if fault := cmp.Or(said.executableFault(found), said.directoryFault(request.Dir), said.argumentsFault(prompt)); fault != "" {
		return adapters.Launch{}, a.fault("breaks the contract in %s: %s", method, fault)
	}
	runner := a.agent
	runner.Command = said.Command
	launch := adapters.Launch{Args: append(slices.Clip(said.Prefix), said.Args...)}
	if launch.Command, err = adapters.Locate(runner, a.env, a.root); err != nil {
		return adapters.Launch{}, err
	}
	if request.Prompt != "" && (prompt == "" || !*said.InitialInputConsumed) {
		launch.Typed = cmp.Or(request.Pointer, request.Prompt)
	}
	for _, arg := range launch.Args {
		launch.ShownArgs = append(launch.ShownArgs, a.shown(arg, prompt, request.Dir, found))
	}
	return launch, nil
}

func (p plan) executableFault(found Found) string {
	switch runtime := cmp.Or(found.RuntimeCommand, found.ResolvedCommand); {
	case p.Command != runtime && p.Command != found.Command:
		return differs("command", p.Command, "detection's is", runtime)
	case p.ResolvedCommand != found.ResolvedCommand:
		return differs("resolvedCommand", p.ResolvedCommand, "detection's is", found.ResolvedCommand)
	case !slices.Equal(p.Prefix, found.Prefix):
		return oneLine(fmt.Sprintf("prefix is %q, but detection's is %q", p.Prefix, found.Prefix))
	default:
		return ""
	}
}

func (p plan) directoryFault(dir string) string {
	// An adapter may have resolved the links in a folder's name.
	if filepath.Clean(p.Cwd) == filepath.Clean(dir) || p.Cwd == platform.RealPath(dir) {
		return ""
	}
	return differs("cwd", p.Cwd, "the working directory is", dir)
}

func (p plan) argumentsFault(prompt string) string {
	switch passed := Holds(p.Args, prompt); {
	case p.Args == nil:
		return "args must be a list of strings"
	case Holds(p.Args, "\x00") || Holds(p.Prefix, "\x00"):
		return "an argument holds a NUL character"
	case p.InitialInputConsumed == nil:
		return "initialInputConsumed must be true or false"
	case *p.InitialInputConsumed && !passed:
		return "the prompt counts as consumed, but no argument holds all of it"
	case !*p.InitialInputConsumed && passed && len(prompt) >= telltaleBytes:
		return "initialInputConsumed is false, but an argument holds the prompt, which would arrive twice"
	default:
		return ""
	}
}

// Holds reports whether one argument holds all of text. No text is always held.
func Holds(args []string, text string) bool {
	return text == "" || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, text) })
}

func differs(field, got, source, want string) string {
	if got == "" {
		return fmt.Sprintf("%s is missing, and %s %q", field, source, want)
	}
	return fmt.Sprintf("%s is %q, but %s %q", field, clip(got, messageBytesMax), source, want)
}

// shown is an argument as the journal may keep it: without the prompt, and without
// an excerpt or a quoted copy that the adapter made of it.
func (a *Agent) shown(arg, prompt, dir string, found Found) string {
	if prompt == "" || slices.Contains(a.agent.Args, arg) || slices.Contains(found.Prefix, arg) {
		return arg
	}
	arg = strings.ReplaceAll(arg, prompt, promptPlaceholder)
	if len(arg) > shownBytesMax {
		return promptPlaceholder
	}
	// The prompt names the directory too.
	for part := range strings.SplitSeq(arg, dir) {
		for i := range max(0, len(part)-telltaleBytes+1) {
			if strings.Contains(prompt, part[i:i+telltaleBytes]) {
				return promptPlaceholder
			}
		}
	}
	return arg
}
