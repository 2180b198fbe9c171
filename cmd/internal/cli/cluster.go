package cli

import (
	"context"
	"reflect"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// These commands can read a cluster in place of a repository. Its flags are this door's
// alone: no tool call can send anything to a server of its choosing.
type (
	tailInput struct {
		api.JournalTailInput
		api.ClusterInput
	}
	verifyInput struct {
		api.JournalVerifyInput
		api.ClusterInput
	}
	inspectorInput struct {
		WebInput
		api.ClusterInput
	}
)

// withCluster gives an operation's command the flags of a cluster, if it is one that can read one.
func withCluster(c *command) *command {
	switch c.name {
	case "journal.tail":
		c.input, c.run = reflect.TypeFor[tailInput](), fromCluster(c.run)
	case "journal.verify":
		c.input, c.run = reflect.TypeFor[verifyInput](), fromCluster(c.run)
	case "worker":
		c.run = serveAsWorker
	}
	return c
}

// fromCluster takes an input that is a command's own followed by an api.ClusterInput.
func fromCluster(run func(context.Context, *invocation) int) func(context.Context, *invocation) int {
	return func(ctx context.Context, in *invocation) int {
		both := reflect.ValueOf(in.input).Elem()
		reading, leave, err := in.client.Reading(ctx, schemas.Cluster(both.Field(1).Interface().(api.ClusterInput)))
		if err != nil {
			return in.exit(err)
		}
		defer leave()
		in.client, in.input = reading, both.Field(0).Addr().Interface()
		return run(ctx, in)
	}
}

// serveAsWorker says what the worker does until it is drained or interrupted. The daemon does the work.
func serveAsWorker(ctx context.Context, in *invocation) int {
	op := commands.Find("worker")
	logNote := func(p api.Progress) { in.printer.Log(p.Note) }
	answer := in.client.Do(ctx, client.Call{Operation: op, Input: in.input, Root: in.Root, Progress: logNote})
	if err := answer.Error; err != nil && err.Code == schemas.CodeDetached {
		err.Message = "the worker has stopped; agents that are at work go on"
		err.Hint = "start it again to hand back what they have done"
	}
	return in.print(answer, op.NewOutput())
}
