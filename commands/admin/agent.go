package admin

import (
	"cmp"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// AgentList shows the registered agents with their commands, and runs none.
func AgentList(c *call.Call, _ api.None) (out api.AgentListResult, err error) {
	p, user, err := config.Read(c)
	if err != nil {
		return out, err
	}
	out.Workflow, out.Adapters = p.Workflow, config.AdapterInfos(c)
	out.Agents, _ = config.ResolveAgents(p, user)
	return out, config.KeepExistingProject(c, p)
}

// AgentDoctor probes every registered agent.
func AgentDoctor(c *call.Call, _ api.None) (out api.AgentDoctorResult, err error) {
	p, err := config.ReadProject(c)
	if err != nil {
		return out, err
	}
	out.Adapters = config.AdapterInfos(c)
	if out.Agents, err = config.ProbeAgents(c, p, true); err != nil {
		return out, err
	}
	return out, config.KeepExistingProject(c, p)
}

// AgentAdd registers an agent in the project. To add the same one again changes nothing.
func AgentAdd(c *call.Call, in api.AgentAddInput) (out api.AgentAddResult, err error) {
	in.BusOnly = in.BusOnly || in.Adapter == schemas.BusAdapter
	if in.BusOnly {
		if in.Command != "" || in.Args != nil || cmp.Or(in.Adapter, schemas.BusAdapter) != schemas.BusAdapter {
			return out, call.Invalid("an agent that works from the bus is never started, so it has no command, arguments or other adapter")
		}
		in.Adapter = schemas.BusAdapter
	}
	agent := schemas.AgentConfig{ID: in.Agent, Adapter: cmp.Or(in.Adapter, adapters.GenericID), AgentCommand: schemas.AgentCommand{Command: in.Command, Args: in.Args}}
	user, userErr := config.ReadUser(c)
	adapter, registration, err := adapters.Lookup(user, agent.Adapter)
	if err != nil {
		err = cmp.Or(userErr, err) // A built-in adapter does not need the user's file.
	}
	if err := cmp.Or(c.RefuseInSession("change the configuration"), call.CheckAgentID(in.Agent), err); err != nil {
		return out, err
	}
	if adapter.DefaultCommand == "" && !in.BusOnly {
		agent.Command = cmp.Or(agent.Command, string(in.Agent))
	}
	if err := config.CheckCommand(agent.ID, cmp.Or(agent.Command, adapter.DefaultCommand), agent.Args); err != nil && !in.BusOnly {
		return out, err
	}
	if registration != nil {
		if err := validateAdded(c, user, agent); err != nil {
			return out, err
		}
	}
	cfg, err := config.EditProject(c, func(p *schemas.ProjectConfig) error {
		existing, found := p.Agent(agent.ID)
		if !found {
			p.Agents, out.Added = append(p.Agents, agent), true
		} else if existing.Adapter != agent.Adapter || existing.Command != agent.Command || !slices.Equal(existing.Args, agent.Args) {
			return schemas.Errorf(schemas.CodeInvalidAgentConfig, "the agent %s is already registered", agent.ID).
				WithHint("change it with \"coordinate-agents setup configure %s --command COMMAND --role none\", or edit %s", agent.ID, c.Repo.ConfigPath())
		}
		return nil
	})
	out.Config = config.RedactProject(c, cfg)
	out.Agent, _ = out.Config.Agent(agent.ID)
	return out, err
}

// validateAdded asks an external adapter about an agent as it would be once added.
func validateAdded(c *call.Call, user schemas.UserConfig, added schemas.AgentConfig) error {
	agent, err := adapters.Resolve(schemas.ProjectConfig{Agents: []schemas.AgentConfig{added}}, user, added.ID)
	if err != nil {
		return err
	}
	_, bound, _ := config.AdapterOf(c, user, agent)
	return bound.Validate(c.Ctx)
}
