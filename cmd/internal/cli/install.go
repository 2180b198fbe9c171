package cli

import (
	"context"
	"path/filepath"
	"reflect"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/install"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// installCommands change an assistant's own files. They are no operations, so that no tool offers them.
func installCommands() []*command {
	input := reflect.TypeFor[api.InstallInput]()
	return []*command{
		{name: string(install.Install), summary: "Give Codex, Claude Code, Gemini CLI and Antigravity the skills and the MCP server.",
			input: input, run: runInstall},
		{name: string(install.Update), summary: "Bring the installed skills and MCP entries up to date.", input: input, run: runInstall},
		{name: string(install.Uninstall), summary: "Remove the skills and MCP entries. Tasks and settings stay.", input: input, run: runInstall},
	}
}

func runInstall(ctx context.Context, in *invocation) int {
	dir, _ := filepath.Abs(in.Root)
	result, err := install.Run(ctx, install.Verb(in.command.name), *in.input.(*api.InstallInput), in.Env, dir)
	answer := client.Answer{Command: in.command.name, Root: dir}
	answer.Error = schemas.AsError(err)
	if err == nil || len(result.Assistants) > 0 {
		answer.Result, _ = schemas.Marshal(result)
	}
	return in.print(answer, &api.InstallResult{})
}
