package commands

import (
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
)

// launch carries out a WorkDispatched: it readies the directory, and records how the work reaches its agent.
// at is nil for an agent on the bus, in whose inbox the work is once that is recorded.
func (c *Call) launch(e decide.Effect, attached any, at venue) {
	j, found := c.rt.job(e.Work)
	if !found || j.attempt.Sequence != e.Sequence {
		return
	}
	l, known := attached.(launcher)
	if !known {
		c = c.rt.callerOf(j.ID.TaskID) // The work is rerouted, and its dispatch is long over.
	}
	ready, err := c.prepare(&j)
	if err == nil && !known {
		l, err = c.findTrustedLauncher(j.Record.Implementer)
	}
	var h handover
	if err == nil && at != nil {
		h, err = at.Request(c, j, l, ready)
	}
	h.Prepared = ready.WorkPrepared
	failure := c.redactError(err)
	c.record(func(s *projections.State) decide.Events {
		if failure != nil {
			return append(ready.events, decide.Fail(s, j.ID, e.Sequence, failure, j.Left)...)
		}
		return append(ready.events, decide.HandOver(s, j.ID, e.Sequence, h.Handover)...)
	}, h.attachments...)
}

// prepare readies the directory of an attempt, and completes its brief with what only Git can tell.
func (c *Call) prepare(j *job) (ready prepared, err error) {
	if err := c.pin(j.ID.TaskID); err != nil {
		return ready, err
	}
	if j.inCheckout {
		ready, err = c.prepareCheckout(*j)
	} else {
		ready, err = c.prepareWorktree(*j)
	}
	if err != nil {
		return ready, err
	}
	if ready.secrets, err = c.noteSecrets(*j, ready); err != nil {
		return ready, err
	}
	j.brief.StartCommit, j.brief.Branch, j.brief.UserChanges = ready.StartCommit, ready.Branch, view.SomePaths(ready.UserChanges)
	return ready, c.addDiff(&j.brief)
}
