package account

import (
	"fmt"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// review is a decision on a task or on a graph. by is Markdown.
type review struct {
	by       string
	decision schemas.Decision
	commit   schemas.Commit
	feedback string
	subtasks []schemas.SubtaskID
	altered  []string
}

// allReviews lists the decisions, oldest first. Those that no event tells of were imported.
func (p *page) allReviews() (all []review) {
	for _, r := range p.task.ReviewHistory {
		all = append(all, review{decision: r.Decision, commit: r.ImplementationCommit, feedback: r.Feedback})
	}
	for _, r := range p.graph.ReviewHistory {
		all = append(all, review{name(p, r.Reviewer), r.Decision, r.AggregateCommit, projections.WithFindings(projections.WithComments(r.Feedback, r.Comments), r.Findings), r.SubtaskIDs, r.AlteredPaths})
	}
	for i := range all {
		switch witnessed := i - len(all) + len(p.reviews); {
		case all[i].by != "":
			all[i].by = "the agent " + all[i].by
		case witnessed < 0:
			all[i].by = "an unrecorded reviewer"
		default:
			all[i].by = p.actor(p.reviews[witnessed])
		}
	}
	return all
}

// actor says who caused an event. Only a command typed outside every session counts as a user's.
func (p *page) actor(e schemas.Event) string {
	switch a := e.Actor; {
	case p.sessions[a.SessionID] != "":
		return "the agent " + name(p, p.sessions[a.SessionID])
	case a.SessionID != "":
		return "an agent"
	case a.Door == schemas.DoorMCP:
		return "an MCP client"
	case a.User != "":
		return "the user " + name(p, a.User)
	default:
		return "a user"
	}
}

func (p *page) decisions() {
	all := p.allReviews()
	if len(all) == 0 {
		return
	}
	p.say("## Review")
	p.leftOut(len(all)-p.quotes, "earlier review")
	for _, r := range last(all, p.quotes) {
		line := "**Approved** by " + r.by
		if r.decision != schemas.ReviewApproved {
			line = "**Changes requested** by " + r.by + wording.After(" in ", names(p, r.subtasks))
		}
		p.say("%s%s.", line, wording.After(" at ", p.commit(r.commit)))
		p.quote(r.feedback)
		if len(r.altered) > 0 {
			p.say("**Warning:** the reviewer altered %s in its own copy. That is no part of the commit, but may have swayed the verdict.", names(p, r.altered))
		}
	}
}

func (p *page) release() {
	var items []string
	for _, e := range p.releases {
		switch d := e.Data.(type) {
		case schemas.ReleaseApproved:
			confirmed := wording.When(d.TestChange != "", ", with its change of the tests,")
			items = append(items, fmt.Sprintf("Commit %s%s was authorized by %s, %s.", p.commit(d.Commit), confirmed, p.actor(e), moment(e.Timestamp)))
		case schemas.ReleaseLandingFailed:
			items = append(items, "A landing failed, and moved no branch: "+p.text(d.Error.Message))
		case schemas.ReleaseLanded:
			how := fmt.Sprintf("went from %s to %s", p.commit(d.From), p.commit(d.To))
			switch {
			case d.ByHand:
				how = "was given the work by hand, which was not verified"
			case d.From == d.To:
				how = "held the work already"
			case d.Merged:
				how += " by a merge"
			case d.Squashed:
				how += ", which has the work as one commit"
			}
			items = append(items, fmt.Sprintf("The branch %s %s, %s.", name(p, d.Branch), how, moment(e.Timestamp)))
		}
	}
	p.listUnder("Release", items)
}
