package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// treeDepthMax is where a long chain of dependencies stops moving to the right.
	treeDepthMax = 8
	// specLinesMax bounds the start of a spec in a tree.
	specLinesMax = 2
)

// proposal prints a plan that waits to be accepted, with its Preflight if there is one.
func (p *page) proposal(g api.Graph, plan *api.Plan) {
	p.graphHeading(g)
	p.gap()
	p.tree(g)
	p.outline(g.ParentTask.Outline, detailLinesMax)
	p.gap()
	p.fields(
		prose("Plan", fmt.Sprintf("%s by %s, up to %d at once, from commit %s", count(len(g.Subtasks), "subtask"),
			g.ParentTask.Planner, g.MaxConcurrency, g.BaseCommit.Short())),
		prose("Terms", termsOf(g)),
	)
	if plan != nil {
		p.preflight(*plan)
	} else {
		p.caveats("", g.Caveats)
	}
}

// outline prints what a plan settles for all of its subtasks.
func (p *page) outline(o schemas.Outline, linesMax int) {
	for _, part := range wording.Outline(o) {
		p.section(part.Heading)
		p.quote(part.Text, linesMax)
	}
}

// planChoices are what a person can do with a proposed plan.
func (p *page) planChoices(g api.Graph) {
	id, plan := string(g.ID), after(" --plan ", g.PlanID)
	p.choices(
		Step{"read it all", program + "graph inspect " + id},
		Step{"accept it", program + "graph accept " + id + plan},
		Step{"then go on", program + "run " + id},
		Step{"change it", program + "graph amend " + id + " SUBTASK --spec TEXT" + plan},
		Step{"send it back", program + "graph reject " + id + " --feedback TEXT" + plan},
		Step{"reject it", program + "graph reject " + id + plan},
	)
}

// branches puts each subtask beneath the dependency with the longest chain behind it, and the rest beneath "".
func branches(subtasks []api.Subtask) map[schemas.SubtaskID][]api.Subtask {
	children, depth := map[schemas.SubtaskID][]api.Subtask{}, map[schemas.SubtaskID]int{}
	for range subtasks {
		for _, s := range subtasks {
			if depth[s.ID] > 0 || s.ID == "" || slices.ContainsFunc(s.DependsOn, func(id schemas.SubtaskID) bool { return depth[id] == 0 }) {
				continue
			}
			var parent schemas.SubtaskID
			if len(s.DependsOn) > 0 {
				parent = slices.MaxFunc(s.DependsOn, func(a, b schemas.SubtaskID) int { return cmp.Compare(depth[a], depth[b]) })
			}
			children[parent], depth[s.ID] = append(children[parent], s), depth[parent]+1
		}
	}
	return children
}

// tree prints each subtask once, beneath what it waits for.
func (p *page) tree(g api.Graph) {
	children := branches(g.Subtasks)
	var walk func(parent schemas.SubtaskID, margin string, depth int)
	walk = func(parent schemas.SubtaskID, margin string, depth int) {
		for i, s := range children[parent] {
			fork, stem := "├─ ", "│  "
			if i == len(children[parent])-1 && (depth < treeDepthMax || children[s.ID] == nil) {
				fork, stem = "└─ ", "   "
			}
			p.node(g, s, margin+fork, margin+stem+either(children[s.ID] != nil && depth < treeDepthMax, "│ ", "  "))
			walk(s.ID, margin+when(depth < treeDepthMax, stem), depth+1)
		}
	}
	walk("", indent, 1)
}

func (p *page) node(g api.Graph, s api.Subtask, lead, margin string) {
	room := cmp.Or(p.proseRoom(ansi.StringWidth(margin)), proseColumnsMax)
	title := safe(flat(when(s.Title != string(s.ID), s.Title)), "")
	p.line(span{lead, faint}, span{string(s.ID), strong}, plain(after("  ", ansi.Truncate(title, max(room-len(s.ID), flexColumnsMin), "…"))))
	facts := join("; ", "by "+string(s.Implementer), after("after ", list(s.DependsOn)),
		after("writes ", writeIntent(g, s.ID)), after("checks: ", ownChecks(s)),
		after("fixes ", list(s.Fixes)), after("changes tests: ", excerpt(s.ChangesTests)))
	for _, line := range wrap(safe(facts, ""), room) {
		p.line(span{margin, faint}, span{line, accent})
	}
	if s.Spec == "" {
		return
	}
	spec := wrap(safe(flat(s.Spec), ""), room)
	if len(spec) > specLinesMax {
		spec = append(spec[:specLinesMax-1], spec[specLinesMax-1]+" "+spec[specLinesMax]+"…")
	}
	for _, line := range spec {
		p.line(span{margin, faint}, plain(ansi.Truncate(line, room, "…")))
	}
}

// writeIntent is empty where the graph has no intent map.
func writeIntent(g api.Graph, id schemas.SubtaskID) string {
	for _, entry := range cmp.Or(g.IntentMap, &schemas.IntentMap{}).Subtasks {
		if entry.ID == id {
			return cmp.Or(list(entry.WriteIntent), "nothing")
		}
	}
	return ""
}

// ownChecks is empty where all the project's checks apply.
func ownChecks(s api.Subtask) string {
	return when(s.Checks != nil, cmp.Or(after("only ", list(s.Checks)), "none"))
}

func termsOf(g api.Graph) string {
	if g.Run == nil {
		return ""
	}
	t := g.Run.RunTerms
	t.Reviewer = cmp.Or(t.Reviewer, g.ParentTask.Reviewer)
	return terms(t)
}

// terms words how far a run goes by itself.
func terms(t schemas.RunTerms) string {
	reviews := either(t.Review == schemas.ReviewByAgent, cmp.Or(string(t.Reviewer), "an agent")+" reviews", "you review")
	return join(", ", reviews, when(t.MaxRounds > 0, "at most "+count(t.MaxRounds, "round")),
		either(t.MaxTime.Std() > 0, "time limit "+string(t.MaxTime), "no time limit"), when(t.NoReminder, "no reminders"))
}

// Proposal shows a plan where the question about it will be asked.
func (p *Printer) Proposal(r api.RunResult) {
	p.print(p.err, func(pg *page) {
		pg.line()
		pg.proposal(r.Graph, r.Plan)
	})
}

// Specs shows a plan's goal and specs in full, where the question about it is asked.
func (p *Printer) Specs(g api.Graph) {
	p.print(p.err, func(pg *page) {
		pg.line()
		pg.section("Goal")
		pg.quote(g.Goal, 0)
		for _, s := range g.Subtasks {
			pg.gap()
			pg.heading(string(s.ID), span{string(s.Implementer), accent}, when(s.Title != string(s.ID), s.Title))
			pg.quote(s.Spec, 0)
		}
	})
}

// Undecided ends a run whose plan was shown, and left as it is.
func (p *Printer) Undecided(r api.RunResult) {
	p.print(p.out, func(pg *page) {
		if pg.terminal {
			pg.line()
			pg.say(normal, "The plan is not accepted, and nothing has started.")
		} else {
			pg.proposal(r.Graph, r.Plan)
		}
		pg.planChoices(r.Graph)
	})
}
