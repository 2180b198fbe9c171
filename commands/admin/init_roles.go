package admin

import (
	"cmp"
	"maps"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// preferredAgents are the CLIs that are known by name, in the order in which they are given roles. The last is tested on a stand-in only.
var preferredAgents = []schemas.AgentID{"codex", "claude", "gemini", "opencode", "antigravity"}

// agentPool is the agents that were looked for, in the order of preference.
type agentPool []api.CheckedAgent

// probePool looks for the project's own agents, the user's, and the CLIs that are known by name.
func probePool(c *call.Call, p config.Project, user schemas.UserConfig) (agentPool, error) {
	own := slices.DeleteFunc(slices.Concat(p.AgentIDs(), slices.Sorted(maps.Keys(user.Agents))), func(id schemas.AgentID) bool {
		return slices.Contains(preferredAgents, id)
	})
	var all schemas.ProjectConfig
	for _, id := range slices.Concat(own, preferredAgents) {
		agent, registered := p.Agent(id)
		if !registered {
			agent = config.UsersAgent(user, id)
		}
		if _, listed := all.Agent(id); !listed {
			all.Agents = append(all.Agents, agent)
		}
	}
	agents, err := config.ProbeAgents(c, config.Project{ProjectConfig: all}, false)
	for i := range agents {
		agents[i].Args = c.RedactArgs(agents[i].Args)
	}
	return agents, err
}

// startable lists the agents that can be given any role. One that works from the bus cannot plan or review a goal.
func (pool agentPool) startable() (ids []schemas.AgentID) {
	for _, agent := range pool {
		if agent.Available && agent.Adapter != schemas.BusAdapter {
			ids = append(ids, agent.ID)
		}
	}
	return ids
}

// vendor tells apart the makers of agents. A program that is not known by its adapter counts as a maker of its own.
func (pool agentPool) vendor(id schemas.AgentID) string {
	i := slices.IndexFunc(pool, func(agent api.CheckedAgent) bool { return agent.ID == id })
	switch {
	case i < 0:
		return ""
	case pool[i].Adapter == adapters.AntigravityID:
		return adapters.GeminiID
	case pool[i].Adapter == adapters.GenericID, pool[i].Adapter == adapters.ACPID:
		return pool[i].Command
	default:
		return pool[i].Adapter
	}
}

// counterpart gives the first startable agent from another vendor than id's, or else the first of all.
func (pool agentPool) counterpart(id schemas.AgentID) schemas.AgentID {
	startable := pool.startable()
	others := slices.DeleteFunc(slices.Clone(startable), func(other schemas.AgentID) bool { return pool.vendor(other) == pool.vendor(id) })
	return cmp.Or(slices.Concat(others, startable)...)
}

// proposeRoles fills each role with the agent that was asked for, or else the project's, or else the user's, or else one that is installed.
func proposeRoles(c *call.Call, p config.Project, user schemas.UserConfig, in api.InitInput) ([]api.CheckedAgent, schemas.Workflow, error) {
	roles := schemas.Workflow{Planner: in.Planner, Implementer: in.Implementer, Reviewer: in.Reviewer}
	pool, err := probePool(c, p, user)
	if err != nil {
		return nil, roles, err
	}
	startable := pool.startable()
	if err := checkStartable(roles.Agents(), startable); err != nil {
		return nil, roles, err
	}
	ifStartable := func(id schemas.AgentID) schemas.AgentID {
		if slices.Contains(startable, id) {
			return id
		}
		return ""
	}
	own := chosenRoles(c, p, ifStartable)
	roles.Reviewer = cmp.Or(roles.Reviewer, own.Reviewer)
	// The user's reviewer was chosen to go with the user's implementer, and so does not follow another.
	roles.Implementer = cmp.Or(roles.Implementer, own.Implementer, ifStartable(user.Workflow.Implementer), pool.counterpart(roles.Reviewer))
	if roles.Implementer == user.Workflow.Implementer {
		roles.Reviewer = cmp.Or(roles.Reviewer, ifStartable(user.Workflow.Reviewer))
	}
	roles.Reviewer = cmp.Or(roles.Reviewer, pool.counterpart(roles.Implementer))
	roles.Planner = cmp.Or(roles.Planner, own.Planner, ifStartable(user.Workflow.Planner), ifStartable(roles.Implementer), cmp.Or(startable...))
	return slices.DeleteFunc(pool, func(agent api.CheckedAgent) bool {
		return !agent.Available && !slices.Contains(roles.Agents(), agent.ID)
	}), roles, nil
}

// chosenRoles gives the roles that somebody has set in the project. A default whose agent is not installed was nobody's choice.
func chosenRoles(c *call.Call, p config.Project, ifStartable func(schemas.AgentID) schemas.AgentID) schemas.Workflow {
	byDefault := schemas.DefaultProjectConfig().Workflow
	chosen := func(holder, byDefault schemas.AgentID) schemas.AgentID {
		if holder == byDefault {
			return ifStartable(holder)
		}
		return holder
	}
	roles := schemas.Workflow{
		Planner: chosen(p.Workflow.Planner, byDefault.Planner), Implementer: chosen(p.Workflow.Implementer, byDefault.Implementer), Reviewer: chosen(p.Workflow.Reviewer, byDefault.Reviewer),
	}
	if !config.EverConfigured(c, p) || p.Workflow == byDefault && roles != byDefault {
		return schemas.Workflow{}
	}
	return roles
}

func checkStartable(asked, startable []schemas.AgentID) error {
	const configure = "coordinate-agents setup configure NAME --command PATH --role all"
	if startable == nil {
		return schemas.Errorf(schemas.CodeExecutableNotFound, "no agent CLI that can be started is on your PATH; codex, claude, gemini, opencode and agy were looked for").
			WithHint("install one, or name any other program: " + configure)
	}
	for _, id := range asked {
		if !slices.Contains(startable, id) {
			return schemas.Errorf(schemas.CodeInvalidAgentConfig, "%s is no agent that can be started here%s", document.Quote(string(id)), document.DidYouMean(string(id), startable)).
				WithHint("name one of %s, or add it: "+configure, wording.List(startable))
		}
	}
	return nil
}
