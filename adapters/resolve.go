package adapters

import (
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Resolve gives a registered agent's command and arguments. Each field comes
// from the project if set there, else from the user, else from the adapter.
func Resolve(project schemas.ProjectConfig, user schemas.UserConfig, id schemas.AgentID) (api.Agent, error) {
	registered, ok := project.Agent(id)
	if !ok {
		cause := schemas.Cause{Kind: schemas.CauseAgentUnknown, Agent: id}
		for _, known := range project.AgentIDs() {
			cause.Values = append(cause.Values, string(known))
		}
		return api.Agent{}, invalidAgent(id, "is not registered in this project").Because(cause)
	}
	adapter, _, err := Lookup(user, registered.Adapter)
	if err != nil {
		unknown := schemas.AsError(err)
		unknown.Agent = id
		return api.Agent{}, unknown
	}
	if registered.Adapter == schemas.BusAdapter {
		return api.Agent{AgentRef: schemas.AgentRef{ID: id, Adapter: registered.Adapter, CommandSource: schemas.SourceAdapter}, Args: []string{}}, nil
	}
	personal := user.Agents[id]
	agent := api.Agent{
		AgentRef:    schemas.AgentRef{ID: id, Adapter: registered.Adapter},
		Args:        firstSet(registered.Args, personal.Args, []string{}),
		VersionArgs: firstSet(registered.VersionArgs, personal.VersionArgs),
	}
	switch {
	case registered.Command != "":
		agent.Command, agent.CommandSource = registered.Command, schemas.SourceProject
	case personal.Command != "":
		agent.Command, agent.CommandSource = personal.Command, schemas.SourceUser
	default:
		agent.Command, agent.CommandSource = adapter.DefaultCommand, schemas.SourceAdapter
	}
	if err := Check(agent); err != nil {
		return api.Agent{}, err
	}
	return agent, nil
}

// ArgsSource says which configuration gives an agent its arguments.
func ArgsSource(project, user schemas.AgentCommand) schemas.CommandSource {
	switch {
	case project.Args != nil:
		return schemas.SourceProject
	case user.Args != nil:
		return schemas.SourceUser
	default:
		return schemas.SourceAdapter
	}
}

// Planned describes an agent for a plan, as far as it can be resolved.
func Planned(project schemas.ProjectConfig, user schemas.UserConfig, id schemas.AgentID) api.PlannedAgent {
	agent, _ := Resolve(project, user, id) // The plan gives the fault as a risk.
	config, registered := project.Agent(id)
	planned := api.PlannedAgent{AgentRef: agent.AgentRef, Registered: registered, ArgsSource: ArgsSource(config.AgentCommand, user.Agents[id])}
	planned.ID, planned.Adapter = id, config.Adapter
	for _, info := range Infos(user.Adapters...) {
		if info.ID == config.Adapter {
			planned.AdapterContractVersion, planned.AdapterCapabilities = &info.ContractVersion, &info.Capabilities
		}
	}
	return planned
}

// Check refuses an agent whose command or arguments could never be launched.
func Check(agent api.Agent) error {
	if strings.TrimSpace(agent.Command) == "" {
		return invalidAgent(agent.ID, "has no command").
			Because(schemas.Cause{Kind: schemas.CauseAgentHasNoCommand, Agent: agent.ID})
	}
	for _, word := range slices.Concat([]string{agent.Command}, agent.Args, agent.VersionArgs) {
		if strings.Contains(word, "\x00") {
			return invalidAgent(agent.ID, "has a NUL byte in its command or arguments").WithHint("remove it from the configuration")
		}
	}
	if slices.ContainsFunc(agent.Args, func(arg string) bool { return strings.Contains(arg, "{role}") }) {
		return invalidAgent(agent.ID, "has {role} in its arguments, which is no placeholder").
			WithHint("use {prompt}, {root}, {agent} or {lang}")
	}
	return nil
}

// firstSet copies the first list that is present, even if it is empty.
func firstSet(lists ...[]string) []string {
	for _, list := range lists {
		if list != nil {
			return slices.Clone(list)
		}
	}
	return nil
}

func invalidAgent(id schemas.AgentID, fault string) *schemas.Error {
	err := schemas.Errorf(schemas.CodeInvalidAgentConfig, "agent %q %s", id, fault)
	err.Agent = id
	return err
}
