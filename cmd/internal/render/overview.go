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
)

func (p *page) overviewResult(result any) bool {
	switch r := result.(type) {
	case *api.AttentionResult:
		p.attentionItems(r.Attention)
		if len(r.Attention) == 0 {
			p.say(good, "Nothing needs you.")
		}
		for _, warning := range r.Warnings {
			p.warn("%s", warning)
		}
	case *api.RepositoryResult:
		p.repository(r.Repository)
	case *api.AgentSettingsResult:
		p.agentSettings(*r)
	case *api.TimelineResult:
		p.timeline(*r)
	default:
		return false
	}
	return true
}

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
		name := plain(s.SubtaskID.Label())
		if slices.Contains(r.CriticalPath, s.SubtaskID) {
			name.tone = strong
		}
		t.add(name, plain(s.Kind), plain(when(s.Round > 0, strconv.Itoa(s.Round))), plain("+"+fineDuration(s.StartedAt.Std().Sub(r.Spans[0].StartedAt.Std()))),
			plain(fineDuration(cmp.Or(s.EndedAt, r.Now).Std().Sub(s.StartedAt.Std()))), state(cmp.Or(s.Outcome, "running")))
	}
	p.table(t)
	var path []string
	for _, id := range r.CriticalPath {
		path = append(path, id.Label())
	}
	if path != nil {
		p.gap()
		p.hang(span{"Critical path: ", strong},
			worded(normal, "%s (%s)", strings.Join(path, " → "), fineDuration(time.Duration(r.CriticalPathMs)*time.Millisecond)))
	}
}
