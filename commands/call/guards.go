package call

import (
	"cmp"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// These guard against an agent's mistakes. They are no sandbox.

// forbidIf refuses a caller that has turned out to be an agent.
func forbidIf(isAgent bool, what string) error {
	if !isAgent {
		return nil
	}
	return schemas.Errorf(schemas.CodeRoleForbidden, "an agent's session cannot %s", what).WithHint("ask the user to run this in a terminal of their own")
}

// InCheck reports whether the caller is one of this repository's checks, which run an agent's code.
func (c *Call) InCheck() bool {
	return c.Repo.Home != "" && adapters.Getenv(c.Env, EnvCheck) == c.Repo.Home
}

// RefuseInSession keeps an agent from a command that is a person's to give.
func (c *Call) RefuseInSession(what string) error {
	return forbidIf(c.Actor.SessionID != "" || c.InCheck(), what)
}

// RefuseUnderAgent also knows a client that descends from an agent, whatever its environment says.
func (c *Call) RefuseUnderAgent(what string) error {
	return cmp.Or(forbidIf(c.UnderAgent, what), c.RefuseInSession(what))
}

// RefuseInAnySession also knows a session that has left its repository, since the
// user's file can be reached from anywhere.
func (c *Call) RefuseInAnySession(what string) error {
	return cmp.Or(forbidIf(adapters.Getenv(c.Env, EnvSession) != "", what), c.RefuseInSession(what))
}

// RefusePersonsOnly is RefuseInAnySession for what no tool call may do either,
// nor a client that was found to descend from an agent, whatever its environment says.
func (c *Call) RefusePersonsOnly(what string) error {
	return cmp.Or(forbidIf(c.Actor.Door == schemas.DoorMCP || c.UnderAgent, what), c.RefuseInAnySession(what))
}

// isOwnAgent reports whether the caller works on a task or graph, or is a check.
func (c *Call) isOwnAgent(id schemas.TaskID) bool {
	return c.InCheck() || store.View(c.Store, func(s *projections.State) bool {
		session := s.Session(c.Actor.SessionID)
		return session != nil && session.Record.TaskID == id
	})
}

// RefuseOwnAgents keeps the agents of a graph from deciding how it goes on.
func (c *Call) RefuseOwnAgents(id schemas.TaskID, what string) error {
	return forbidIf(c.isOwnAgent(id), what)
}

// RefuseUnattended is RefuseOwnAgents for a graph whose bounds no person is there to hold.
func (c *Call) RefuseUnattended(id schemas.TaskID, what string) error {
	unattended := store.View(c.Store, func(s *projections.State) bool { return s.Graph(id).Unattended() })
	return forbidIf(unattended && c.isOwnAgent(id), what)
}

// CheckRole refuses an answer that belongs to another role than that of the caller's session.
func (c *Call) CheckRole(role schemas.Role) error {
	return store.View(c.Store, func(s *projections.State) error { return decide.CheckRole(s, c.Actor.SessionID, role) })
}

// CheckReach keeps an agent of a pair from sessions that are none of its business.
func (c *Call) CheckReach(target schemas.SessionID) error {
	return store.View(c.Store, func(s *projections.State) error { return decide.CheckReach(s, c.Actor.SessionID, target) })
}
