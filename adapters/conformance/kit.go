// Package conformance tries an adapter against Adapter Contract v1, built-in and
// external ones alike. It needs no network and starts no agent: each plan is really
// spawned, on a stand-in that notes what reached it.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The prompts hold what a shell, a template or a careless quoting would change.
const (
	awkwardPrompt = "Conformance: keep \"double\", 'single' and `back` quotes, $HOME, $(echo no), a\\b, 100%s; {root} {prompt} $& é 日本語\n\n- a second paragraph"
	pointer       = "This line stands for a prompt that is typed, or too long for an argument."
	// longPromptLines of awkwardPrompt are more than any system takes in one argument.
	longPromptLines = 1500
)

// Kit is what the cases run with.
type Kit struct {
	// Env is the environment of an external adapter.
	Env []string
	// Executable is this program, for a plan with a wrapper.
	Executable string
	// Args are the stand-in agent's configured arguments.
	Args []string
}

// Builtin tries a built-in adapter. The error is for a kit that could not run.
func (k Kit) Builtin(ctx context.Context, adapter *adapters.Adapter) (api.AdapterConformanceResult, error) {
	listed := api.ListedAdapter{AdapterInfo: adapter.Info(), Kind: api.AdapterBuiltin}
	return k.try(ctx, listed, func(s *stage, agent api.Agent) subject {
		return builtin{adapter: adapter, agent: agent, env: s.env, root: s.work}
	})
}

// File tries the external adapter that external.Exact gave, registered or not.
func (k Kit) File(ctx context.Context, path string) (api.AdapterConformanceResult, error) {
	registration, err := external.Load(ctx, path, k.Env)
	listed := external.Listed(registration)
	if err != nil {
		return api.AdapterConformanceResult{Adapter: listed, Cases: []api.ConformanceCase{outcome("description", err)}}, ctx.Err()
	}
	return k.try(ctx, listed, func(s *stage, agent api.Agent) subject {
		bound := external.Bind(registration, agent, k.Env, s.work)
		// Load has found Node for a module. A command that is missing gets no fixture in its place.
		if node, err := external.Node(k.Env); err == nil && listed.Kind == api.AdapterModule && agent.Command == s.standIn {
			bound.Fixture = s.fixture(node)
		}
		return outside{bound}
	})
}

// trial is one adapter on one stage.
type trial struct {
	*stage
	// present is bound to the stand-in, and absent to a command that is not there.
	present, absent subject
}

func (k Kit) try(ctx context.Context, listed api.ListedAdapter, bind func(*stage, api.Agent) subject) (api.AdapterConformanceResult, error) {
	out := api.AdapterConformanceResult{Adapter: listed}
	s, err := newStage(k)
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(s.top)
	agent := api.Agent{AgentRef: schemas.AgentRef{ID: "stand-in", Adapter: listed.ID, Command: s.standIn}, Args: k.Args}
	missing := agent
	missing.Command = s.missing
	t := trial{stage: s, present: bind(s, agent), absent: bind(s, missing)}
	for _, c := range t.cases(listed.Capabilities) {
		if c.applies {
			out.Cases = append(out.Cases, outcome(c.name, c.run(ctx)))
		}
	}
	return out, ctx.Err()
}

type testCase struct {
	name    string
	applies bool
	run     func(context.Context) error
}

func (t trial) cases(can schemas.Capabilities) []testCase {
	launches := func(request adapters.LaunchRequest) func(context.Context) error {
		return func(ctx context.Context) error { return t.launch(ctx, request) }
	}
	return []testCase{
		{"description", true, func(context.Context) error { return nil }}, // Loading it was the check.
		{"detection", can.Detection, t.detection},
		{"missing-executable", can.Detection, t.missingExecutable},
		{"configuration", can.Configuration, t.present.Validate},
		{"launch-policy", true, t.present.policy},
		{"session-launch", can.PersistentSession, launches(adapters.LaunchRequest{Prompt: awkwardPrompt, Pointer: pointer})},
		{"session-without-prompt", can.PersistentSession, launches(adapters.LaunchRequest{})},
		{"session-long-prompt", can.PersistentSession, launches(adapters.LaunchRequest{Prompt: strings.Repeat(awkwardPrompt, longPromptLines), Pointer: pointer})},
		{"one-shot-launch", can.OneShotLaunch, launches(adapters.LaunchRequest{Prompt: awkwardPrompt, Pointer: pointer, OneShot: true})},
		{"no-side-effects", true, t.noSideEffects},
	}
}

