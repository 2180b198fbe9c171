package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// failuresMax bounds the failures of one graph that are shown with their output.
const failuresMax = 3

func (p *page) graphAndNext(g api.Graph) {
	p.graph(g, false)
	p.graphNext(g)
}

func (p *page) graphHeading(g api.Graph) {
	p.gap()
	p.heading(string(g.ID), state(g.State), g.ParentTask.Title)
	if g.Reason != "" && g.State != schemas.GraphApproved {
		p.hang(plain(indent), plain(flat(g.Reason)))
	}
}

// graph prints a graph's record; full adds its settings.
func (p *page) graph(g api.Graph, full bool) {
	if g.State == schemas.GraphPlanReady {
		p.proposal(g, nil)
		return
	}
	p.graphHeading(g)
	p.caveats("", g.Caveats)
	p.gap()
	p.subtasks(g)
	p.gap()
	facts := []field{
		fact("Base", when(full || g.State == schemas.GraphCreated,
			fmt.Sprintf("%s (base mode %s), up to %d at once", g.BaseCommit.Short(), g.BaseMode, g.MaxConcurrency))),
		fact("Created", when(full, p.moment(g.CreatedAt))), fact("Imported", imported(g.Imported)),
		prose("Terms", when(g.Run != nil && (full || g.Run.Active), termsOf(g))),
	}
	if i := g.Integration; i != nil {
		facts = append(facts,
			fact("Integration", join(", ", strings.ToLower(string(i.State)), after("commit ", i.AggregateCommit.Short()), when(i.Stale, "out of date"))),
			prose("Checks", when(!i.Stale && !failed(i.Checks), checkSummary(i.Checks))),
			fact("By hand", after("it holds commits that were added by hand, up to ", i.ByHand.Short())),
			fact("Replaced", after("the branch's earlier commits are saved under ", i.ReplacedRef)),
			fact("Branch", i.Branch), fact("Worktree", when(i.Cleanup == nil && (full || i.Conflict != nil), i.WorktreePath)))
		// Until an integration has met them, overlaps are warnings.
		for _, o := range g.Overlaps {
			facts = append(facts, prose("Overlap", when(!i.Stale && i.Conflict == nil, overlap(o))))
		}
		facts = append(facts, fact("Saved work", i.SavedRef))
	}
	for _, s := range g.Subtasks {
		facts = append(facts, fact("Saved work", s.SavedRef))
	}
	if r := g.Review; r != nil && r.Reviewer != "" {
		facts = append(facts, fact("Review", fmt.Sprintf("%s by %s", decided(r.Decision), r.Reviewer)))
	}
	p.fields(append(facts, p.releaseFacts(g.Release)...)...)
	p.lostByHand(g.Integration)
	p.concerns(g)
	p.review(g.Review, linesFor(full))
	p.trim()
}

func (p *page) lostByHand(i *api.IntegrationRecord) {
	if i != nil && i.LostByHand != "" {
		p.warnApart("commits that were added by hand, up to %s, were set aside when the integration was made afresh", i.LostByHand.Short())
	}
}

// workState is a task's or subtask's state, unless its agent waits for a person.
func workState[S ~string](s S, awaits schemas.AttentionKind) span {
	return either(awaits != "", attentionLabel(awaits), state(s))
}

// rowState is workState for a graph's row, which also says what running work is at.
func rowState(id schemas.SubtaskID, s schemas.SubtaskState, awaits schemas.AttentionKind, checking bool) span {
	switch running := s == schemas.SubtaskRunning && awaits == ""; {
	case running && checking:
		return span{"CHECKING", accent}
	case running && id.IsDuty():
		return span{strings.ToUpper(doing(id)), accent}
	case s == schemas.SubtaskSucceeded && id.IsDuty():
		// A reviewer that has answered has not thereby approved.
		return span{"DONE", faint}
	default:
		return workState(s, awaits)
	}
}

// doing words a duty that is under way.
func doing(id schemas.SubtaskID) string {
	return cmp.Or(when(id == schemas.PlannerID, "planning"), when(id == schemas.ReviewerID, "reviewing"), "resolving")
}

