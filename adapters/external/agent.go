package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const pollIntervalMsMax = 60 * 60 * 1000

// Agent is a configured agent whose adapter is external.
type Agent struct {
	program
	agent api.Agent
	root  string
	// Fixture is set only by the conformance kit.
	Fixture *Fixture
}

// Bind joins an agent to its adapter, and runs nothing. A relative command starts at root.
func Bind(registration schemas.AdapterRegistration, agent api.Agent, env []string, root string) *Agent {
	return &Agent{program: program{registration: registration, env: env}, agent: agent, root: root}
}

// Capabilities are those that were registered.
func (a *Agent) Capabilities() schemas.Capabilities { return a.registration.Capabilities }

// Found is the executable that detection settled on. Every launch must start it.
type Found struct {
	// Command is the agent's name for it, and RuntimeCommand the program that runs it.
	Command         string   `json:"command"`
	RuntimeCommand  string   `json:"runtimeCommand"`
	ResolvedCommand string   `json:"resolvedCommand"`
	Prefix          []string `json:"prefix"`
	Version         string   `json:"version"`
	// warning is as in api.Detection.
	warning string
	// Trial is the launch that Checks.Trial gave.
	Trial adapters.Launch `json:"-"`
}

// Identity differs whenever another executable would be started.
func (f Found) Identity() string {
	return fmt.Sprintf("%q %q %q %q", f.Command, f.RuntimeCommand, f.ResolvedCommand, f.Prefix)
}

// Digest differs whenever the adapter's file does.
func (a *Agent) Digest() string { return a.registration.SHA256 }

// Checks picks what Check asks, beyond finding the executable.
type Checks struct {
	Version bool
	// Configuration asks validateConfiguration, with Setup as its parameter.
	Configuration, Setup bool
	// Trial, if set, is a launch that is planned and checked, and not started.
	Trial *adapters.LaunchRequest
}

// Launch plans and checks a launch of the executable that Check found. Command is
// set, and Args begin with the prefix.
func (a *Agent) Launch(ctx context.Context, earlier Found, request adapters.LaunchRequest) (adapters.Launch, error) {
	found, err := a.Check(ctx, Checks{Trial: &request})
	if err == nil && found.Identity() != earlier.Identity() {
		err = a.about(a.fault("now detects %q, where a moment ago it detected %q", found.argv(), earlier.argv()))
	}
	return found.Trial, err
}

func (f Found) argv() []string {
	return slices.Concat([]string{cmp.Or(f.RuntimeCommand, f.Command)}, f.Prefix)
}

// Check finds the agent's executable and makes the checks, in one run of the adapter.
func (a *Agent) Check(ctx context.Context, checks Checks) (found Found, err error) {
	defer func() { err = a.about(err) }()
	calls, err := a.calls(checks)
	if err != nil {
		return found, err
	}
	if !a.Capabilities().Detection {
		if found, err = a.locate(ctx, checks.Version); err != nil {
			return found, err
		}
	}
	got, err := a.ask(ctx, calls...)
	if err == nil && a.Capabilities().Detection {
		found, err = a.detected(got)
	}
	if err == nil && checks.Configuration && a.Capabilities().Configuration {
		err = a.compatible(got)
	}
	if err == nil && checks.Trial != nil {
		found.Trial, err = a.planned(got, found, *checks.Trial)
	}
	return found, err
}

func (a *Agent) calls(checks Checks) (calls []call, err error) {
	if a.Capabilities().Detection {
		calls = append(calls, call{methodDetect, map[string]bool{"version": checks.Version}})
	}
	if checks.Configuration && a.Capabilities().Configuration {
		calls = append(calls, validateCall(checks.Setup))
	}
	if checks.Trial == nil {
		return calls, nil
	}
	launch, err := a.launchCall(*checks.Trial)
	return append(calls, launch), err
}

func validateCall(setup bool) call { return call{methodValidate, map[string]bool{"setup": setup}} }

// ask makes the calls, if the adapter is still the one that was registered.
func (a *Agent) ask(ctx context.Context, calls ...call) (answers, error) {
	if err := Verify(a.registration); err != nil || calls == nil {
		return answers{}, err
	}
	got := a.run(ctx, a.config(), slices.Concat([]call{{method: methodDescribe}}, calls)...)
	described, err := a.description(got)
	if err == nil && (described.ID != a.registration.ID || described.Capabilities != a.Capabilities()) {
		err = a.changed("its ID or capabilities are not those that were registered")
	}
	return got, err
}

// config names the command so that it means the same in any folder. An adapter
// that does not detect is given the path that its plans must name.
func (a *Agent) config() *config {
	command := adapters.Anchor(a.agent.Command, a.env, a.root)
	if !a.Capabilities().Detection {
		path, _ := adapters.Locate(a.agent, a.env, a.root)
		command = cmp.Or(path, command)
	}
	return &config{Command: command, Args: a.agent.Args, Fixture: a.Fixture}
}

