package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

func (p *page) repository(r api.Repository) {
	p.line(span{r.Name, strong})
	p.fields(
		fact("Folder", r.Root), fact("Branch", r.Branch), fact("Commit", r.Head.Short()),
		fact("Work", join(", ", count(r.Tasks, "task"), count(r.Graphs, "graph"), count(r.LiveSessions, "live session"))),
		fact("Events", when(r.Sequence < r.LastSequence, fmt.Sprint(r.Sequence, " of "))+strconv.FormatUint(r.LastSequence, 10)),
		fact("Latest", p.moment(r.Time)),
	)
}

func (p *page) agentSettings(r api.AgentSettingsResult) {
	if len(r.Agents) == 0 {
		p.noAgents()
		return
	}
	sourced := func(value string, source schemas.CommandSource) string {
		return when(value != "", fmt.Sprintf("%s  (%s)", value, source))
	}
	for _, a := range r.Agents {
		p.section(string(a.ID))
		p.fields(
			fact("Default for", roles(r.Workflow, a.ID)), fact("Adapter", a.Adapter),
			fact("Command", sourced(when(a.Command != "", schemas.ShellLine(a.Command)), a.CommandSource)),
			fact("Arguments", sourced(schemas.ShellLine(a.Args...), a.ArgsSource)),
		)
		if a.Fault != nil {
			p.hang(plain(indent), worded(bad, "It cannot start%s", cause(a.Fault)))
		}
	}
	p.section("Sources, strongest first")
	p.fields(fact(string(schemas.SourceProject), r.ProjectConfigPath),
		fact(string(schemas.SourceUser), r.UserConfigPath), fact(string(schemas.SourceAdapter), "built in"))
}

func (p *page) timeline(r api.TimelineResult) {
	if len(r.Spans) == 0 {
		p.say(normal, "Nothing has run in %s yet.", r.TaskID)
		return
	}
	t := &table{columns: []column{
		{title: "WORK"}, {title: "KIND", spare: 1}, {title: "ROUND", spare: 2, right: true},
		{title: "START", right: true}, {title: "TOOK", right: true}, {title: "OUTCOME"},
	}}
	for _, s := range r.Spans {
		name := span{s.SubtaskID.Label(), either(slices.Contains(r.CriticalPath, s.SubtaskID), strong, normal)}
		t.add(name, plain(s.Kind), plain(when(s.Round > 0, strconv.Itoa(s.Round))), plain("+"+fineDuration(s.StartedAt.Std().Sub(r.Spans[0].StartedAt.Std()))),
			plain(fineDuration(cmp.Or(s.EndedAt, r.Now).Std().Sub(s.StartedAt.Std()))), state(cmp.Or(s.Outcome, "running")))
	}
	p.table(t)
	if path := lists.Map(r.CriticalPath, schemas.SubtaskID.Label); path != nil {
		p.gap()
		p.hang(span{"Critical path: ", strong},
			worded(normal, "%s (%s)", strings.Join(path, " → "), fineDuration(time.Duration(r.CriticalPathMs)*time.Millisecond)))
	}
}

func attentionLabel(kind schemas.AttentionKind) span {
	label := strings.ToUpper(strings.ReplaceAll(string(kind), "-", " "))
	return span{label, either(kind == schemas.AttentionFailed, bad, caution)}
}

// attention prints what needs a person: in full for the most pressing, and a count of the rest.
func (p *page) attention(items []api.Attention) {
	const shownMax = 10
	if len(items) == 0 {
		return
	}
	shown := items[:min(len(items), shownMax)]
	for _, item := range shown {
		p.caveats(item.TaskID, item.Caveats)
	}
	p.section("Needs you")
	p.attentionItems(shown)
	if len(items) > shownMax {
		p.line(worded(faint, "… and %d more; --json lists them.", len(items)-shownMax))
	}
}

func (p *page) attentionItems(items []api.Attention) {
	for _, item := range items {
		p.hang(span{"● ", attentionLabel(item.Kind).tone}, plain(item.Message+after(", ", p.ago(item.Since))))
		if item.Kind == schemas.AttentionNeedsInput || item.Kind == schemas.AttentionNoReport {
			p.quoteEnd(item.Details, detailLinesMax)
		} else if item.Details != "" {
			p.hang(plain(indent), span{excerpt(item.Details), faint})
		}
		p.line(plain(indent), span{string(item.Next), accent})
	}
}

func (p *page) healthChecks(checks []api.HealthCheck) {
	if len(checks) == 0 {
		p.say(normal, "Nothing was checked.")
	}
	nameColumns := widest(checks, func(check api.HealthCheck) int { return len(check.Name) })
	for _, check := range checks {
		verdict := span{"ok     ", good}
		if !check.OK {
			verdict = span{"FAULT  ", bad}
		} else if check.Hint != "" {
			verdict = span{"note   ", caution}
		}
		p.line(verdict, span{check.Name + strings.Repeat(" ", nameColumns-len(check.Name)+2), strong}, plain(flat(check.Details)))
		if check.Hint != "" {
			p.hint(plain(strings.Repeat(" ", len(verdict.text))), check.Hint)
		}
	}
}
