package venue

import (
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
)

// Launch carries out a WorkDispatched: it readies the directory, and records how the work reaches its agent.
// at is nil for an agent on the bus, in whose inbox the work is once that is recorded.
func Launch(c *call.Call, e decide.Effect, attached any, at Venue) {
	w, found := c.WorkCopy(e.Work)
	if !found || w.Attempt.Sequence != e.Sequence {
		return
	}
	l, known := attached.(config.Launcher)
	if !known {
		c = c.CallerOf(w.ID.TaskID) // The work is rerouted, and its dispatch is long over.
	}
	ready, err := prepareAttempt(c, &w)
	if err == nil && !known {
		l, err = config.FindTrustedLauncher(c, w.Record.Implementer)
	}
	var h Handover
	if err == nil && at != nil {
		h, err = at.Request(c, w, l, ready)
	}
	h.Prepared = ready.WorkPrepared
	failure := c.RedactError(err)
	recorded := c.Record(func(s *projections.State) decide.Events {
		if failure != nil {
			return append(ready.Events, decide.Fail(s, w.ID, e.Sequence, failure, w.Left)...)
		}
		return append(ready.Events, decide.HandOver(s, w.ID, e.Sequence, h.Handover)...)
	}, h.Attachments...)
	if recorded == nil {
		c.FailUnrecorded(e, ready.Events...)
	}
}

// prepareAttempt readies the directory of an attempt, and completes its brief with what only Git can tell.
func prepareAttempt(c *call.Call, w *call.Work) (ready workdir.Prepared, err error) {
	if err := workdir.PinShared(c, w.ID.TaskID); err != nil {
		return ready, err
	}
	if w.InCheckout {
		ready, err = workdir.PrepareCheckout(c, *w)
	} else {
		ready, err = workdir.PrepareWorktree(c, *w)
	}
	if err == nil && w.ID.Kind() == schemas.KindReview {
		_, err = integrate.RecheckBranches(c, schemas.KindIntegrate.Of(w.ID.TaskID))
	}
	if err != nil {
		return ready, err
	}
	if ready.Secrets, err = workdir.NoteSecrets(c, *w, ready); err != nil {
		return ready, err
	}
	w.Brief.StartCommit, w.Brief.Branch, w.Brief.UserChanges = ready.StartCommit, ready.Branch, view.SomePaths(ready.UserChanges)
	w.BaseCommit = ready.BaseCommit
	if !w.InCheckout {
		w.Brief.Earlier.LeftPaths = ready.LeftPaths
	}
	return ready, workdir.CompleteBrief(c, w)
}
