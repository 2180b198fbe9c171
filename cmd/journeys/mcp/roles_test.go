//go:build unix

package mcp_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
)

func TestASessionOfAnotherRepositoryCannotChangeTheUsersSettings(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	inside := h.With(call.EnvSession + "=session_0123456789abcdef0123456789abcdef")
	inside.Fails(schemas.CodeRoleForbidden, "setup", "configure", "mine", "--command", "fake-agent")
	inside.Fails(schemas.CodeRoleForbidden, "config", "set", "agent.mine.command", "fake-agent")
}
