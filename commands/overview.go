package commands

import (
	"cmp"
	"path/filepath"

	"coordinate-agents/adapters"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

func repository(c *Call, in schemas.Moment) (schemas.RepositoryResult, error) {
	out, err := queryAt(c, in, func(s *projections.State) (schemas.Repository, error) {
		return schemas.Repository{
			Name: filepath.Base(c.root), Root: c.root, Sequence: s.Sequence, Time: s.Time, LastSequence: c.rt.journal.Head().Sequence,
			Tasks: len(s.Tasks), Graphs: len(s.Graphs), LiveSessions: len(s.LiveSessions),
		}, nil
	})
	if in.At == nil {
		branch, head := c.git().Checkout(c.root).Place(c.ctx)
		out.Branch, out.Head = schemas.Optional(branch), head
	}
	return schemas.RepositoryResult{Repository: out}, err
}

// agentSettings runs nothing. For the past it has the project's configuration as
// it was recorded then, and the user's as it is now, which no one journal holds.
func agentSettings(c *Call, in schemas.Moment) (out schemas.AgentSettingsResult, err error) {
	p, err := c.readProject()
	if in.At != nil {
		p.ProjectConfig, err = queryAt(c, in, func(s *projections.State) (schemas.ProjectConfig, error) {
			return *cmp.Or(s.Config.Project, new(schemas.DefaultProjectConfig())), nil
		})
	}
	user, userErr := c.readUser()
	if err := cmp.Or(err, userErr); err != nil {
		return out, err
	}
	agents, faults, err := c.agents(p)
	shown := c.redactProject(p.ProjectConfig)
	out = schemas.AgentSettingsResult{Workflow: p.Workflow, Checks: shown.Checks, UserConfigPath: c.userConfigPath(), ProjectConfigPath: c.rt.repo.ConfigPath()}
	for i, agent := range agents {
		settings := schemas.AgentSettings{Agent: agent, ArgsSource: schemas.SourceAdapter, Project: shown.Agents[i].AgentCommand, User: user.Agents[agent.ID]}
		settings.Args, settings.User.Args = c.redactArgs(agent.Args), c.redactArgs(settings.User.Args)
		if settings.Project.Args != nil {
			settings.ArgsSource = schemas.SourceProject
		} else if settings.User.Args != nil {
			settings.ArgsSource = schemas.SourceUser
		}
		if adapter, registration, err := adapters.Lookup(user, agent.Adapter); err == nil && registration == nil && agent.Adapter != schemas.BusAdapter {
			_, missing := adapters.Locate(agent, c.env, c.root)
			settings.DefaultCommand, faults[i] = adapter.DefaultCommand, cmp.Or(faults[i], missing)
		}
		if in.At == nil {
			settings.Fault = c.redactError(cmp.Or(p.distrust, faults[i]))
		}
		out.Agents = append(out.Agents, settings)
	}
	return out, err
}
