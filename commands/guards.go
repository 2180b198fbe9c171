package commands

import (
	"cmp"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// These guard against an agent's mistakes. They are no sandbox.

// inCheck reports whether the caller is one of this repository's checks, which run an agent's code.
func (c *Call) inCheck() bool {
	return c.rt.repo.Home != "" && adapters.Getenv(c.env, EnvCheck) == c.rt.repo.Home
}

func forbidden(what string) error {
	return schemas.Errorf(schemas.CodeRoleForbidden, "an agent's session cannot %s", what).WithHint("ask the user to run this in a terminal of their own")
}

// refuseInSession keeps an agent from a command that is a person's to give.
func (c *Call) refuseInSession(what string) error {
	if c.actor.SessionID == "" && !c.inCheck() {
		return nil
	}
	return forbidden(what)
}

// refuseUnderAgent also knows a client that descends from an agent, whatever its environment says.
func (c *Call) refuseUnderAgent(what string) error {
	if c.underAgent {
		return forbidden(what)
	}
	return c.refuseInSession(what)
}

// refuseInAnySession also knows a session that has left its repository, since the
// user's file can be reached from anywhere.
func (c *Call) refuseInAnySession(what string) error {
	asked := *c
	asked.actor.SessionID = cmp.Or(c.actor.SessionID, schemas.SessionID(adapters.Getenv(c.env, EnvSession)))
	return asked.refuseInSession(what)
}

// refusePersonsOnly is refuseInAnySession for what no tool call may do either,
// nor a client that was found to descend from an agent, whatever its environment says.
func (c *Call) refusePersonsOnly(what string) error {
	if c.actor.Door == schemas.DoorMCP || c.underAgent {
		return forbidden(what)
	}
	return c.refuseInAnySession(what)
}

// isOwnAgent reports whether the caller works on a task or graph, or is a check.
func (c *Call) isOwnAgent(id schemas.TaskID) bool {
	return c.inCheck() || store.View(c.rt.store, func(s *projections.State) bool {
		session := s.Session(c.actor.SessionID)
		return session != nil && session.Record.TaskID == id
	})
}

// refuseOwnAgents keeps the agents of a graph from deciding how it goes on.
func (c *Call) refuseOwnAgents(id schemas.TaskID, what string) error {
	if c.isOwnAgent(id) {
		return forbidden(what)
	}
	return nil
}

// refuseUnattended is refuseOwnAgents for a graph whose bounds no person is there to hold.
func (c *Call) refuseUnattended(id schemas.TaskID, what string) error {
	if store.View(c.rt.store, func(s *projections.State) bool { return s.Graph(id).Unattended() }) {
		return c.refuseOwnAgents(id, what)
	}
	return nil
}
