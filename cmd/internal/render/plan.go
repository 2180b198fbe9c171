package render

import (
	"cmp"
	"fmt"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) validation(v api.Validation) {
	p.heading(string(v.ParentTaskID), span{"valid", good}, v.Graph.ParentTask.Title)
	summary := fmt.Sprintf("%s, up to %d at once", count(v.SubtaskCount, "subtask"), v.Graph.MaxConcurrency)
	if v.IntentMap != nil {
		summary += ", with an intent map" + after(" under the policy ", v.IntentMap.ScopePolicy)
	}
	p.hang(plain(indent), plain(summary+"; nothing was created"))
	p.gap()
	t := &table{margin: indent, columns: []column{{title: "SUBTASK"}, {title: "AGENT"}, {title: "DEPENDS ON"}}}
	for _, s := range v.Graph.Subtasks {
		t.add(plain(s.ID), plain(s.Implementer), plain(list(s.DependsOn)))
	}
	p.table(t)
	p.next(schemas.Optional(program + "run --input FILE" + when(v.IntentMap != nil, " --intent-map FILE")))
}

func (p *page) plan(id schemas.TaskID, plan api.Plan) {
	status := schemas.Optional(program + "graph status " + string(id))
	if len(plan.Decisions) == 0 {
		p.heading(string(id), plain("plan"), "there are no subtasks until the planner proposes some")
		p.next(status)
		return
	}
	p.heading(string(id), plain("plan"), fmt.Sprintf("the next wave would start %s", count(len(plan.Eligible), "subtask")))
	p.gap()
	t := &table{margin: indent, columns: []column{{title: "SUBTASK"}, {title: "DECISION"}, {title: "AGENT", spare: 1}, {title: "REASON"}}}
	for _, d := range plan.Decisions {
		t.add(plain(d.SubtaskID), state(d.Decision), plain(d.Implementer), plain(excerpt(d.Reason)))
	}
	p.table(t)
	p.preflight(plan)
	p.section("Boundaries")
	for _, boundary := range []string{
		"Planning starts no agent and makes no worktree, branch or event.",
		"It authorizes no dispatch, retry, recovery, integration or review.",
		"It authorizes no release: nothing is merged into your branches, tagged or pushed.",
	} {
		p.hang(span{indent + "- ", faint}, plain(boundary))
	}
	if len(plan.Eligible) == 0 {
		p.next(status)
		return
	}
	p.choices(Step{"start this wave", program + "graph run " + string(id)}, Step{"run to review", program + "run " + string(id)})
}

// preflight prints what the next wave would make, and its risks.
func (p *page) preflight(plan api.Plan) {
	var agents []field
	seen := map[schemas.AgentID]bool{}
	for _, d := range plan.Decisions {
		if a := d.Agent; !seen[d.Implementer] && a.Command != "" {
			seen[d.Implementer] = true
			agents = append(agents, fact("Agent", fmt.Sprintf("%s runs %s (%s, %s)", d.Implementer, schemas.ShellLine(a.Command), a.Adapter, a.CommandSource)))
		}
	}
	p.section("Preflight")
	flight, e := plan.Preflight, plan.Preflight.Estimates
	p.fields(append([]field{
		fact("Slots", fmt.Sprintf("%d of %d free", plan.AvailableSlots, plan.MaxConcurrency)),
		prose("Would make", join(", ", count(e.Worktrees, "worktree"), count(e.Branches, "branch"), count(e.Sessions, "session"),
			count(e.Processes, "process"), count(e.Messages, "message"))),
		fact("Write safety", flight.ConcurrentWriteSafety),
		fact("Scope policy", cmp.Or(flight.ScopePolicy, "none, as there is no intent map")),
	}, agents...)...)
	if len(flight.Risks) > 0 {
		p.section("Risks")
	}
	for _, risk := range flight.Risks {
		p.hang(span{indent + "! ", caution}, plain(fmt.Sprintf("%s [%s]", flat(risk.Message), risk.Code)))
	}
}
