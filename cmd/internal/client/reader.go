package client

import (
	"context"
	"io"
	"log"

	"coordinate-agents/commands"
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
)

// Reading returns a client whose calls a journal on a cluster answers, and a function to disconnect it.
// With no cluster named, it is c as it is.
func (c Client) Reading(ctx context.Context, cluster schemas.Cluster) (reading Client, leave func(), err error) {
	if cluster == (schemas.Cluster{}) {
		return c, func() {}, nil
	}
	if cluster.URL == "" {
		return c, nil, schemas.Errorf(schemas.CodeInvalidArgument, "a cluster's name, credentials and certificates need --url").WithHint("name its servers, such as --url tls://a:4222")
	}
	if c.Reader, err = commands.Follow(ctx, cluster, call.Options{Log: log.New(io.Discard, "", 0)}); err != nil {
		return c, nil, err
	}
	return c, func() { _ = c.Reader.Close() }, nil
}

func (c Client) read(ctx context.Context, call Call) Answer {
	answer := Answer{Command: call.Operation.Name}
	input, err := schemas.Marshal(call.Input)
	if err != nil {
		return answer.failed(err)
	}
	request := commands.Request{Operation: call.Operation.Name, Input: input, Actor: schemas.Actor{Door: c.Door}}
	answer.Response = orDetached(ctx, c.Reader.Execute(ctx, request, nil))
	return answer
}