// locate stands in for the detect of an adapter that has none.
func (a *Agent) locate(ctx context.Context, version bool) (Found, error) {
	path, err := adapters.Locate(a.agent, a.env, a.root)
	found := Found{Command: path, ResolvedCommand: path}
	if err == nil && version {
		probed := adapters.Detect(ctx, a.agent, a.env, a.root)
		found.Version, found.warning = string(probed.Version), probed.Warning
	}
	return found, err
}

// refusal is how detect and validateConfiguration say why not.
type refusal struct {
	Code    string `json:"code"`
	Details string `json:"details"`
}

// explain words the refusal. Its code is the error's if it is one of those allowed,
// and the first of them is otherwise.
func (r refusal) explain(allowed ...schemas.Code) (code schemas.Code, reason string) {
	code, reason = allowed[0], oneLine(cmp.Or(r.Details, "it gives no reason"))
	if slices.Contains(allowed, schemas.Code(r.Code)) {
		code = schemas.Code(r.Code)
	} else if r.Code != "" {
		reason += " (" + oneLine(r.Code) + ")"
	}
	return code, reason
}

func (a *Agent) detected(got answers) (Found, error) {
	said, err := decode[struct {
		Available *bool `json:"available"`
		Found
		refusal
	}](got, methodDetect)
	switch {
	case err != nil:
		return Found{}, err
	case said.Available == nil:
		return Found{}, a.fault("must answer detect with available, true or false")
	case !*said.Available:
		code, reason := said.explain(schemas.CodeExecutableNotFound, schemas.CodeExecutableNotRunnable, schemas.CodeAuthRequired)
		return Found{}, a.failure(code, "cannot use %q, the command of agent %s: %s", a.agent.Command, a.agent.ID, reason).
			Because(schemas.Cause{Kind: schemas.CauseAgentBroken, Agent: a.agent.ID})
	case said.Command == "" || said.ResolvedCommand == "":
		return Found{}, a.fault("must give command and resolvedCommand when detect says available")
	}
	said.Version = oneLine(said.Version)
	return said.Found, nil
}

func (a *Agent) compatible(got answers) error {
	said, err := decode[struct {
		Compatible *bool `json:"compatible"`
		refusal
	}](got, methodValidate)
	switch {
	case err != nil:
		return err
	case said.Compatible == nil:
		return a.fault("must answer validateConfiguration with compatible, true or false")
	case *said.Compatible:
		return nil
	}
	code, reason := said.explain(schemas.CodeInvalidAdapterConfig, schemas.CodeUnsupportedCapability)
	return a.failure(code, "refuses the configuration of agent %s: %s", a.agent.ID, reason).
		Because(schemas.Cause{Kind: schemas.CauseAdapterRefuses, Agent: a.agent.ID, Adapter: a.registration.ID})
}

// Validate asks whether a new agent's configuration will do, installed or not.
func (a *Agent) Validate(ctx context.Context) error {
	if !a.Capabilities().Configuration {
		return a.about(Verify(a.registration))
	}
	got, err := a.ask(ctx, validateCall(true))
	if err == nil {
		err = a.compatible(got)
	}
	return a.about(err)
}

// Policy asks launchPolicy.
func (a *Agent) Policy(ctx context.Context) (policy api.LaunchPolicy, err error) {
	got, err := a.ask(ctx, call{method: methodPolicy})
	if err == nil {
		policy, err = decode[api.LaunchPolicy](got, methodPolicy)
	}
	switch ms := policy.PollIntervalMs; {
	case err != nil:
	case policy.Mode != api.LaunchOneShot && policy.Mode != api.LaunchBusSupervised:
		err = a.fault("gives the launch mode %q; the modes are %s and %s", oneLine(string(policy.Mode)), api.LaunchOneShot, api.LaunchBusSupervised)
	case ms != nil && (*ms < 1 || *ms > pollIntervalMsMax):
		err = a.fault("gives a pollIntervalMs of %d; it must be from 1 to %d", *ms, pollIntervalMsMax)
	}
	return policy, a.about(err)
}

// Detection puts what Check returned as discovery and the doctor show it.
func Detection(found Found, err error) api.Detection {
	if fault := schemas.AsError(err); fault != nil {
		return api.Detection{Code: fault.Code, Details: fault.Message + "; " + fault.Hint, Problem: fault.Message, Hint: fault.Hint}
	}
	return api.Detection{
		Available: true, ResolvedCommand: schemas.Optional(found.ResolvedCommand), Version: schemas.Optional(found.Version), Warning: found.warning,
	}
}

func (a *Agent) about(err error) error {
	if known, ok := errors.AsType[*schemas.Error](err); ok {
		known.Agent, known.Adapter, known.Command = a.agent.ID, a.registration.ID, a.agent.Command
	}
	return err
}
