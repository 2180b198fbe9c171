// Package mcp is the MCP door.
package mcp

import (
	"context"
	"errors"
	"io"
)

// ServeAgent serves the agent-side tools until stdin or ctx ends.
func ServeAgent(_ context.Context, _ io.Reader, _ io.Writer, _ []string, _ string) error {
	return errors.ErrUnsupported
}
