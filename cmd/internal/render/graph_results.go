package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// run leaves the reason and the next step of a run that stopped short to the
// error that comes with it.
func (p *page) run(r api.RunResult) {
	switch r.Stop.Code {
	case schemas.StopPlanReady:
		p.proposal(r.Graph, r.Plan)
		p.planChoices(r.Graph)
		return
	case schemas.StopReadyForReview, schemas.StopApproved:
		p.graphAndNext(r.Graph)
		return
	}
	g := r.Graph
	g.Reason = ""
	if g.Integration != nil {
		g.Integration = new(*g.Integration)
		g.Integration.LastError = nil
	}
	if r.Stop.Code == schemas.StopMaxRounds || r.Stop.Code == schemas.StopMaxTime {
		p.exhausted(g, r.Stop)
	} else {
		p.graph(g, false)
	}
	if p.terminal {
		p.gap()
	}
}

// exhausted prints what was still wrong when a run's rounds or time ran out.
func (p *page) exhausted(g api.Graph, stop schemas.Stop) {
	g.Review, g.Subtasks = nil, slices.Clone(g.Subtasks)
	for i, s := range g.Subtasks {
		// The stop names the way on, and the failure would name another.
		if s.LastError != nil && s.LastError.Code == schemas.CodeCheckFailed {
			g.Subtasks[i].LastError = new(*s.LastError)
			g.Subtasks[i].LastError.Hint = ""
		}
	}
	p.graph(g, false)
	shown := 0
	for _, s := range g.Subtasks {
		if n := len(s.Evidence); s.State == schemas.SubtaskStopped && n > 0 && failed(s.Evidence[n-1].Checks) && shown < failuresMax {
			shown++
			p.section(fmt.Sprintf("Round %d of %s had failed its checks", s.Evidence[n-1].Round, s.ID))
			p.checkResults(s.Evidence[n-1].Checks)
		}
	}
	if n := len(g.ReviewHistory); n > 0 {
		p.review(&g.ReviewHistory[n-1], detailLinesMax)
	}
	p.sayApart(normal, "Nothing was approved, and the commits so far are kept.%s", when(stop.Code == schemas.StopMaxTime,
		fmt.Sprintf(` Once it is resumed, "%srun %s" goes on, and its time starts anew.`, program, g.ID)))
}

func (p *page) graphList(r api.GraphListResult) {
	if len(r.Graphs) == 0 {
		p.say(normal, "No graphs to show.")
		p.choices(Step{"run a goal", runGoal}, Step{"run a graph", program + "run --input graph.json"})
		return
	}
	p.graphs(r.Graphs)
	p.more(len(r.Graphs), r.Total, string(r.Graphs[len(r.Graphs)-1].ID))
}

func (p *page) graphs(graphs []api.Graph) {
	t := &table{cuts: true, columns: []column{
		{title: "GRAPH"}, {title: "STATE"}, {title: "DONE", spare: 1, right: true}, {title: "UPDATED", spare: 2}, {title: "TITLE"},
	}}
	for _, g := range graphs {
		done := either(len(g.Subtasks) == 0, "-", fmt.Sprintf("%d/%d", len(g.Frontier.Succeeded), len(g.Subtasks)))
		t.add(plain(g.ID), state(g.State), plain(done), span{p.ago(g.UpdatedAt), faint}, plain(flat(g.ParentTask.Title)))
	}
	p.table(t)
}

func (p *page) wave(name string, w api.Wave) {
	if len(w.Selected) == 0 {
		p.say(normal, "%s: no subtask could start.", name)
		return
	}
	s := w.Summary
	some := func(n int, what string) string { return when(n > 0, fmt.Sprint(n, " ", what)) }
	tally := join(", ", some(s.Succeeded, "succeeded"), some(s.Running, "still running"), some(s.Failed, "failed"))
	p.say(normal, "%s started %s: %s.", name, list(w.Selected), cmp.Or(tally, "none succeeded"))
	for _, outcome := range w.Outcomes {
		// The error of a failed subtask is in the graph's record.
		if outcome.State != schemas.SubtaskFailed {
			p.failure(outcome.SubtaskID.Label()+" did not run", outcome.Error, nil, nil)
		}
	}
}

// outcomes prints what recover, resume, stop or cleanup did.
func (p *page) outcomes(command string, r api.GraphRecoveryResult) {
	p.graphHeading(r.Graph)
	p.gap()
	t := &table{margin: indent, columns: []column{{title: "SUBTASK"}, {title: "STATE"}, {title: "FOUND", spare: 1}, {title: "ACTION"}}}
	var saved []field
	for _, o := range r.Outcomes {
		action := plain(strings.ReplaceAll(string(o.Action), "-", " "))
		switch {
		case o.Error != nil:
			action.tone = bad
		case o.Action == api.ActionSkippedRunning:
			action = span{"skipped, as it is running", caution}
		case !o.Changed:
			action.tone = faint
		}
		t.add(plain(o.SubtaskID.Label()), rowState(o.SubtaskID, schemas.SubtaskState(o.State), "", false), plain(o.Classification), action)
		if o.SavedRef != "" {
			saved = append(saved, fact(o.SubtaskID.Label(), o.SavedRef))
		}
	}
	p.table(t)
	if !slices.ContainsFunc(r.Outcomes, func(o api.RecoveryOutcome) bool { return o.Changed || o.Error != nil }) {
		p.sayApart(normal, "No subtask had to change.")
	}
	if saved != nil {
		p.section("Uncommitted work was saved; see it with git show REF")
		p.fields(saved...)
	}
	for _, o := range r.Outcomes {
		p.failure(o.SubtaskID.Label()+" was refused", o.Error, nil, nil)
	}
	if command == "task.graph-cleanup" {
		p.sayApart(normal, "Branches and commits are kept.")
	}
	p.graphNext(r.Graph)
}
