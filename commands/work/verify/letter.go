package verify

import (
	"context"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/schemas"
)

// Letter is a letter on its way, which a report takes along to be recorded with its outcome.
type Letter struct {
	ID schemas.MessageID
	schemas.Letter
}

// after adds the letter to the events that end an assignment. It is nil for a report that came another way.
func (p *Letter) after(events decide.Events, round int) decide.Events {
	if p == nil || events == nil {
		return events
	}
	if _, failed := events[0].Data.(schemas.WorkFailed); failed && p.Type == schemas.MessageDone {
		return events
	}
	letter := p.Letter
	if done, ok := events[0].Data.(schemas.ImplementationDone); ok {
		letter.RelatedCommit = string(done.Commit)
	}
	sent := decide.OnMessage(p.ID, p.From, schemas.MessageSent{Letter: letter, Round: round})
	sent.TaskID, sent.SubtaskID = events[0].TaskID, events[0].SubtaskID
	return append(events, sent)
}

func (p *Letter) IsReport() bool {
	return p.Type == schemas.MessageDone || p.Type == schemas.MessageFailed
}

// after runs post-commit, which has no say, once the commit is made.
func after(ctx context.Context, h *judge.CommitHooks, made schemas.Commit) {
	if !lend.FindHooks(h.Git(), h.Checkout).Has(git.PostCommit) || h.Draft.MoveTo(h.Life, made) != nil {
		return
	}
	result, _, err := h.Run(ctx, "", git.PostCommit, nil)
	if err == nil && !result.Passed && result.Obstacle != nil {
		h.NotRun = append(h.NotRun, result.NotRun())
	}
}