// rows lists a graph's work in the order in which it arises: the planner, the subtasks, the other duties.
func rows(g api.Graph) []api.Subtask {
	all := slices.Clone(g.Subtasks)
	for _, d := range g.Duties {
		row := api.Subtask{ID: d.ID, State: d.State, WorkRecord: d.WorkRecord, NeedsInput: d.Attention == schemas.AttentionNeedsInput}
		all = slices.Insert(all, either(d.ID == schemas.PlannerID, 0, len(all)), row)
	}
	return all
}

func (p *page) subtasks(g api.Graph) {
	t := &table{margin: indent, columns: []column{
		{title: "SUBTASK"}, {title: "STATE"}, {title: "AGENT", spare: 3}, {title: "ROUND", spare: 4, right: true},
		{title: "TIME", spare: 5, right: true}, {title: "COMMIT", spare: 2}, {title: "CHECKS", spare: 1}, {title: "NOTE"},
	}}
	all := rows(g)
	reworked := slices.ContainsFunc(all, func(s api.Subtask) bool { return s.Round > 1 })
	for _, s := range all {
		note := plain(excerpt(s.Reason))
		switch {
		case s.NeedsInput:
			note = plain("the agent asks a question")
		case s.Attention == schemas.AttentionNoReport:
			note = plain("the agent ended its turn")
		case s.State == schemas.SubtaskSucceeded && s.Reason != "":
			note = span{"wrote outside its intent", caution}
		case s.State == schemas.SubtaskFailed && s.LastError != nil && slices.Index(g.Frontier.Failed, s.ID) < failuresMax:
			note = plain("see below")
		}
		checks := latestChecks(s.Work)
		agent := agentOn(s.Implementer, cmp.Or(s.Dispatch, &schemas.Dispatch{}).Worker)
		t.add(plain(s.ID.Label()), rowState(s.ID, s.State, s.Attention, checks.Open()), agent, plain(when(reworked, strconv.Itoa(s.Round))),
			plain(p.elapsed(s.State, s.StartedAt, s.FinishedAt)), plain(s.ImplementationCommit.Short()), checkState(checks), note)
	}
	p.table(t)
}

// concerns prints what needs a person's eye: warnings, failures and questions.
func (p *page) concerns(g api.Graph) {
	for _, s := range rows(g) {
		switch {
		case s.Attention != "":
			p.gap()
			p.line(span{s.ID.Label() + " waits for you: ", caution}, span{sessionCommand("attach", s.SessionID), accent})
		case s.ID == schemas.ReviewerID && reviewIsOutdated(g):
		case s.State == schemas.SubtaskFailed && s.LastError != nil && slices.Index(g.Frontier.Failed, s.ID) < failuresMax:
			// Where the base is to blame, the hint to resume the subtask would be wrong.
			p.failure(s.ID.Label()+" failed", s.LastError, latestChecks(s.Work), either(g.ReasonCode == schemas.ReasonBaseFails, s.LastError.Actions, g.Actions))
		case s.State == schemas.SubtaskSucceeded && s.ScopeAudit != nil && s.ScopeAudit.Warning != "":
			p.warnApart("%s %s", s.ID, s.ScopeAudit.Warning)
		}
		if s.State != schemas.SubtaskSucceeded || len(s.Evidence) == 0 {
			continue
		}
		report := s.Evidence[len(s.Evidence)-1]
		if len(report.UncommittedPaths) > 0 {
			p.warnApart("%s left files uncommitted: %s", s.ID, list(report.UncommittedPaths))
		}
		if len(report.HooksNotRun) > 0 {
			p.warnApart("%s was committed though %s", s.ID.Label(), strings.Join(report.HooksNotRun, "; and "))
		}
	}
	switch i := g.Integration; {
	case i == nil || i.Stale || i.Conflict != nil:
		for _, o := range g.Overlaps {
			p.warnApart("%s", overlap(o))
		}
	case failed(i.Checks):
		p.checks(i.Checks)
	case i.LastError != nil:
		p.gap()
		p.errorDetails(i.LastError, glimpseLinesMax)
	}
}

// reviewIsOutdated reports whether the reviewer was last given another commit than the integration's.
func reviewIsOutdated(g api.Graph) bool {
	return slices.ContainsFunc(g.Duties, func(d api.Duty) bool {
		return d.ID == schemas.ReviewerID && g.Integration != nil && d.Commit != g.Integration.AggregateCommit
	})
}

