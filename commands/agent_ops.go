package commands

import (
	"cmp"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// agents resolves every registered agent. One that cannot be resolved keeps its
// name and adapter, and has its reason in the second result.
func (c *Call) agents(p project) ([]api.Agent, []error, error) {
	user, err := c.readUser()
	if err != nil {
		return nil, nil, err
	}
	agents, faults := make([]api.Agent, len(p.Agents)), make([]error, len(p.Agents))
	for i, registered := range p.Agents {
		agents[i], faults[i] = adapters.Resolve(p.ProjectConfig, user, registered.ID)
		if faults[i] != nil {
			agents[i] = api.Agent{AgentRef: schemas.AgentRef{ID: registered.ID, Adapter: registered.Adapter, CommandSource: schemas.SourceAdapter}}
		}
	}
	return agents, faults, nil
}

// checkAgents probes every registered agent, unless the configuration that
// names their commands is not trusted.
func (c *Call) checkAgents(p project) ([]api.CheckedAgent, error) { return c.probeAgents(p, true) }

// probeAgents asks external adapters to detect and, if thorough, all that a launch would ask.
func (c *Call) probeAgents(p project, thorough bool) ([]api.CheckedAgent, error) {
	user, err := c.readUser()
	if err != nil {
		return nil, err
	}
	agents, faults, err := c.agents(p)
	checked := make([]api.CheckedAgent, len(agents))
	inParallel(agents, func(i int, agent api.Agent) {
		checked[i].Agent = agent
		if fault := schemas.AsError(cmp.Or(p.distrust, faults[i])); fault != nil {
			checked[i].Detection = api.Detection{Code: fault.Code, Details: fault.Message + "; " + fault.Hint, Hint: fault.Hint}
		} else {
			checked[i].Detection = c.detect(user, agent, thorough)
		}
	})
	return checked, err
}

func (c *Call) detect(user schemas.UserConfig, agent api.Agent, thorough bool) api.Detection {
	if agent.Adapter == schemas.BusAdapter {
		return api.Detection{Available: true}
	}
	_, bound, _ := c.adapterOf(user, agent)
	if bound == nil {
		return adapters.Detect(c.ctx, agent, c.env, c.root)
	}
	checks, sessionless := external.Checks{Version: true}, !bound.Capabilities().PersistentSession
	if thorough {
		checks.Configuration, checks.Trial = true, external.Trial(c.root, sessionless)
	}
	detection := external.Detection(bound.Check(c.ctx, checks))
	detection.Details = c.redact(detection.Details)
	if detection.Available && sessionless {
		detection.Warning = "its adapter lacks the capability persistentSession, so it can take no task"
	}
	return detection
}

func agentList(c *Call, _ api.None) (out api.AgentListResult, err error) {
	p, err := c.readProject()
	if err != nil {
		return out, err
	}
	out.Workflow, out.Adapters = p.Workflow, c.adapterInfos()
	out.Agents, _, err = c.agents(p)
	return out, cmp.Or(err, c.keepExistingProject(p))
}

func agentDoctor(c *Call, _ api.None) (out api.AgentDoctorResult, err error) {
	p, err := c.readProject()
	if err != nil {
		return out, err
	}
	out.Adapters = c.adapterInfos()
	out.Agents, err = c.checkAgents(p)
	return out, cmp.Or(err, c.keepExistingProject(p))
}

func agentAdd(c *Call, in api.AgentAddInput) (out api.AgentAddResult, err error) {
	in.BusOnly = in.BusOnly || in.Adapter == schemas.BusAdapter
	if in.BusOnly {
		if in.Command != "" || in.Args != nil || cmp.Or(in.Adapter, schemas.BusAdapter) != schemas.BusAdapter {
			return out, invalid("an agent that works from the bus is never started, so it has no command, arguments or other adapter")
		}
		in.Adapter = schemas.BusAdapter
	}
	agent := schemas.AgentConfig{ID: in.Agent, Adapter: cmp.Or(in.Adapter, adapters.GenericID), AgentCommand: schemas.AgentCommand{Command: in.Command, Args: in.Args}}
	user, userErr := c.readUser()
	adapter, registration, err := adapters.Lookup(user, agent.Adapter)
	if err != nil {
		err = cmp.Or(userErr, err) // A built-in adapter does not need the user's file.
	}
	if err := cmp.Or(c.refuseInSession("change the configuration"), checkAgentID(in.Agent), err); err != nil {
		return out, err
	}
	if adapter.DefaultCommand == "" && !in.BusOnly {
		agent.Command = cmp.Or(agent.Command, string(in.Agent))
	}
	if err := checkCommand(agent.ID, cmp.Or(agent.Command, adapter.DefaultCommand), agent.Args); err != nil && !in.BusOnly {
		return out, err
	}
	if registration != nil {
		if err := c.validateAdded(user, agent); err != nil {
			return out, err
		}
	}
	config, err := c.editProject(func(p *schemas.ProjectConfig) error {
		existing, found := p.Agent(agent.ID)
		if !found {
			p.Agents, out.Added = append(p.Agents, agent), true
		} else if existing.Adapter != agent.Adapter || existing.Command != agent.Command || !slices.Equal(existing.Args, agent.Args) {
			return schemas.Errorf(schemas.CodeInvalidAgentConfig, "the agent %s is already registered", agent.ID).
				WithHint("change it with \"coordinate-agents setup configure %s --command COMMAND --role none\", or edit %s", agent.ID, c.rt.repo.ConfigPath())
		}
		return nil
	})
	out.Config = c.redactProject(config)
	out.Agent, _ = out.Config.Agent(agent.ID)
	return out, err
}

// validateAdded asks an external adapter about an agent as it would be once added.
func (c *Call) validateAdded(user schemas.UserConfig, added schemas.AgentConfig) error {
	agent, err := adapters.Resolve(schemas.ProjectConfig{Agents: []schemas.AgentConfig{added}}, user, added.ID)
	if err != nil {
		return err
	}
	_, bound, _ := c.adapterOf(user, agent)
	return bound.Validate(c.ctx)
}
