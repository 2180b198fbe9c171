package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// outcome answers what a maintainer asks first: is it approved, was it checked, is it released.
func (p *page) outcome() {
	p.say("# %s", cmp.Or(p.sentence(p.task.Title), name(p, p.task.ID)))
	if review := p.graph.Review; review != nil && review.Decision == schemas.ReviewApproved {
		p.quote(review.Summary)
	}
	commit, run := p.result()
	integration := cmp.Or(p.graph.Integration, &api.IntegrationRecord{})
	altered := slices.ContainsFunc(p.allReviews(), func(r review) bool { return len(r.altered) > 0 })
	imported := cmp.Or(p.task.Imported, p.graph.Imported) != nil
	credentials := p.credentials()
	caveats := lists.Map(p.task.Caveats[:min(len(p.task.Caveats), p.rows)], func(caveat string) string { return "**Warning:** " + p.sentence(caveat) + "." })
	p.say("- %s", wording.Join("\n- ", strings.Join(caveats, "\n- "), p.standing(commit), p.checked(commit, run),
		wording.When(commit != "" && commit == p.task.BaseCommit, "**Nothing was changed:** the work ends at the commit that it began from."),
		wording.When(integration.ByHand != "", "**Commits were added by hand** to the agents' work, up to "+p.commit(integration.ByHand)+"."),
		wording.When(integration.LostByHand != "", "**Warning:** commits that were added by hand, up to "+p.commit(integration.LostByHand)+", were set aside."),
		wording.When(p.task.Status == schemas.TaskStatusApproved, p.released()),
		wording.When(altered, "**Warning:** a reviewer altered its own copy of the work; see the review below."),
		wording.When(credentials != nil, "**Warning:** the work adds credentials: "+names(p, credentials)+"."),
		wording.When(imported, "**Imported** from an earlier program's files. What happened before that was neither witnessed nor verified."),
	))
}

// credentials lists those of every round, since the history keeps what a later one removes.
func (p *page) credentials() (added []string) {
	for _, r := range p.rounds {
		for _, c := range r.credentials {
			if !slices.Contains(added, c.String()) {
				added = append(added, c.String())
			}
		}
	}
	return added
}

// result is the commit that holds all the work as it stands, if one does, and its checks.
func (p *page) result() (schemas.Commit, *schemas.CheckRun) {
	if i := p.graph.Integration; i != nil && !i.Stale {
		return i.AggregateCommit, i.Checks
	}
	if n := len(p.task.Evidence); !p.isGraph && n > 0 {
		return p.task.Evidence[n-1].RelatedCommit, p.task.Evidence[n-1].Checks
	}
	return "", nil
}

func (p *page) standing(commit schemas.Commit) string {
	if p.task.Status != schemas.TaskStatusApproved {
		return "**Not approved:** " + strings.TrimSuffix(p.whyNot(), ".") + "."
	}
	line := "**Approved**"
	if reviews := p.allReviews(); len(reviews) > 0 {
		line += " by " + reviews[len(reviews)-1].by
	}
	return line + wording.After(" at commit ", p.commit(commit)) + "."
}

func (p *page) whyNot() string {
	switch t, i := p.task, p.graph.Integration; {
	case p.isGraph && p.stop != nil && p.stop.Code == schemas.StopMaxRounds:
		return p.sentence(p.stop.Reason)
	case p.graph.State == schemas.GraphError && i != nil && !i.Stale && i.Conflict != nil:
		return fmt.Sprintf("%s conflicts with other work in %s", name(p, i.Conflict.SubtaskID), names(p, i.Conflict.Paths))
	case p.isGraph:
		return p.sentence(cmp.Or(string(p.graph.Reason), strings.ToLower(string(p.graph.State))))
	case t.Status == schemas.TaskStatusReviewing:
		return "the work waits for a review"
	case t.Status == schemas.TaskStatusChangesRequested:
		return changesAsked
	case t.Status == schemas.TaskStatusError && t.LastError != nil:
		return p.sentence(t.LastError.Message)
	case t.Status == schemas.TaskStatusStopped:
		return "the task was stopped" + wording.After(": ", p.text(string(*cmp.Or(t.StopReason, new(schemas.Optional)))))
	case t.Status == schemas.TaskStatusImplementing, t.Status == schemas.TaskStatusWaiting:
		return fmt.Sprintf("round %d is under way", t.Round)
	default:
		return fmt.Sprintf("round %d has not started", t.Round)
	}
}

func (p *page) checked(commit schemas.Commit, run *schemas.CheckRun) string {
	on := p.commit(commit)
	switch {
	case run.Open():
		return "**Checks have not ended** on " + on + "."
	case run != nil && run.State == schemas.ChecksPassed && slices.ContainsFunc(run.Results, schemas.CheckResult.Qualified):
		return fmt.Sprintf("**Checks passed only with the caveats above** on %s: %s.", on, names(p, run.Names))
	case run != nil && run.State == schemas.ChecksPassed:
		return fmt.Sprintf("**Checks passed** on %s: %s.", on, names(p, run.Names))
	case run != nil && len(run.Failures()) > 0:
		failed := lists.Map(run.Failures(), func(r schemas.CheckResult) string { return r.Name })
		return fmt.Sprintf("**Checks failed** on %s: %s.", on, names(p, failed))
	case run != nil:
		return "**Checks were not completed** on " + on + "."
	case slices.ContainsFunc(p.checks, func(c check) bool { return c.commit == commit && commit != "" && !c.Passed && c.work != schemas.BaseID }):
		return "**Checks failed** on " + on + ", and were then removed."
	case !slices.ContainsFunc(p.checks, func(c check) bool {
		return c.Name != schemas.SetupName && c.work != schemas.ReleaseID && c.work != schemas.BaseID
	}):
		return "**No check ran** on this work. Whatever an agent says of tests is unverified."
	case commit != "":
		return "**No check ran** on " + on + ", only on earlier commits."
	default:
		return "**No check ran on the whole**, only on its parts."
	}
}

func (p *page) released() string {
	switch release := p.task.Release; {
	case release == nil:
		return "**Not released.** That takes a person's authorization."
	case len(release.Landed) > 0:
		return "**Landed** on " + name(p, release.Landed[len(release.Landed)-1].Branch) + "."
	case release.LastError != nil:
		return "**Authorized for release**, but its last landing failed; see below."
	default:
		return "**Authorized for release**, and not landed."
	}
}
