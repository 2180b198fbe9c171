package account

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

func (p *page) goal() {
	if spec := oneLine(p.clean.scrub(p.task.Spec)); spec != "" && spec != oneLine(p.clean.scrub(p.task.Title)) {
		p.say("## Goal")
		p.quote(p.task.Spec)
	}
}

func (p *page) plan() {
	g := p.graph
	if len(g.Subtasks) == 0 {
		return
	}
	p.say("## Plan")
	plannedBy := wording.When(g.Goal != "", ", planned by "+name(p, g.ParentTask.Planner))
	p.say("%s from commit %s%s.", wording.Count(len(g.Subtasks), "subtask"), p.commit(g.BaseCommit), plannedBy)
	p.list(lists.Map(p.plans, p.planStep))
	var rows []row
	for _, s := range dependenciesFirst(g.Subtasks) {
		what := wording.Either(s.Title == string(s.ID), s.Spec, s.Title)
		state := wording.When(len(g.Frontier.Succeeded) != len(g.Subtasks), strings.ToLower(string(s.State)))
		rows = append(rows, row{[]string{name(p, s.ID), p.text(what), names(p, s.DependsOn), name(p, s.Implementer), state}, s.State != schemas.SubtaskSucceeded})
	}
	p.table([]string{"Subtask", "What", "After", "Agent", "State"}, rows)
	for _, part := range wording.Outline(g.ParentTask.Outline) {
		p.say("### %s", part.Heading)
		p.quote(part.Text)
	}
}

func (p *page) planStep(e schemas.Event) string {
	switch d := e.Data.(type) {
	case schemas.PlanRejected:
		if d.Automatic {
			return "Sent back by the run, to tell the planner what fails on the base."
		}
		return fmt.Sprintf("Sent back by %s: %s", p.actor(e), p.text(d.Feedback))
	case schemas.TaskGraphAmended:
		return wording.Join("; ", "Amended by "+p.actor(e), wording.After("added ", names(p, d.Added)),
			wording.After("changed ", names(p, d.Changed)), wording.After("dropped ", names(p, d.Dropped))) + "."
	case schemas.PlanAccepted:
		if d.Automatic {
			return "Accepted by the run, which was told to with `--yes`."
		}
	}
	return "Accepted by " + p.actor(e) + "."
}

// dependenciesFirst sorts subtasks by the length of the chain that leads to each.
func dependenciesFirst(subtasks []api.Subtask) []api.Subtask {
	depth := map[schemas.SubtaskID]int{}
	for range subtasks {
		deeper := false
		for _, s := range subtasks {
			for _, id := range s.DependsOn {
				if depth[s.ID] <= depth[id] {
					depth[s.ID], deeper = depth[id]+1, true
				}
			}
		}
		if !deeper {
			break
		}
	}
	return slices.SortedStableFunc(slices.Values(subtasks), func(a, b api.Subtask) int { return depth[a.ID] - depth[b.ID] })
}

// work lists the rounds in the order in which they began.
func (p *page) work() {
	var rows []row
	for _, r := range p.rounds {
		number := wording.When(r.number > 0, strconv.Itoa(r.number))
		took := wording.When(r.took() > 0, span(r.took()))
		ending := p.ending(r) + wording.When(r.reminded, " (after a reminder to report)")
		cells := []string{p.label(r.work), number, name(p, r.agent), r.why, ending, took, p.text(r.claim)}
		rows = append(rows, row{cells, r.why != "" || r.reminded || r.waived || r.failure != nil || !r.answered})
	}
	if rows != nil {
		p.say("## Work")
		p.table([]string{"Work", "Round", "Agent", "Needed because", "Result", "Time", "The agent's claim"}, rows)
	}
	var notRun []string
	for _, r := range p.rounds {
		for _, reason := range r.hooksNotRun {
			if line := "**Committed without a hook:** " + p.opening(reason, p.quoteRunes); !slices.Contains(notRun, line) {
				notRun = append(notRun, line)
			}
		}
	}
	p.list(last(notRun, p.quotes))
}

