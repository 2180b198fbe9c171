package config

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Launcher is an agent whose executable has been found.
type Launcher struct {
	Agent api.Agent
	// Adapter is generic-cli for an external one, whose terminal is read that way.
	Adapter  *adapters.Adapter
	Resolved string
	// external is nil for a built-in adapter, and found is what it detected.
	external *external.Agent
	found    external.Found
}

// FindLauncher resolves an agent and finds its executable, for a session. There is
// no fallback: the strongest source that names a command decides.
func FindLauncher(c *call.Call, p Project, user schemas.UserConfig, id schemas.AgentID) (Launcher, error) {
	return FindLauncherFor(c, p, user, id, false)
}

// OnWorker is FindLauncher for an agent that need only be registered here, since a worker picks its command.
func (p Project) OnWorker(id schemas.AgentID) (l Launcher, err error) {
	registered, _ := p.Agent(id)
	l.Agent.AgentRef = schemas.AgentRef{ID: id, Adapter: registered.Adapter, CommandSource: schemas.SourceWorker}
	return l, p.CheckAgent(schemas.Implementer, id)
}

// LauncherFinder is FindLauncher that looks for each agent once, as an external adapter is a process to run.
func LauncherFinder(c *call.Call, p Project, user schemas.UserConfig) func(schemas.AgentID) (Launcher, error) {
	found := map[schemas.AgentID]func() (Launcher, error){}
	return func(id schemas.AgentID) (Launcher, error) {
		if found[id] == nil {
			found[id] = sync.OnceValues(func() (Launcher, error) { return FindLauncher(c, p, user, id) })
		}
		return found[id]()
	}
}

// FindLauncherFor is FindLauncher for a session or a one-shot launch. An external
// adapter is asked for a trial plan, so that it is refused before anything is made.
func FindLauncherFor(c *call.Call, p Project, user schemas.UserConfig, id schemas.AgentID, oneShot bool) (l Launcher, err error) {
	if l.Agent, err = adapters.Resolve(p.ProjectConfig, user, id); err != nil {
		return l, err
	}
	l.Adapter, l.external, err = AdapterOf(c, user, l.Agent)
	switch {
	case err != nil, l.Agent.Adapter == schemas.BusAdapter:
	case l.external == nil:
		l.Resolved, err = adapters.Locate(l.Agent, c.Env, c.Root)
	case p.Distrust != nil:
		err = p.Distrust // Its detect might run the command.
	default:
		l.found, err = l.external.Check(c.Ctx, external.Checks{Configuration: true, Trial: external.Trial(c.Root, oneShot)})
		l.Resolved = l.found.ResolvedCommand
	}
	return l, err
}

// AdapterOf finds an agent's adapter, and runs nothing. The second result is nil
// for a built-in one.
func AdapterOf(c *call.Call, user schemas.UserConfig, agent api.Agent) (*adapters.Adapter, *external.Agent, error) {
	adapter, registration, err := adapters.Lookup(user, agent.Adapter)
	if registration == nil {
		return adapter, nil, err
	}
	return adapter, external.Bind(*registration, agent, c.Env, c.Root), nil
}

// Digest differs whenever the same agent would be started differently.
func (l Launcher) Digest() string {
	identity := fmt.Appendf(nil, "%q %q %q", l.Agent.Adapter, l.Resolved, l.Agent.Args)
	if l.external != nil {
		identity = fmt.Appendf(identity, " %s %s", l.external.Digest(), l.found.Identity())
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(identity))
}

// Launch works out the command line, of a session or of request.OneShot. Its fault
// is the adapter's.
func (l Launcher) Launch(ctx context.Context, request adapters.LaunchRequest) (adapters.Launch, error) {
	if l.external != nil {
		return l.external.Launch(ctx, l.found, request)
	}
	return l.Adapter.Plan(request), nil
}

// Policy says how the agent is kept running outside a session.
func (l Launcher) Policy(ctx context.Context) (api.LaunchPolicy, error) {
	if l.external != nil {
		return l.external.Policy(ctx)
	}
	return l.Adapter.Policy(), nil
}

// AdapterInfos describes the adapters that the caller can use, and runs none of them.
func AdapterInfos(c *call.Call) []api.AdapterInfo {
	user, _ := ReadUser(c) // A command that needs the file reports its faults.
	return adapters.Infos(user.Adapters...)
}

// CheckTakesDuties refuses an agent that has no session, in which a duty is answered.
func (l Launcher) CheckTakesDuties() error {
	if l.Agent.Adapter != schemas.BusAdapter {
		return nil
	}
	return schemas.Errorf(schemas.CodeUnsupportedCapability, "%s works from the bus, and this needs an agent in a terminal", l.Agent.ID).
		WithHint("name an agent that can be started")
}

// FindTrustedLauncher is FindLauncher with the configuration as it is now.
func FindTrustedLauncher(c *call.Call, id schemas.AgentID) (Launcher, error) {
	p, user, err := ReadTrusted(c)
	if err != nil {
		return Launcher{}, err
	}
	return FindLauncher(c, p, user, id)
}
