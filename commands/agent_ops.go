package commands

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/commands/checks"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// agents resolves every registered agent. One that cannot be resolved keeps its
// name and adapter, and has its reason in the second result.
func (c *Call) agents(p project) ([]schemas.Agent, []error, error) {
	user, err := c.readUser()
	if err != nil {
		return nil, nil, err
	}
	agents, faults := make([]schemas.Agent, len(p.Agents)), make([]error, len(p.Agents))
	for i, registered := range p.Agents {
		if agents[i], faults[i] = adapters.Resolve(p.ProjectConfig, user, registered.ID); faults[i] != nil {
			agents[i] = schemas.Agent{AgentRef: schemas.AgentRef{ID: registered.ID, Adapter: registered.Adapter, CommandSource: schemas.SourceAdapter}}
		}
	}
	return agents, faults, nil
}

// checkAgents probes every registered agent, unless the configuration that
// names their commands is not trusted.
func (c *Call) checkAgents(p project) ([]schemas.CheckedAgent, error) { return c.probeAgents(p, true) }

// probeAgents asks external adapters to detect and, if thorough, all that a launch would ask.
func (c *Call) probeAgents(p project, thorough bool) ([]schemas.CheckedAgent, error) {
	user, err := c.readUser()
	if err != nil {
		return nil, err
	}
	agents, faults, err := c.agents(p)
	checked := make([]schemas.CheckedAgent, len(agents))
	inParallel(agents, func(i int, agent schemas.Agent) {
		checked[i].Agent = agent
		if fault := schemas.AsError(cmp.Or(p.distrust, faults[i])); fault != nil {
			checked[i].Detection = schemas.Detection{Code: fault.Code, Details: fault.Message + "; " + fault.Hint, Hint: fault.Hint}
		} else {
			checked[i].Detection = c.detect(user, agent, thorough)
		}
	})
	return checked, err
}