func (p *page) ending(r *round) string {
	commit := p.commit(r.commit) + wording.When(r.unchanged, " (no changes)")
	switch {
	case r.stopped != nil:
		return "**stopped**" + wording.After(": ", p.text(r.stopped.Reason))
	case r.checks == schemas.ChecksFailed && (r.failure == nil || r.failure.Stage != schemas.StageCheckStart):
		return commit + ", **failed its checks**"
	case r.failure != nil:
		return "**failed:** " + p.text(r.failure.Message)
	case r.open():
		return "at work"
	case r.imported:
		return strings.TrimSpace(commit + " (imported)")
	case r.work == schemas.PlannerID:
		return "a plan"
	case r.work == schemas.ReviewerID:
		return "a verdict"
	case r.checks == schemas.ChecksPending:
		return commit + ", being checked"
	case r.waived:
		return commit + ", **failed checks that were then removed**"
	case r.checks == schemas.ChecksPassed:
		return commit + wording.Either(r.qualified, ", **passed its checks with caveats**", ", passed its checks")
	case len(p.checks) > 0:
		return commit + ", not checked"
	default:
		return commit
	}
}

// label names a subtask or a step, and is empty for a single task.
func (p *page) label(id schemas.SubtaskID) string { return cmp.Or(step(id), name(p, id)) }

func step(id schemas.SubtaskID) string {
	return map[schemas.SubtaskID]string{
		schemas.PlannerID: "planning", schemas.ResolverID: "resolving", schemas.ReviewerID: "review",
		schemas.IntegrationID: "integration", schemas.ReleaseID: "landing", schemas.BaseID: "the base",
	}[id]
}

func (p *page) overlapsAndConflicts() {
	items := lists.Map(p.graph.Overlaps, func(overlap schemas.Overlap) string {
		return fmt.Sprintf("Changed side by side in %s: %s.", names(p, overlap.SubtaskIDs), names(p, overlap.Paths))
	})
	for _, c := range p.conflicts {
		what := wording.Either(c.target == schemas.IntegrationID, "Integrating ", "The dependencies of ") + name(p, c.subtask)
		end := strings.TrimSpace(cmp.Or(c.end, "**not resolved**") + " " + name(p, c.resolver))
		items = append(items, fmt.Sprintf("%s conflicted in %s: %s.", what, names(p, c.paths), end))
	}
	p.listUnder("Conflicts and overlaps", items)
}

func (p *page) scope() {
	var items []string
	for _, s := range p.graph.Subtasks {
		if audit := s.ScopeAudit; audit != nil && audit.Drift {
			items = append(items, fmt.Sprintf("%s wrote outside what the plan gave it: %s.", name(p, s.ID), names(p, audit.OutsideIntentPaths)))
		}
	}
	p.listUnder("Scope drift", items)
}

// cost closes the page with the tokens that agents reported, and the time.
func (p *page) cost() {
	var worked time.Duration
	var silent []schemas.AgentID
	for _, r := range p.rounds {
		worked += r.took()
		if _, reported := p.tokens[r.agent]; !reported && r.agent != "" && !slices.Contains(silent, r.agent) {
			silent = append(silent, r.agent)
		}
	}
	if len(p.tokens) > 0 {
		var rows []row
		for _, agent := range slices.Sorted(maps.Keys(p.tokens)) {
			used := p.tokens[agent]
			rows = append(rows, row{cells: []string{name(p, agent), thousands(used.Input), thousands(used.CachedInput), thousands(used.Output)}})
		}
		p.say("## Tokens")
		p.table([]string{"Agent", "Input", "Of that, cached", "Output"}, rows)
		if silent != nil {
			p.say("No count was reported by %s.", names(p, silent))
		}
	}
	p.say("---\n\n%s", wording.Join(" · ", name(p, p.task.ID),
		wording.When(p.began != "", "begun "+moment(p.began)),
		wording.When(worked > 0, fmt.Sprintf("%s to its latest step · %s of agents' time", span(p.ended.Std().Sub(p.began.Std())), span(worked))),
		"written by coordinate-agents from its journal",
	))
}

func thousands(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
