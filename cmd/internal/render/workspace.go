package render

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

func workspaceCommand(verb string, id schemas.WorkspaceID) string {
	return program + "workspace " + verb + " " + string(id)
}

func (p *page) workspace(w api.Workspace) {
	p.heading(string(w.ID), state(w.Status), w.Title)
	p.fields(fact("Checkout", w.Checkout), fact("Created", p.moment(w.CreatedAt)), fact("Restarted", when(w.Starts > 1, count(w.Starts-1, "time"))))
	p.gap()
	t := &table{columns: []column{{title: "ROLE"}, {title: "AGENT"}, {title: "STATE"}, {title: "SESSION"}}}
	var steps []Step
	for _, s := range w.Sessions {
		t.add(plain(s.Role), plain(s.Agent), sessionState(s), plain(s.ID))
		if s.State.Live() {
			steps = append(steps, Step{"see the " + string(s.Role), sessionCommand("attach", s.ID)})
		}
	}
	p.table(t)
	if w.Error != nil {
		p.sayApart(bad, "%s [%s]", flat(w.Error.Message), w.Error.Code)
		p.errorDetails(w.Error, detailLinesMax)
	}
	p.questions(w.Sessions)
	if slices.ContainsFunc(w.Sessions, func(s api.Session) bool { return s.NeedsInput }) {
		return
	}
	if len(steps) < len(w.Sessions) {
		steps = append(steps, Step{"start both afresh", workspaceCommand("restart", w.ID)})
	}
	if w.Status != schemas.WorkspaceStatusClosed {
		steps = append(steps, Step{"close the pair", workspaceCommand("close", w.ID)})
	}
	p.choices(steps...)
}

func (p *page) workspaceList(r api.WorkspaceListResult) {
	if len(r.Workspaces) == 0 {
		p.say(normal, "No terminal pairs to show.")
		p.next(program + "workspace create")
		return
	}
	t := &table{columns: []column{{title: "PAIR"}, {title: "STATUS"}, {title: "AGENTS", spare: 1}, {title: "CREATED", spare: 2}, {title: "TITLE"}}}
	for _, w := range r.Workspaces {
		agents := lists.Map(w.Sessions, func(s api.Session) string { return string(s.Agent) })
		t.add(plain(w.ID), state(w.Status), plain(list(agents)), span{p.ago(w.CreatedAt), faint}, plain(excerpt(w.Title)))
	}
	p.table(t)
	p.more(len(r.Workspaces), r.Total, string(r.Workspaces[len(r.Workspaces)-1].ID))
	for _, w := range r.Workspaces {
		p.questions(w.Sessions)
	}
}

// partnerRemarks says how the implementer stands, and how to read on.
func (p *page) partnerRemarks(r api.WorkspaceReadResult) {
	s, page := r.Session, r.Output
	page.More = false
	p.outputRemarks(s, api.SessionOutput{Output: page, LogGone: r.LogGone})
	if !s.NeedsInput {
		p.say(faint, "The implementer %s.", cmp.Or(when(!s.State.Live(), "has ended"), when(s.TurnEnded, "has ended its turn"), "is "+string(s.State)))
	}
	if r.More || s.State.Live() {
		p.line(span{either(r.More, "More: ", "Read on: "), strong}, worded(accent, "%s %d", workspaceCommand("read", s.WorkspaceID), r.NextCursor))
	}
}
