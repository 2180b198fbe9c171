package commands

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// commitForAgent commits the agent's changes, which its sandbox may keep it from doing.
func (v *verifier) commitForAgent() error {
	resolving, err := v.stageResolution()
	if err != nil {
		return err
	}
	entries, err := v.agentsOwn()
	if err := cmp.Or(err, v.checkNamedCommit()); err != nil || len(entries) == 0 && !resolving {
		return err
	}
	_, err = v.commit(func(s *projections.State) (decide.Events, error) {
		w, err := decide.StillOpen(s, v.job.ID, v.job.assignment.Sequence)
		if err != nil || v.committing {
			return nil, err
		}
		return decide.Events{decide.OnWork(w, schemas.CommitRequested{Report: v.report})}, nil
	})
	if err != nil {
		return err
	}
	v.committing = true
	message := fmt.Sprintf("%s\n\n%s\n\nTask: %s, round %d\nAgent: %s",
		strings.Join(strings.Fields(v.job.brief.Title), " "), v.report.Summary, v.job.ID, v.report.Round, v.job.Record.Implementer)
	switch {
	case v.job.inCheckout:
		err = v.tree.Commit(v.rt.life, entries, message)
	case resolving:
		_, err = v.tree.Conclude(v.rt.life)
	default:
		err = v.tree.CommitAll(v.rt.life, message)
	}
	if err != nil {
		return err
	}
	v.status, err = v.tree.Status(v.rt.life)
	return err
}
