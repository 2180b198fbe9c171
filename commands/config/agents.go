package config

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// ResolveAgents resolves every registered agent. One that cannot be resolved keeps its
// name and adapter, and has its reason in the second result.
func ResolveAgents(p Project, user schemas.UserConfig) ([]api.Agent, []error) {
	agents, faults := make([]api.Agent, len(p.Agents)), make([]error, len(p.Agents))
	for i, registered := range p.Agents {
		agents[i], faults[i] = adapters.Resolve(p.ProjectConfig, user, registered.ID)
		if faults[i] != nil {
			agents[i] = api.Agent{AgentRef: schemas.AgentRef{ID: registered.ID, Adapter: registered.Adapter, CommandSource: schemas.SourceAdapter}}
		}
	}
	return agents, faults
}

// ProbeAgents detects every registered agent, unless the configuration that names their commands is not trusted.
func ProbeAgents(c *call.Call, p Project, thorough bool) ([]api.CheckedAgent, error) {
	user, err := ReadUser(c)
	if err != nil {
		return nil, err
	}
	agents, faults := ResolveAgents(p, user)
	checked := make([]api.CheckedAgent, len(agents))
	call.InParallel(agents, func(i int, agent api.Agent) {
		checked[i].Agent = agent
		if fault := cmp.Or(p.Distrust, faults[i]); fault != nil {
			checked[i].Detection = external.Detection(external.Found{}, fault)
		} else {
			checked[i].Detection = Detect(c, user, agent, thorough)
		}
	})
	return checked, nil
}

// Detect says whether an agent can be started here. If thorough, an external adapter is asked all that a launch would ask.
func Detect(c *call.Call, user schemas.UserConfig, agent api.Agent, thorough bool) api.Detection {
	if agent.Adapter == schemas.BusAdapter {
		return api.Detection{Available: true}
	}
	_, bound, _ := AdapterOf(c, user, agent)
	if bound == nil {
		return adapters.Detect(c.Ctx, agent, c.Env, c.Root)
	}
	checks, sessionless := external.Checks{Version: true}, !bound.Capabilities().PersistentSession
	if thorough {
		checks.Configuration, checks.Trial = true, external.Trial(c.Root, sessionless)
	}
	detection := external.Detection(bound.Check(c.Ctx, checks))
	detection.Details = c.Redact(detection.Details)
	if detection.Available && sessionless {
		detection.Warning = "its adapter lacks the capability persistentSession, so it can take no task"
	}
	return detection
}

// ProjectWith reads the configuration, and checks that it has the named agents.
func ProjectWith(c *call.Call, agents ...schemas.AgentID) (Project, error) {
	return ProjectWithAt(c, api.Moment{}, agents...)
}

// ProjectWithAt is ProjectWith for the present or a moment of the past.
func ProjectWithAt(c *call.Call, at api.Moment, agents ...schemas.AgentID) (Project, error) {
	p, err := ProjectAt(c, at)
	for _, id := range agents {
		if _, found := p.Agent(id); err == nil && !found {
			err = schemas.Errorf(schemas.CodeInvalidAgentConfig, "%s is not a configured agent%s", document.Quote(string(id)), document.DidYouMean(string(id), p.AgentIDs())).
				WithHint("name one of %s, or add it: coordinate-agents agent add NAME --bus-only", wording.List(p.AgentIDs()))
		}
	}
	return p, err
}

// IfNamed lists the agent, or none for an empty name.
func IfNamed(agent schemas.AgentID) []schemas.AgentID {
	if agent == "" {
		return nil
	}
	return []schemas.AgentID{agent}
}

// CheckCommand refuses a command and arguments that no agent could be started with.
func CheckCommand(id schemas.AgentID, command string, args []string) error {
	return adapters.Check(api.Agent{AgentRef: schemas.AgentRef{ID: id, Adapter: adapters.GenericID, Command: command}, Args: args})
}

// CheckAgentsStart refuses implementers that cannot be started, and agents that cannot take a duty.
func CheckAgentsStart(c *call.Call, implementers []schemas.AgentID, duties ...schemas.AgentID) error {
	if len(implementers)+len(duties) == 0 {
		return nil
	}
	p, user, err := ReadTrusted(c)
	if err != nil {
		return err
	}
	find := LauncherFinder(c, p, user)
	for i, id := range slices.Concat(duties, implementers) {
		if _, registered := p.Agent(id); registered && i >= len(duties) && store.View(c.Store, func(s *projections.State) bool { return s.Offered(id) }) {
			continue
		}
		l, err := find(id)
		if err == nil && i < len(duties) {
			err = l.CheckTakesDuties()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckAgent refuses an agent that is not configured, and names the role that it was wanted for.
func (p Project) CheckAgent(role schemas.Role, id schemas.AgentID) error {
	if _, found := p.Agent(id); found {
		return nil
	}
	err := schemas.Errorf(schemas.CodeInvalidAgentConfig, "the %s %s is not a configured agent%s", role, document.Quote(string(id)), document.DidYouMean(string(id), p.AgentIDs()))
	if id == "" {
		err.Message = fmt.Sprintf("no %s is named, and the project has no default one", role)
	}
	return err.WithHint("name one of these with --%s: %s; or add one with \"coordinate-agents setup configure\"", role, wording.List(p.AgentIDs()))
}

// Cast gives each role of a new job to the agent that was asked for, or else to the project's, or else to the implementer.
func (p Project) Cast(asked schemas.Workflow) (schemas.Workflow, error) {
	implementer := cmp.Or(asked.Implementer, p.Workflow.Implementer)
	planner := cmp.Or(asked.Planner, p.Workflow.Planner, implementer)
	reviewer := cmp.Or(asked.Reviewer, p.Workflow.Reviewer, implementer)
	err := cmp.Or(p.CheckAgent(schemas.Implementer, implementer), p.CheckAgent(schemas.Planner, planner), p.CheckAgent(schemas.Reviewer, reviewer))
	return schemas.Workflow{Planner: planner, Implementer: implementer, Reviewer: reviewer}, err
}
