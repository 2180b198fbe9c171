package cli

import (
	"context"
	"fmt"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/viewer"
	"coordinate-agents/commands"
	"coordinate-agents/schemas/api"
)

// attach shows a session in this terminal, and then says how it stands.
func attach(ctx context.Context, in *invocation, call client.Call, input *api.SessionAttachInput) int {
	answer := in.client.Do(ctx, call)
	found, err := client.Result[api.SessionResult](answer)
	if err != nil {
		return in.print(answer, &found)
	}
	id := found.Session.ID

	console, err := viewer.Open(in.Stdin, in.screen(), input.DetachKey, id)
	if err != nil {
		return in.exit(err)
	}
	ended, err := console.Show(ctx, in.client.Terminal(answer.Root, found.Session), input.ReadOnly)
	switch {
	case err != nil:
		return in.exit(err)
	case in.JSON:
		call.Operation, call.Input = commands.Find("session.status"), &api.SessionRef{SessionID: id}
		answer = in.client.Do(context.WithoutCancel(ctx), call)
		answer.Command = in.command.name
		return in.print(answer, nil)
	case ended:
		fmt.Fprintf(in.Stdout, "%s has ended. Its output is kept: coordinate-agents session read %[1]s\n", id)
	default:
		fmt.Fprintf(in.Stdout, "Detached from %s. Its agent goes on.\n", id)
	}
	return exitOK
}
