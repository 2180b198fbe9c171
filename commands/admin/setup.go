package admin

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// SetupConfigure stores the command for the user, and the agent's name and role
// in the project. Nothing is stored unless the executable is there.
func SetupConfigure(c *call.Call, in api.SetupConfigureInput) (out api.SetupConfigureResult, err error) {
	in, keepsCommand, err := withCommand(c, in)
	if err != nil {
		return out, err
	}
	wanted, err := wantedAgent(c, in)
	if err == nil {
		err = checkWanted(c, wanted)
	}
	if schemas.HasCode(err, schemas.CodeExecutableNotFound) || schemas.HasCode(err, schemas.CodeExecutableNotRunnable) {
		return out, schemas.AsError(err).WithHint("install or mend it, or name another with --command PATH")
	}
	if err != nil {
		return out, err
	}
	err = config.EditUser(c, wanted.ID, func(a *schemas.AgentCommand) {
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
	cfg, err := config.EditProject(c, func(p *schemas.ProjectConfig) error {
		register(p, wanted, !keepsCommand, in.Args != nil)
		for _, holder := range slices.Concat(rolesIn(&p.Workflow, in.Role), rolesIn(&out.Workflow, in.Role)) {
			*holder = wanted.ID
		}
		return nil
	})
	if err != nil {
		return out, err
	}
	user, err := config.ReadUser(c)
	if err != nil {
		return out, err
	}
	agent, err := adapters.Resolve(cfg, user, wanted.ID)
	if err != nil {
		return out, err
	}
	detection := config.Detect(c, user, agent, false)
	agent.Args = c.RedactArgs(agent.Args)
	out.Agent, out.UserConfigPath, out.Adapters = api.CheckedAgent{Agent: agent, Detection: detection}, config.UserConfigPath(c), config.AdapterInfos(c)
	out.Project = api.ProjectRegistration{Registered: true, ConfigPath: c.Repo.ConfigPath(), CommandStoredInProject: agent.CommandSource == schemas.SourceProject}
	out.Doctor = api.Doctor{OK: detection.Available, Checks: []api.AgentCheck{{
		Name: agent.ID, Adapter: agent.Adapter, Command: agent.Command, CommandSource: agent.CommandSource, Compatible: true, Detection: detection,
	}}}
	return out, nil
}

// withCommand fills in a command that was left out. A registered agent keeps its own,
// in the file where it stands. Any other has the user's, or else its name.
func withCommand(c *call.Call, in api.SetupConfigureInput) (_ api.SetupConfigureInput, kept bool, _ error) {
	if in.Command != "" {
		return in, false, nil
	}
	p, user, err := config.Read(c)
	if err != nil {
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
func wantedAgent(c *call.Call, in api.SetupConfigureInput) (api.Agent, error) {
	id, inferred := adapters.Infer(in.Agent, in.Command, in.Args)
	p, err := config.TrustedProject(c)
	if err := cmp.Or(c.RefuseInSession("change the configuration"), call.CheckAgentID(id), err); err != nil {
		return api.Agent{}, err
	}
	if in.Adapter == schemas.BusAdapter {
		return api.Agent{}, call.Invalid("an agent that works from the bus has no command").WithHint("add it with: coordinate-agents agent add %s --bus-only", id)
	}
	if rolesIn(&p.Workflow, in.Role) == nil {
		return api.Agent{}, call.Invalid("the role must be implementer, planner, reviewer, all or none, not %s%s", document.Quote(string(in.Role)),
			document.DidYouMean(string(in.Role), []schemas.Role{schemas.Implementer, schemas.Planner, schemas.Reviewer}))
	}
	// A guess never replaces an external adapter, which somebody chose.
	if registered, found := p.Agent(id); found && registered.Adapter != schemas.BusAdapter && (inferred == adapters.GenericID || isExternal(c, registered.Adapter)) {
		inferred = registered.Adapter
	}
	agent := api.Agent{AgentRef: schemas.AgentRef{ID: id, Adapter: cmp.Or(in.Adapter, inferred), Command: in.Command, CommandSource: schemas.SourceUser}, Args: in.Args}
	// The user's file serves every repository, so a path in it must not depend on one.
	if strings.ContainsRune(in.Command, filepath.Separator) && !filepath.IsAbs(in.Command) && !strings.HasPrefix(in.Command, "~") {
		agent.Command = filepath.Join(c.Root, in.Command)
	}
	return agent, adapters.Check(agent)
}

func isExternal(c *call.Call, adapter string) bool {
	user, _ := config.ReadUser(c) // checkWanted reports its faults.
	_, registration, _ := adapters.Lookup(user, adapter)
	return registration != nil
}

// checkWanted refuses an agent that is not installed, or that its adapter refuses. It
// is judged with the arguments that it would have, which may be earlier ones.
func checkWanted(c *call.Call, wanted api.Agent) error {
	p, user, err := config.Read(c)
	if err != nil {
		return err
	}
	if registered, _ := p.Agent(wanted.ID); wanted.Args == nil && registered.Args != nil {
		wanted.Args = registered.Args
	} else if wanted.Args == nil {
		wanted.Args = user.Agents[wanted.ID].Args
	}
	switch _, bound, err := config.AdapterOf(c, user, wanted); {
	case err != nil:
		return err
	case bound == nil:
		_, err = adapters.Locate(wanted, c.Env, c.Root)
		return err
	default:
		_, err = bound.Check(c.Ctx, external.Checks{Configuration: true, Setup: true})
		return err
	}
}

// register names an agent in the project, and removes what would override the
// user's settings for it.
func register(p *schemas.ProjectConfig, agent api.Agent, newCommand, newArgs bool) {
	i := slices.IndexFunc(p.Agents, func(a schemas.AgentConfig) bool { return a.ID == agent.ID })
	if i < 0 {
		i, p.Agents = len(p.Agents), append(p.Agents, schemas.AgentConfig{ID: agent.ID})
	}
	p.Agents[i].Adapter = agent.Adapter
	if newCommand {
		p.Agents[i].Command = ""
	}
	if newArgs {
		p.Agents[i].Args = nil
	}
}

// rolesIn returns the places in a workflow that a role, or "all" or "none", stands for; nil for any other word.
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
	case "none":
		return []*schemas.AgentID{}
	default:
		return nil
	}
}

// SetupDiscover probes the usual agent CLIs and the configured ones.
func SetupDiscover(c *call.Call, _ api.None) (out api.DiscoverResult, err error) {
	p, err := config.ReadProject(c)
	if err != nil {
		return out, err
	}
	out.UserConfigPath, out.Adapters = config.UserConfigPath(c), config.AdapterInfos(c)
	out.SuggestedChecks, out.SuggestedSetup = suggestions(c, p.ProjectConfig)
	var configured []api.CheckedAgent
	if config.EverConfigured(c, p) {
		out.ProjectConfigPath, out.ConfiguredAgents = schemas.Optional(c.Repo.ConfigPath()), p.AgentIDs()
		if configured, err = config.ProbeAgents(c, p, false); err != nil {
			return out, err
		}
	}
	candidates := adapters.Candidates()
	out.Agents = make([]api.DiscoveredAgent, len(candidates))
	call.InParallel(candidates, func(i int, candidate api.Agent) {
		if j := slices.IndexFunc(configured, func(a api.CheckedAgent) bool { return a.Command == candidate.Command }); j >= 0 {
			out.Agents[i] = discovered(configured[j], true)
		} else {
			out.Agents[i] = discovered(api.CheckedAgent{Agent: candidate, Detection: adapters.Detect(c.Ctx, candidate, c.Env, c.Root)}, false)
		}
	})
	for _, agent := range configured {
		if agent.Adapter != schemas.BusAdapter && !slices.ContainsFunc(out.Agents, func(a api.DiscoveredAgent) bool { return a.ConfiguredAgent == schemas.Optional(agent.ID) }) {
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

func discovered(agent api.CheckedAgent, configured bool) api.DiscoveredAgent {
	found := api.DiscoveredAgent{Command: agent.Command, Detection: agent.Detection, Configured: configured, Adapter: agent.Adapter, Status: "available"}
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