func (p *page) review(r *schemas.GraphReview, linesMax int) {
	if r == nil {
		return
	}
	if said := projections.WithFindings(r.Feedback, r.Findings); said != "" {
		p.section(fmt.Sprintf("Review of %s%s: %s%s", r.AggregateCommit.Short(),
			after(" by ", r.Reviewer), decided(r.Decision), after(" in ", list(r.SubtaskIDs))))
		p.quote(said, linesMax)
	}
	if r.Summary != "" {
		p.section("Summary by " + string(r.Reviewer))
		p.quote(r.Summary, linesMax)
	}
	if len(r.AlteredPaths) > 0 {
		p.warnApart("%s changed %s in its own copy; that is no part of the work", r.Reviewer, list(r.AlteredPaths))
	}
}

func (p *page) graphStatus(r api.GraphStatusResult, full bool) {
	p.graph(r.Graph, full)
	for _, recovery := range r.Recovery {
		if recovery.UnreportedCommit != "" {
			p.warnApart("%s has work that no report covers, up to commit %s", recovery.SubtaskID.Label(), recovery.UnreportedCommit.Short())
		}
	}
	if !full {
		return
	}
	p.checks(r.Graph.BaseChecks)
	if spec := r.Graph.ParentTask.Spec; spec != "" {
		p.section("Goal")
		p.quote(spec, glimpseLinesMax)
	}
	p.outline(r.Graph.ParentTask.Outline, linesFor(true))
	for _, s := range r.Graph.Subtasks {
		p.subtask(s, r.IntentCoverage, linesFor(r.Graph.State == schemas.GraphPlanReady))
	}
	for _, d := range r.Graph.Duties {
		p.gap()
		p.heading(d.ID.Label(), rowState(d.ID, d.State, d.Attention, false), "")
		p.fields(fact("Agent", d.Implementer), fact("Given", after("commit ", d.Commit.Short())), fact("Session", d.SessionID), worktree(d.WorkRecord))
	}
}

func (p *page) subtask(s api.Subtask, coverage api.IntentCoverage, linesMax int) {
	p.gap()
	p.heading(string(s.ID), workState(s.State, s.Attention), when(s.Title != string(s.ID), s.Title))
	p.quote(s.Spec, linesMax)
	facts := []field{prose("Depends on", list(s.DependsOn)), prose("Is to fix", list(s.Fixes)), prose("Changes tests", excerpt(s.ChangesTests))}
	for _, c := range coverage.Subtasks {
		if c.SubtaskID == s.ID && c.WriteIntent != nil {
			facts = append(facts, prose("May write", cmp.Or(list(*c.WriteIntent), "nothing")))
		}
	}
	if s.ScopeAudit != nil {
		facts = append(facts, prose("Outside that", list(s.ScopeAudit.OutsideIntentPaths)))
	}
	facts = append(facts, fact("Session", s.SessionID), fact("Branch", s.Branch), worktree(s.WorkRecord))
	if n := len(s.Evidence); n > 0 {
		facts = append(facts, prose("Report", excerpt(s.Evidence[n-1].Details)), prose("Note", verified(s.Evidence[n-1].Verified)))
	}
	p.fields(facts...)
	for _, e := range s.Evidence {
		p.checks(e.Checks)
	}
}

func (p *page) graphNext(g api.Graph) {
	switch {
	case g.State == schemas.GraphApproved && g.Integration != nil:
		i := g.Integration
		p.approved(approval{
			group: "graph", id: g.ID, base: g.BaseCommit, commit: i.AggregateCommit, branch: i.Branch, release: g.Release, hasWorktree: i.Cleanup == nil,
		})
	case g.State == schemas.GraphPlanReady:
		p.planChoices(g)
	case g.State == schemas.GraphReviewing && g.Review == nil && (g.Run == nil || g.Run.Review != schemas.ReviewByAgent):
		var commit schemas.Commit
		if g.Integration != nil {
			commit = g.Integration.AggregateCommit
			p.unchanged(g.BaseCommit, commit)
		}
		p.reviewChoices("graph", g.ID, commit)
	default:
		p.next(g.Next)
	}
}