func (c *Call) detect(user schemas.UserConfig, agent schemas.Agent, thorough bool) schemas.Detection {
	if agent.Adapter == schemas.BusAdapter {
		return schemas.Detection{Available: true}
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
	if detection.Details = c.redact(detection.Details); detection.Available && sessionless {
		detection.Warning = "its adapter lacks the capability persistentSession, so it can take no task"
	}
	return detection
}

func agentList(c *Call, _ schemas.None) (out schemas.AgentListResult, err error) {
	p, err := c.readProject()
	if err != nil {
		return out, err
	}
	out.Workflow, out.Adapters = p.Workflow, c.adapterInfos()
	out.Agents, _, err = c.agents(p)
	return out, cmp.Or(err, c.keepExistingProject(p))
}

func agentDoctor(c *Call, _ schemas.None) (out schemas.AgentDoctorResult, err error) {
	p, err := c.readProject()
	if err != nil {
		return out, err
	}
	out.Adapters = c.adapterInfos()
	out.Agents, err = c.checkAgents(p)
	return out, cmp.Or(err, c.keepExistingProject(p))
}

func agentAdd(c *Call, in schemas.AgentAddInput) (out schemas.AgentAddResult, err error) {
	if in.BusOnly = in.BusOnly || in.Adapter == schemas.BusAdapter; in.BusOnly {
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
				WithHint("change it with \"coordinate-agents setup configure %s --command COMMAND\", or edit %s", agent.ID, c.rt.repo.ConfigPath())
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

// setupConfigure stores the command for the user, and the agent's name and role
// in the project. Nothing is stored unless the executable is there.
func setupConfigure(c *Call, in schemas.SetupConfigureInput) (out schemas.SetupConfigureResult, err error) {
	in, keepsCommand, err := c.withCommand(in)
	if err != nil {
		return out, err
	}
	wanted, err := c.wantedAgent(in)
	if err == nil {
		err = c.checkWanted(wanted)
	}
	if err != nil {
		return out, err
	}
	err = c.editUser(wanted.ID, func(a *schemas.AgentCommand) {
		if !keepsCommand {
			a.Command = wanted.Command
		}
		if in.Args != nil {
			a.Args = in.Args
		}
	})
	if err != nil {
		return out, err
	}
	config, err := c.editProject(func(p *schemas.ProjectConfig) error {
		register(p, wanted, !keepsCommand, in.Args != nil)
		for _, holder := range slices.Concat(rolesIn(&p.Workflow, in.Role), rolesIn(&out.Workflow, in.Role)) {
			*holder = wanted.ID
		}
		return nil
	})
	if err != nil {
		return out, err
	}
	user, err := c.readUser()
	if err != nil {
		return out, err
	}
	agent, err := adapters.Resolve(config, user, wanted.ID)
	if err != nil {
		return out, err
	}
	detection := c.detect(user, agent, false)
	agent.Args = c.redactArgs(agent.Args)
	out.Agent, out.UserConfigPath, out.Adapters = schemas.CheckedAgent{Agent: agent, Detection: detection}, c.userConfigPath(), c.adapterInfos()
	out.Project = schemas.ProjectRegistration{Registered: true, ConfigPath: c.rt.repo.ConfigPath(), CommandStoredInProject: agent.CommandSource == schemas.SourceProject}
	out.Doctor = schemas.Doctor{OK: detection.Available, Checks: []schemas.AgentCheck{{
		Name: agent.ID, Adapter: agent.Adapter, Command: agent.Command, CommandSource: agent.CommandSource, Compatible: true, Detection: detection,
	}}}
	return out, nil
}

// withCommand fills in a command that was left out. A registered agent keeps its own,
// in the file where it stands. Any other has the user's, or else its name.
func (c *Call) withCommand(in schemas.SetupConfigureInput) (_ schemas.SetupConfigureInput, kept bool, _ error) {
	if in.Command != "" {
		return in, false, nil
	}
	p, projectErr := c.readProject()
	user, err := c.readUser()
	if err := cmp.Or(projectErr, err); err != nil {
		return in, false, err
	}
	registered, found := p.Agent(in.Agent)
	if !found {
		in.Command = cmp.Or(user.Agents[in.Agent].Command, string(in.Agent))
		return in, false, nil
	}
	if in.Args == nil || registered.Adapter == schemas.BusAdapter {
		in.Adapter = cmp.Or(in.Adapter, registered.Adapter)
	}
	agent, err := adapters.Resolve(p.ProjectConfig, user, in.Agent)
	in.Command = agent.Command
	return in, agent.CommandSource != schemas.SourceAdapter, err
}

// wantedAgent checks all of the input, before anything is stored.
func (c *Call) wantedAgent(in schemas.SetupConfigureInput) (schemas.Agent, error) {
	id, inferred := adapters.Infer(in.Agent, in.Command, in.Args)
	p, err := c.trustedProject()
	if err := cmp.Or(c.refuseInSession("change the configuration"), checkAgentID(id), err); err != nil {
		return schemas.Agent{}, err
	}
	if in.Adapter == schemas.BusAdapter {
		return schemas.Agent{}, invalid("an agent that works from the bus has no command").WithHint("add it with: coordinate-agents agent add %s --bus-only", id)
	}
	if rolesIn(&p.Workflow, in.Role) == nil {
		return schemas.Agent{}, invalid("the role must be implementer, planner, reviewer or all, not %s%s", document.Quote(string(in.Role)),
			document.DidYouMean(string(in.Role), []schemas.Role{schemas.Implementer, schemas.Planner, schemas.Reviewer}))
	}
	// A guess never replaces an external adapter, which somebody chose.
	if registered, found := p.Agent(id); found && registered.Adapter != schemas.BusAdapter && (inferred == adapters.GenericID || c.isExternal(registered.Adapter)) {
		inferred = registered.Adapter
	}
	agent := schemas.Agent{AgentRef: schemas.AgentRef{ID: id, Adapter: cmp.Or(in.Adapter, inferred), Command: in.Command, CommandSource: schemas.SourceUser}, Args: in.Args}
	// The user's file serves every repository, so a path in it must not depend on one.
	if strings.ContainsRune(in.Command, filepath.Separator) && !filepath.IsAbs(in.Command) && !strings.HasPrefix(in.Command, "~") {
		agent.Command = filepath.Join(c.root, in.Command)
	}
	return agent, adapters.Check(agent)
}

func (c *Call) isExternal(adapter string) bool {
	user, _ := c.readUser() // checkWanted reports its faults.
	_, registration, _ := adapters.Lookup(user, adapter)
	return registration != nil
}

// checkWanted refuses an agent that is not installed, or that its adapter refuses. It
// is judged with the arguments that it would have, which may be earlier ones.
func (c *Call) checkWanted(wanted schemas.Agent) error {
	p, projectErr := c.readProject()
	user, err := c.readUser()
	if err := cmp.Or(projectErr, err); err != nil {
		return err
	}
	if registered, _ := p.Agent(wanted.ID); wanted.Args == nil && registered.Args != nil {
		wanted.Args = registered.Args
	} else if wanted.Args == nil {
		wanted.Args = user.Agents[wanted.ID].Args
	}
	switch _, bound, err := c.adapterOf(user, wanted); {
	case err != nil:
		return err
	case bound == nil:
		_, err = adapters.Locate(wanted, c.env, c.root)
		return err
	default:
		_, err = bound.Check(c.ctx, external.Checks{Configuration: true, Setup: true})
		return err
	}
}

// register names an agent in the project, and removes what would override the
// user's settings for it.
func register(p *schemas.ProjectConfig, agent schemas.Agent, newCommand, newArgs bool) {
	i := slices.IndexFunc(p.Agents, func(a schemas.AgentConfig) bool { return a.ID == agent.ID })
	if i < 0 {
		i, p.Agents = len(p.Agents), append(p.Agents, schemas.AgentConfig{ID: agent.ID})
	}
	if p.Agents[i].Adapter = agent.Adapter; newCommand {
		p.Agents[i].Command = ""
	}
	if newArgs {
		p.Agents[i].Args = nil
	}
}

// rolesIn returns the places in a workflow that a role, or "all", stands for; nil for any other word.
func rolesIn(workflow *schemas.Workflow, role schemas.Role) []*schemas.AgentID {
	switch role {
	case schemas.Implementer, "":
		return []*schemas.AgentID{&workflow.Implementer}
	case schemas.Planner:
		return []*schemas.AgentID{&workflow.Planner}
	case schemas.Reviewer:
		return []*schemas.AgentID{&workflow.Reviewer}
	case "all":
		return []*schemas.AgentID{&workflow.Planner, &workflow.Implementer, &workflow.Reviewer}
	default:
		return nil
	}
}

// setupDiscover probes the usual agent CLIs and the configured ones.
func setupDiscover(c *Call, _ schemas.None) (out schemas.DiscoverResult, err error) {
	p, err := c.readProject()
	if err != nil {
		return out, err
	}
	out.UserConfigPath, out.Adapters = c.userConfigPath(), c.adapterInfos()
	if out.SuggestedChecks = c.suggestedChecks(p.ProjectConfig); c.rt.repo.Home != "" && len(p.Worktrees.Setup) == 0 {
		out.SuggestedSetup = checks.SuggestSetup(c.root)
	}
	var configured []schemas.CheckedAgent
	if c.everConfigured(p) {
		out.ProjectConfigPath, out.ConfiguredAgents = schemas.Optional(c.rt.repo.ConfigPath()), p.AgentIDs()
		if configured, err = c.probeAgents(p, false); err != nil {
			return out, err
		}
	}
	candidates := adapters.Candidates()
	out.Agents = make([]schemas.DiscoveredAgent, len(candidates))
	inParallel(candidates, func(i int, candidate schemas.Agent) {
		if j := slices.IndexFunc(configured, func(a schemas.CheckedAgent) bool { return a.Command == candidate.Command }); j >= 0 {
			out.Agents[i] = discovered(configured[j], true)
		} else {
			out.Agents[i] = discovered(schemas.CheckedAgent{Agent: candidate, Detection: adapters.Detect(c.ctx, candidate, c.env, c.root)}, false)
		}
	})
	for _, agent := range configured {
		if agent.Adapter != schemas.BusAdapter && !slices.ContainsFunc(out.Agents, func(a schemas.DiscoveredAgent) bool { return a.ConfiguredAgent == schemas.Optional(agent.ID) }) {
			out.Agents = append(out.Agents, discovered(agent, true))
		}
	}
	for _, agent := range out.Agents {
		if agent.Available && !slices.Contains(out.AvailableCommands, agent.Command) {
			out.AvailableCommands = append(out.AvailableCommands, agent.Command)
		}
		if agent.Available && !agent.Configured {
			out.DetectedButNotConfigured = append(out.DetectedButNotConfigured, agent.Command)
		}
	}
	return out, nil
}

func discovered(agent schemas.CheckedAgent, configured bool) schemas.DiscoveredAgent {
	found := schemas.DiscoveredAgent{Command: agent.Command, Detection: agent.Detection, Configured: configured, Adapter: agent.Adapter, Status: "available"}
	if configured {
		found.ConfiguredAgent = schemas.Optional(agent.ID)
	}
	if !agent.Available {
		found.Status = "unavailable"
	} else if !configured {
		found.Status = "detected-but-not-configured"
	}
	return found
}
