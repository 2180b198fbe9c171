package commands

import (
	"math"

	"coordinate-agents/commands/account"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// report tells the story of a task or graph from the journal alone.
func report(c *Call, in api.ViewInput) (out api.AccountResult, err error) {
	var sequence uint64
	found, err := queryAt(c, in.Moment, func(s *projections.State) (api.TaskResult, error) {
		sequence = s.Sequence
		return taskOrGraph(s, in.TaskID)
	})
	if err != nil {
		return out, err
	}
	id := found.Task.ID
	events, err := c.latestEvents(string(id), sequence, math.MaxInt, func(e schemas.Event) bool { return e.TaskID == id })
	if err != nil {
		return out, err
	}
	return api.AccountResult{TaskID: id, Markdown: account.Write(found, events, c.redactorWithFiles()), SharedChanges: c.sharedChanges(id, in.Moment)}, nil
}
