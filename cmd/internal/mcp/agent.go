// Package mcp is the MCP door. It makes tools from the table of operations, and
// decides nothing itself.
package mcp

import (
	"context"
	"io"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
)

const agentInstructions = "Read your assignment with brief. Your work counts only once done has accepted your report. " +
	"If you cannot do the work, say why with fail."

// ServeAgent serves the agent-side tools until stdin or ctx ends. env names the
// session, and its repository unless root does. Nothing is opened or started
// before the first call.
func ServeAgent(ctx context.Context, stdin io.Reader, stdout io.Writer, env []string, root string) error {
	d := door{client: client.Client{Door: schemas.DoorMCP, Env: env}, root: root, instructions: agentInstructions}
	for _, op := range commands.Operations() {
		if op.AgentSide {
			d.tools = append(d.tools, newTool(op.Name, op))
		}
	}
	return d.serve(ctx, stdin, stdout)
}
