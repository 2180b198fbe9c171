package cli

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/acp"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/daemon"
	"coordinate-agents/cmd/internal/demo"
	"coordinate-agents/cmd/internal/install"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/cmd/internal/web"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

type daemonRunInput struct {
	Idle       string `json:"idle,omitzero" help:"Exit after this long with no client, session or run (default 10m)."`
	Background bool   `json:"background,omitzero" cli:"hidden"`
}

type mcpInput struct {
	Agent bool `json:"agent,omitzero" help:"Serve the tools with which an agent reads and reports on its assignment."`
	Pair  bool `json:"pair,omitzero" help:"Serve the tools with which the first agent of a terminal pair talks to the second, in place of those."`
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
	options.Ready = func() { askDaemon(ctx, in) }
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
	return in.print(client.Answered(in.command.name, "", result), nil)
}

func runScriptedAgent(ctx context.Context, in *invocation) int {
	return in.exit(demo.Agent(ctx, in.Env, in.Stdin, in.Stdout))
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

// WebInput is exported so that it can be embedded.
type WebInput struct {
	Port   int  `json:"port,omitzero" help:"Port on 127.0.0.1 (default 0, which picks a free one)."`
	NoOpen bool `json:"noOpen,omitzero" help:"Only print the address; open no browser."`
}

// serveWeb prints its envelope on one line, whoever reads it, and then serves until it is interrupted.
func serveWeb(ctx context.Context, in *invocation) int {
	input := in.input.(*WebInput)
	server, err := web.Listen(web.Options{Interactive: in.command.name == "web", Port: input.Port, Root: in.Root, Env: in.Env, Reader: in.client.Reader})
	if err != nil {
		return in.exit(err)
	}
	answer := client.Answered(in.command.name, server.Root, map[string]string{"url": server.URL(), "mode": server.Mode()})
	fmt.Fprintf(in.Stdout, "%s\n", answer.Envelope())
	if !in.JSON {
		fmt.Fprintf(in.Stderr, "\nOpen %s\nWhoever has this address can do what the page can. Ctrl-C ends the server; agents go on.\n", server.URL())
	}
	if !input.NoOpen {
		server.Open("")
	}
	in.printToStderr() // Standard output has had its one envelope.
	return in.exit(server.Serve(ctx))
}

// internalCommands are those with which the program starts itself, and the one that a Tab runs.
// They parse no flags, and handle signals in their own way.
func internalCommands(world World) map[string]func() int {
	args := world.Args[1:]
	return map[string]func() int{
		venue.HostCommand:      sessions.HostMain,
		confine.Command:        func() int { return confine.Main(args) },
		agentgit.Command:       func() int { return agentgit.Main(args, world.Env) },
		platform.LimitsCommand: func() int { return platform.LimitsMain(args) },
		adapters.ACPCommand:    func() int { return acp.Main(args, wire.Version) },
		completeCommand:        func() int { return completeMain(world) },
	}
}
