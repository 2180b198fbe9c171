package commands

import (
	"cmp"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// status shows what needs a person, the latest tasks and graphs, and every live session.
func status(c *Call, in api.Moment) (out api.StatusResult, err error) {
	p, configErr := c.projectAt(in)
	out, err = queryAt(c, in, func(s *projections.State) (out api.StatusResult, err error) {
		out.Attention, out.Bus, out.Warnings = view.Attention(s, schemas.ListDefault), c.busOverview(s, p), overlapWarnings(s)
		for _, id := range latest(s.Tasks.IDs()) {
			out.Tasks = append(out.Tasks, view.Task(s, s.Task(id)))
		}
		for _, id := range latest(s.Graphs.IDs()) {
			out.Graphs = append(out.Graphs, view.Graph(s, s.Graph(id)))
		}
		for _, id := range slices.Backward(s.LiveSessions) {
			out.Sessions = append(out.Sessions, s.Session(id).Record)
		}
		return out, nil
	})
	c.askActivity(out.Sessions, in)
	out.Adapters = c.adapterInfos()
	if in.At == nil {
		out.Warnings = c.withFaults(out.Warnings, p, configErr)
	}
	return out, err
}

// attention is the part of status that asks something of a person.
func attention(c *Call, in api.Moment) (api.AttentionResult, error) {
	out, err := queryAt(c, in, func(s *projections.State) (api.AttentionResult, error) {
		return api.AttentionResult{Attention: view.Attention(s, schemas.ListDefault), Warnings: overlapWarnings(s)}, nil
	})
	if in.At == nil {
		p, configErr := c.readProject()
		out.Warnings = c.withFaults(out.Warnings, p, configErr)
	}
	return out, err
}

func overlapWarnings(s *projections.State) (warnings []string) {
	for _, id := range latest(s.Graphs.IDs()) {
		warnings = append(warnings, view.OverlapWarnings(s.Graph(id))...)
	}
	return warnings
}

// withFaults adds what is wrong now with the journal, the notify command and the configuration.
func (c *Call) withFaults(warnings []string, p project, configErr error) []string {
	_, faults := c.rt.health()
	warnings = append(faults, warnings...)
	if fault := c.rt.notifier().lastFault(); fault != nil {
		warnings = append(warnings, fault.Message+"; "+fault.Hint)
	}
	if fault := schemas.AsError(cmp.Or(configErr, p.distrust, c.keepExistingProject(p))); fault != nil {
		warnings = append(warnings, fault.Message+"; "+fault.Hint)
	}
	return warnings
}

func repository(c *Call, in api.Moment) (api.RepositoryResult, error) {
	out, err := queryAt(c, in, func(s *projections.State) (api.Repository, error) {
		return api.Repository{
			Name: filepath.Base(c.root), Root: c.root, Sequence: s.Sequence, Time: s.Time, LastSequence: c.rt.journal.Head().Sequence,
			Tasks: s.Tasks.Len, Graphs: s.Graphs.Len, LiveSessions: len(s.LiveSessions),
		}, nil
	})
	if c.rt.isReader() {
		out.Name, out.Cluster = c.rt.following.Name, c.rt.following.URL
	} else if in.At == nil {
		branch, head := c.git().Checkout(c.root).Place(c.ctx)
		out.Branch, out.Head = schemas.Optional(branch), head
	}
	return api.RepositoryResult{Repository: out}, err
}

// agentSettings runs nothing. For the past it has the project's configuration as
// it was recorded then, and the user's as it is now, which no one journal holds.
func agentSettings(c *Call, in api.Moment) (out api.AgentSettingsResult, err error) {
	p, err := c.projectAt(in)
	user, userErr := c.readUser()
	if err := cmp.Or(err, userErr); err != nil {
		return out, err
	}
	agents, faults, err := c.agents(p)
	shown := c.redactProject(p.ProjectConfig)
	out = api.AgentSettingsResult{Workflow: p.Workflow, Checks: shown.Checks, UserConfigPath: c.userConfigPath(), ProjectConfigPath: c.rt.repo.ConfigPath()}
	for i, agent := range agents {
		settings := api.AgentSettings{Agent: agent, Project: shown.Agents[i].AgentCommand, User: user.Agents[agent.ID]}
		settings.Args, settings.User.Args = c.redactArgs(agent.Args), c.redactArgs(settings.User.Args)
		settings.ArgsSource = adapters.ArgsSource(settings.Project, settings.User)
		if adapter, registration, err := adapters.Lookup(user, agent.Adapter); err == nil && registration == nil && agent.Adapter != schemas.BusAdapter {
			_, missing := adapters.Locate(agent, c.env, c.root)
			settings.DefaultCommand, faults[i] = adapter.DefaultCommand, cmp.Or(faults[i], missing)
		}
		if in.At == nil && !c.rt.isReader() {
			settings.Fault = c.redactError(cmp.Or(p.distrust, faults[i]))
		}
		out.Agents = append(out.Agents, settings)
	}
	return out, err
}
