package commands

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// launcher is an agent whose executable has been found.
type launcher struct {
	agent api.Agent
	// adapter is generic-cli for an external one, whose terminal is read that way.
	adapter  *adapters.Adapter
	resolved string
	// external is nil for a built-in adapter, and found is what it detected.
	external *external.Agent
	found    external.Found
}

// findLauncher resolves an agent and finds its executable, for a session. There is
// no fallback: the strongest source that names a command decides.
func (c *Call) findLauncher(p project, user schemas.UserConfig, id schemas.AgentID) (launcher, error) {
	return c.findLauncherFor(p, user, id, false)
}

// onWorker is findLauncher for an agent that need only be registered here, since a worker picks its command.
func (p project) onWorker(id schemas.AgentID) (l launcher, err error) {
	registered, _ := p.Agent(id)
	l.agent.AgentRef = schemas.AgentRef{ID: id, Adapter: registered.Adapter, CommandSource: schemas.SourceWorker}
	return l, p.checkAgent(schemas.Implementer, id)
}

// launcherFinder is findLauncher that looks for each agent once, as an external adapter is a process to run.
func (c *Call) launcherFinder(p project, user schemas.UserConfig) func(schemas.AgentID) (launcher, error) {
	found := map[schemas.AgentID]func() (launcher, error){}
	return func(id schemas.AgentID) (launcher, error) {
		if found[id] == nil {
			found[id] = sync.OnceValues(func() (launcher, error) { return c.findLauncher(p, user, id) })
		}
		return found[id]()
	}
}

// findLauncherFor is findLauncher for a session or a one-shot launch. An external
// adapter is asked for a trial plan, so that it is refused before anything is made.
func (c *Call) findLauncherFor(p project, user schemas.UserConfig, id schemas.AgentID, oneShot bool) (l launcher, err error) {
	if l.agent, err = adapters.Resolve(p.ProjectConfig, user, id); err != nil {
		return l, err
	}
	l.adapter, l.external, err = c.adapterOf(user, l.agent)
	switch {
	case err != nil, l.agent.Adapter == schemas.BusAdapter:
	case l.external == nil:
		l.resolved, err = adapters.Locate(l.agent, c.env, c.root)
	case p.distrust != nil:
		err = p.distrust // Its detect might run the command.
	default:
		l.found, err = l.external.Check(c.ctx, external.Checks{Configuration: true, Trial: external.Trial(c.root, oneShot)})
		l.resolved = l.found.ResolvedCommand
	}
	return l, err
}

// adapterOf finds an agent's adapter, and runs nothing. The second result is nil
// for a built-in one.
func (c *Call) adapterOf(user schemas.UserConfig, agent api.Agent) (*adapters.Adapter, *external.Agent, error) {
	adapter, registration, err := adapters.Lookup(user, agent.Adapter)
	if registration == nil {
		return adapter, nil, err
	}
	return adapter, external.Bind(*registration, agent, c.env, c.root), nil
}

// digest differs whenever the same agent would be started differently.
func (l launcher) digest() string {
	identity := fmt.Appendf(nil, "%q %q %q", l.agent.Adapter, l.resolved, l.agent.Args)
	if l.external != nil {
		identity = fmt.Appendf(identity, " %s %s", l.external.Digest(), l.found.Identity())
	}
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:8])
}

// launch works out the command line, of a session or of request.OneShot. Its fault
// is the adapter's.
func (l launcher) launch(ctx context.Context, request adapters.LaunchRequest) (adapters.Launch, error) {
	if l.external != nil {
		return l.external.Launch(ctx, l.found, request)
	}
	return l.adapter.Plan(request), nil
}

// policy says how the agent is kept running outside a session.
func (l launcher) policy(ctx context.Context) (api.LaunchPolicy, error) {
	if l.external != nil {
		return l.external.Policy(ctx)
	}
	return l.adapter.Policy(), nil
}

// adapterInfos describes the adapters that the caller can use, and runs none of them.
func (c *Call) adapterInfos() []api.AdapterInfo {
	user, _ := c.readUser() // A command that needs the file reports its faults.
	return adapters.Infos(user.Adapters...)
}

// checkTakesDuties refuses an agent that has no session, in which a duty is answered.
func (l launcher) checkTakesDuties() error {
	if l.agent.Adapter != schemas.BusAdapter {
		return nil
	}
	return schemas.Errorf(schemas.CodeUnsupportedCapability, "%s works from the bus, and this needs an agent in a terminal", l.agent.ID).
		WithHint("name an agent that can be started")
}

// findTrustedLauncher is findLauncher with the configuration as it is now.
func (c *Call) findTrustedLauncher(id schemas.AgentID) (launcher, error) {
	p, err := c.trustedProject()
	if err != nil {
		return launcher{}, err
	}
	user, err := c.readUser()
	if err != nil {
		return launcher{}, err
	}
	return c.findLauncher(p, user, id)
}
