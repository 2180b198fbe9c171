package config

import (
	"cmp"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
)

// UsersAgent is the agent that a name stands for in a project that has not registered it.
func UsersAgent(user schemas.UserConfig, id schemas.AgentID) schemas.AgentConfig {
	own := user.Agents[id]
	_, adapter := adapters.Infer(id, cmp.Or(own.Command, string(id)), own.Args)
	return schemas.AgentConfig{ID: id, Adapter: adapter}
}

// SetRoles gives a project its roles, and registers those of their agents that it lacks.
func SetRoles(config *schemas.ProjectConfig, user schemas.UserConfig, roles schemas.Workflow) {
	config.Workflow = roles
	for _, id := range roles.Agents() {
		if _, registered := config.Agent(id); !registered {
			config.Agents = append(config.Agents, UsersAgent(user, id))
		}
	}
}

// takeUsersRoles gives a project that has no roles of its own those of the user, if there are any.
func takeUsersRoles(c *call.Call, config *schemas.ProjectConfig) {
	user, _ := ReadUser(c) // a broken file is named by every command that starts an agent
	if user.Workflow != (schemas.Workflow{}) {
		SetRoles(config, user, user.Workflow)
	}
}
