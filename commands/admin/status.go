// Package admin holds the operations that set up, inspect and tidy a repository: configuration, agents,
// adapters, checks, the journal, status, doctor and gc. It also runs the notify command.
package admin

import (
	"cmp"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/bus"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/terminals"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Status shows what needs a person, the latest tasks and graphs, and every live session.
func Status(c *call.Call, in api.Moment) (out api.StatusResult, err error) {
	p, configErr := config.ProjectAt(c, in)
	out, err = call.QueryAt(c, in, func(s *projections.State) (out api.StatusResult, err error) {
		out.Attention, out.Bus, out.Warnings = view.Attention(s, schemas.ListDefault), bus.Overview(c, s, p), overlapWarnings(s)
		for _, id := range call.Latest(s.Tasks.IDs()) {
			out.Tasks = append(out.Tasks, view.Task(s, s.Task(id)))
		}
		for _, id := range call.Latest(s.Graphs.IDs()) {
			out.Graphs = append(out.Graphs, view.Graph(s, s.Graph(id)))
		}
		for _, id := range slices.Backward(s.LiveSessions) {
			out.Sessions = append(out.Sessions, s.Session(id).Record)
		}
		return out, nil
	})
	terminals.AskActivity(c, out.Sessions, in)
	out.Adapters = config.AdapterInfos(c)
	if in.At == nil {
		out.Warnings = withFaults(c, out.Warnings, p, configErr)
	}
	return out, err
}

// Attention is the part of status that asks something of a person.
func Attention(c *call.Call, in api.Moment) (api.AttentionResult, error) {
	out, err := call.QueryAt(c, in, func(s *projections.State) (api.AttentionResult, error) {
		return api.AttentionResult{Attention: view.Attention(s, schemas.ListDefault), Warnings: overlapWarnings(s)}, nil
	})
	if in.At == nil {
		p, configErr := config.ReadProject(c)
		out.Warnings = withFaults(c, out.Warnings, p, configErr)
	}
	return out, err
}

func overlapWarnings(s *projections.State) (warnings []string) {
	for _, id := range call.Latest(s.Graphs.IDs()) {
		warnings = append(warnings, view.OverlapWarnings(s.Graph(id))...)
	}
	return warnings
}

// withFaults adds what is wrong now with the journal, the notify command and the configuration.
func withFaults(c *call.Call, warnings []string, p config.Project, configErr error) []string {
	_, faults := cluster.Health(c)
	warnings = append(faults, warnings...)
	if fault := notifierOf(c).fault.Load(); fault != nil {
		warnings = append(warnings, fault.Message+"; "+fault.Hint)
	}
	if fault := schemas.AsError(cmp.Or(configErr, p.Distrust, config.KeepExistingProject(c, p))); fault != nil {
		warnings = append(warnings, fault.Message+"; "+fault.Hint)
	}
	return warnings
}

// Repository shows the working tree's place, and how much the journal holds.
func Repository(c *call.Call, in api.Moment) (api.RepositoryResult, error) {
	out, err := call.QueryAt(c, in, func(s *projections.State) (api.Repository, error) {
		return api.Repository{
			Name: filepath.Base(c.Root), Root: c.Root, Sequence: s.Sequence, Time: s.Time, LastSequence: c.Journal.Head().Sequence,
			Tasks: s.Tasks.Len, Graphs: s.Graphs.Len, LiveSessions: len(s.LiveSessions),
		}, nil
	})
	if c.IsReader() {
		out.Name, out.Cluster = c.Following.Name, c.Following.URL
	} else if in.At == nil {
		branch, head := c.Git().Checkout(c.Root).Place(c.Ctx)
		out.Branch, out.Head = schemas.Optional(branch), head
		p, configErr := config.ReadProject(c)
		out.Unconfigured = configErr == nil && !config.EverConfigured(c, p)
	}
	return api.RepositoryResult{Repository: out}, err
}

// AgentSettings runs nothing. For the past it has the project's configuration as
// it was recorded then, and the user's as it is now, which no one journal holds.
func AgentSettings(c *call.Call, in api.Moment) (out api.AgentSettingsResult, err error) {
	p, user, err := config.ReadAt(c, in)
	if err != nil {
		return out, err
	}
	agents, faults := config.ResolveAgents(p, user)
	shown := config.RedactProject(c, p.ProjectConfig)
	out = api.AgentSettingsResult{Workflow: p.Workflow, Checks: shown.Checks, UserConfigPath: config.UserConfigPath(c), ProjectConfigPath: c.Repo.ConfigPath()}
	for i, agent := range agents {
		settings := api.AgentSettings{Agent: agent, Project: shown.Agents[i].AgentCommand, User: user.Agents[agent.ID]}
		settings.Args, settings.User.Args = c.RedactArgs(agent.Args), c.RedactArgs(settings.User.Args)
		settings.ArgsSource = adapters.ArgsSource(settings.Project, settings.User)
		if adapter, registration, err := adapters.Lookup(user, agent.Adapter); err == nil && registration == nil && agent.Adapter != schemas.BusAdapter {
			_, missing := adapters.Locate(agent, c.Env, c.Root)
			settings.DefaultCommand, faults[i] = adapter.DefaultCommand, cmp.Or(faults[i], missing)
		}
		if in.At == nil && !c.IsReader() {
			settings.Fault = c.RedactError(cmp.Or(p.Distrust, faults[i]))
		}
		out.Agents = append(out.Agents, settings)
	}
	return out, err
}