func outcome(name string, err error) api.ConformanceCase {
	if fault := schemas.AsError(err); fault != nil {
		return api.ConformanceCase{Name: name, Reason: fault.Message, Details: fault.Details}
	}
	return api.ConformanceCase{Name: name, OK: true}
}

func (t trial) detection(ctx context.Context) error {
	found, err := t.present.detect(ctx)
	if err == nil && !platform.SameFile(found[0], t.standIn) && !slices.ContainsFunc(found, t.isScript) {
		return fmt.Errorf("it detects %q, which is not the configured command", found[0])
	}
	return err
}

func (t trial) missingExecutable(ctx context.Context) error {
	found, err := t.absent.detect(ctx)
	switch {
	case schemas.HasCode(err, schemas.CodeExecutableNotFound), schemas.HasCode(err, schemas.CodeExecutableNotRunnable):
		return nil
	case err != nil:
		return err
	case t.bringsItsOwnAgent(ctx, found):
		return nil
	default:
		return fmt.Errorf("it says that a command which does not exist is available, as %q", found[0])
	}
}

// bringsItsOwnAgent reports whether a module has no use for the configured command:
// it takes the fixture where there is one, and has otherwise found a file that exists.
func (t trial) bringsItsOwnAgent(ctx context.Context, found []string) bool {
	if _, err := os.Stat(found[0]); err != nil || slices.Contains(found, t.missing) {
		return false
	}
	withFixture, _ := t.present.detect(ctx)
	return slices.ContainsFunc(withFixture, t.isScript)
}

// launch plans, spawns, and compares what arrived with what was asked for.
func (t trial) launch(ctx context.Context, request adapters.LaunchRequest) error {
	request, err := t.complete(request)
	if err != nil {
		return err
	}
	launch, env, err := t.present.plan(ctx, request)
	if err != nil {
		return err
	}
	if request.Prompt != "" {
		env = append(env, "STAND_IN_AWAITS_PROMPT=1")
	}
	seen, err := t.spawn(ctx, launch, env)
	switch {
	case err != nil:
		return err
	case !platform.SameFile(seen.dir, t.work):
		return fmt.Errorf("the agent started in %q, not in the working directory", seen.dir)
	default:
		return promptFault(request, launch, seen)
	}
}

// promptFault requires the prompt, or the pointer in its place, to arrive once.
func promptFault(request adapters.LaunchRequest, launch adapters.Launch, seen sighting) error {
	text := cmp.Or(request.Passable(), request.Prompt)
	arrived := external.Holds(seen.args, text) || external.Holds(seen.args, cmp.Or(request.Pointer, text)) || seen.prompted == request.Prompt
	switch {
	case request.Prompt == "" && launch.Typed != "":
		return errors.New("there was no prompt, but text would be typed")
	case request.Prompt == "":
		return nil
	case external.Holds(launch.ShownArgs, text):
		return errors.New("the journal would hold the prompt")
	case !arrived && (request.OneShot || launch.Typed == ""):
		return errors.New("the prompt did not reach the agent, and would not be typed")
	case arrived && launch.Typed != "":
		return errors.New("the prompt reached the agent, and would be typed as well")
	default:
		return nil
	}
}

// noSideEffects goes last, and judges all the calls before it.
func (t trial) noSideEffects(context.Context) error {
	left, err := os.ReadDir(t.work)
	if len(left) > 0 {
		return fmt.Errorf("it left %q in the working directory, where it could end up in a commit", left[0].Name())
	}
	return err
}
