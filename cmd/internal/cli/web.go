package cli

import (
	"context"
	"fmt"
	"reflect"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/web"
	"coordinate-agents/schemas"
)

// WebInput is exported so that it can be embedded.
type WebInput struct {
	Port   int  `json:"port,omitzero" help:"Port on 127.0.0.1 (default 0, which picks a free one)."`
	NoOpen bool `json:"noOpen,omitzero" help:"Only print the address; open no browser."`
}

func webCommands() []*command {
	return []*command{
		{name: "web", summary: "Serve the Workspace: watch, steer, review and type into agents in a browser.",
			input: reflect.TypeFor[WebInput](), run: serveWeb},
		{name: "inspector", summary: "Serve the Inspector: the same pages, read-only.", input: reflect.TypeFor[inspectorInput](), run: fromCluster(serveWeb)},
	}
}

// serveWeb prints its envelope on one line, whoever reads it, and then serves until it is interrupted.
func serveWeb(ctx context.Context, in *invocation) int {
	input := in.input.(*WebInput)
	server, err := web.Listen(web.Options{Interactive: in.command.name == "web", Port: input.Port, Root: in.Root, Env: in.Env, Reader: in.client.Reader})
	if err != nil {
		return in.exit(err)
	}
	answer := client.Answer{Command: in.command.name, Root: server.Root}
	answer.Result, _ = schemas.Marshal(map[string]string{"url": server.URL(), "mode": server.Mode()})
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
