package cli

import (
	"context"
	"log"
	"os"
	"reflect"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/daemon"
	"coordinate-agents/cmd/internal/demo"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

type daemonRunInput struct {
	Idle       string `json:"idle,omitzero" help:"Exit after this long with no client, session or run (default 10m)."`
	Background bool   `json:"background,omitzero" cli:"hidden"`
}

type mcpInput struct {
	Agent bool `json:"agent,omitzero" help:"Serve the tools with which an agent reads and reports on its assignment."`
	Pair  bool `json:"pair,omitzero" help:"Serve the tools with which the first agent of a terminal pair talks to the second, in place of those."`
}

// processCommands run or manage a process, and so are no operations.
func processCommands() []*command {
	none := reflect.TypeFor[api.None]()
	return []*command{
		{name: wire.DaemonStatus, summary: "Say whether the repository's daemon runs. Starts none.", input: none, run: askDaemon},
		{name: wire.DaemonStop, summary: "Stop the daemon. Agents keep working.", input: none, run: askDaemon},
		{name: "daemon.run", summary: "Run the daemon in the foreground. Commands start one by themselves.",
			input: reflect.TypeFor[daemonRunInput](), run: runDaemon},
		{name: "daemon.start", summary: "Start the daemon in the background.", input: none, run: startDaemon, hidden: true},
		{name: "mcp", summary: "Serve MCP tools on standard input and output.", input: reflect.TypeFor[mcpInput](), run: serveMCP},
		{name: "demo", summary: "Watch scripted agents carry a goal to release, in a temporary repository.",
			input: reflect.TypeFor[demo.Options](), run: runDemo},
		{name: demo.AgentCommand, summary: "Act as the demo's scripted agent.", input: none, run: runScriptedAgent, hidden: true},
	}
}

func askDaemon(ctx context.Context, in *invocation) int {
	return in.print(in.client.Daemon(ctx, in.command.name, in.Root), &api.DaemonResult{})
}

func startDaemon(ctx context.Context, in *invocation) int {
	r, err := repo.Find(in.Root)
	if err == nil {
		err = in.client.Start(ctx, r)
	}
	if err != nil {
		return in.exit(err)
	}
	return askDaemon(ctx, in)
}

// exit is the end of a command that has no result to print.
func (in *invocation) exit(err error) int {
	if err == nil {
		return exitOK
	}
	return in.print(client.Failed(in.command.name, err), nil)
}

func runDaemon(ctx context.Context, in *invocation) int {
	input := in.input.(*daemonRunInput)
	options := daemon.Options{Log: log.New(in.Stderr, "", log.LstdFlags|log.LUTC), AroundAppend: in.AroundAppend}
	r, err := repo.Find(in.Root)
	if input.Idle != "" && err == nil {
		options.Idle, err = time.ParseDuration(input.Idle)
		if err != nil || options.Idle < 10*time.Millisecond {
			err = schemas.Errorf(schemas.CodeInvalidArgument, "--idle must be a time with its unit, such as 90s or 2h").WithHint("correct the argument")
		}
	}
	options.Ready = func() { in.print(in.client.Daemon(ctx, in.command.name, in.Root), &api.DaemonResult{}) }
	var readyPipe *os.File
	if input.Background {
		readyPipe = platform.Inherited(wire.ReadyFD)
		options.Ready = func() {
			_, _ = readyPipe.WriteString("\n")
			_ = readyPipe.Close()
		}
		options.Succeed = func() {
			if err := in.client.Start(ctx, r); err != nil {
				options.Log.Printf("start the next daemon: %v", err)
			}
		}
	}
	if err == nil {
		err = daemon.Run(ctx, r, options)
	}
	refusal, _ := schemas.Marshal(schemas.AsError(err))
	if err != nil && readyPipe != nil {
		_, _ = readyPipe.Write(refusal)
	}
	return in.exit(err)
}

func serveMCP(ctx context.Context, in *invocation) int {
	world := mcp.World{Stdin: in.Stdin, Stdout: in.Stdout, Stderr: in.Stderr, Env: in.Env}
	in.printToStderr() // Only JSON-RPC goes to the client, even after a failure.
	if in.input.(*mcpInput).Pair {
		return in.exit(mcp.ServePair(ctx, world, in.Root))
	}
	if in.input.(*mcpInput).Agent {
		return in.exit(mcp.ServeAgent(ctx, world, in.Root))
	}
	return in.exit(mcp.Serve(ctx, world))
}

func runDemo(ctx context.Context, in *invocation) int {
	result, err := demo.Run(ctx, *in.input.(*demo.Options), demo.World{Env: in.Env, Stdout: in.Stdout, Stderr: in.Stderr, JSON: in.JSON})
	if err != nil || !in.JSON {
		return in.exit(err)
	}
	answer := client.Answer{Command: in.command.name}
	answer.Result, err = schemas.Marshal(result)
	answer.Error = schemas.AsError(err)
	return in.print(answer, nil)
}

func runScriptedAgent(ctx context.Context, in *invocation) int {
	return in.exit(demo.Agent(ctx, in.Env, in.Stdin, in.Stdout))
}
