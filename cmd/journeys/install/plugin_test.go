//go:build unix

package install_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// project gives the path of a file of this repository.
func project(name string) string {
	path, _ := filepath.Abs(filepath.Join("../../..", name))
	return path
}

func TestManifestsHaveThisVersion(t *testing.T) {
	r := atHome(t)
	for _, name := range []string{"skills/.codex-plugin/plugin.json", "skills/.claude-plugin/plugin.json", ".gemini-extension/gemini-extension.json"} {
		var manifest struct {
			Version string `json:"version"`
		}
		r.Must(schemas.Unmarshal([]byte(r.Read(project(name))), &manifest))
		same(r, name, manifest.Version, wire.Version)
	}
}

// servePlugin shakes hands with the plugin's server. Its search of the machine's own
// folders is led into Scratch, so that it finds no program but the test's.
func servePlugin(r *apptest.Repo) (*client.Client, []protocol.Tool) {
	script := strings.NewReplacer(" /usr/", " $SCRATCH/usr/", " /opt/", " $SCRATCH/opt/", " /home/", " $SCRATCH/home/").Replace(r.Read(project("skills/serve.sh")))
	path := r.Write(r.Scratch+"/serve.sh", script)
	c, err := client.NewStdioMCPClientWithOptions("sh", nil, nil, transport.WithCommandFunc(
		func(context.Context, string, []string, []string) (*exec.Cmd, error) {
			return r.Command("sh", path), nil
		}))
	r.Must(err)
	r.T.Cleanup(func() { _ = c.Close() })
	ctx, cancel := context.WithTimeout(r.T.Context(), apptest.Patience)
	defer cancel()
	_, err = c.Initialize(ctx, protocol.InitializeRequest{Params: protocol.InitializeParams{ProtocolVersion: "2025-11-25"}})
	r.Must(err)
	listed, err := c.ListTools(ctx, protocol.ListToolsRequest{})
	r.Must(err)
	return c, listed.Tools
}

func TestThePluginFindsTheProgram(t *testing.T) {
	r := atHome(t)
	_, tools := servePlugin(r)
	same(r, "tools, from PATH", len(tools), len(mcp.Tools()))

	node := r.Write(r.Scratch+"/npm/coordinate-agents", "#!/bin/sh\necho 2.1.2\n")
	r.Must(os.MkdirAll(r.Path(".local/bin"), 0o700))
	r.Must(os.Symlink(r.Bin+"/coordinate-agents", r.Path(".local/bin/coordinate-agents")))
	_, tools = servePlugin(r.With("PATH=" + filepath.Dir(node)))
	same(r, "tools, past the Node program", len(tools), len(mcp.Tools()))
}

func TestThePluginSaysHowToGetTheProgram(t *testing.T) {
	r := atHome(t)
	r.Write("coordinate-agents", "#!/bin/sh\ntouch ran\n")
	c, tools := servePlugin(r.With("PATH=.:"))
	ctx, cancel := context.WithTimeout(t.Context(), apptest.Patience)
	defer cancel()
	for _, name := range []string{tools[0].Name, "coordinate_agents_task_create"} {
		arguments := schemas.Raw(`{"id":"task-a","spec":"\"}},\"id\":7,\"method\":\"ping\" $(touch ran) \\"}`)
		result, err := c.CallTool(ctx, protocol.CallToolRequest{Params: protocol.CallToolParams{Name: name, Arguments: arguments}})
		r.Must(err)
		envelope, _ := apptest.Decode[api.None](r, apptest.Result{Code: 1, Stdout: result.Content[0].(protocol.TextContent).Text})
		same(r, "the code", envelope.Error.Code, "PLUGIN_RUNTIME_NOT_FOUND")
		contains(r, envelope.Error.Hint, "make build", "~/.local/bin")
		same(r, "isError", result.IsError, true)
	}
	same(r, "something else ran", r.Exists("ran"), false)
}
