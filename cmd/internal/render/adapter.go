package render

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) adapterResult(_ string, result any) bool {
	switch r := result.(type) {
	case *api.AdapterListResult:
		p.adapters(r.Adapters)
	case *api.AdapterRegisterResult:
		a := r.Adapter
		p.heading(a.ID, span{when(!r.Changed, "already ") + "registered", good}, "")
		p.fields(fact("File", a.Path), fact("Kind", a.Kind), prose("Capabilities", capabilities(a.Capabilities)), fact("Your settings", r.UserConfigPath))
		p.next(schemas.Optional(program + schemas.ShellLine("setup", "configure", "NAME", "--adapter", a.ID, "--command", "COMMAND")))
	case *api.AdapterRemoveResult:
		p.heading(r.Adapter.ID, span{"removed", good}, "")
		p.fields(fact("File", r.Adapter.Path), fact("Your settings", r.UserConfigPath))
		if len(r.UsedBy) > 0 {
			p.gap()
			p.warn("%s cannot be started without it.", list(r.UsedBy))
			p.next(schemas.Optional(program + schemas.ShellLine("setup", "configure", string(r.UsedBy[0]), "--adapter", "ADAPTER", "--command", "COMMAND")))
		}
	case *api.AdapterConformanceResult:
		p.conformance(*r)
	default:
		return false
	}
	return true
}

func capabilities(can schemas.Capabilities) string {
	if can.Detection && can.Configuration && can.OneShotLaunch && can.PersistentSession {
		return "all"
	}
	return join(", ", when(can.Detection, "detection"), when(can.Configuration, "configuration"),
		when(can.OneShotLaunch, "oneShotLaunch"), when(can.PersistentSession, "persistentSession"))
}

func (p *page) adapters(all []api.ListedAdapter) {
	t := &table{columns: []column{{title: "ADAPTER"}, {title: "KIND"}, {title: "CAPABILITIES", spare: 1}, {title: "FILE"}}}
	for _, a := range all {
		t.add(plain(a.ID), plain(a.Kind), plain(capabilities(a.Capabilities)), plain(a.Path))
	}
	p.table(t)
	for _, a := range all {
		if a.Problem != "" {
			p.gap()
			p.hint(span{"Warning: ", caution}, flat(a.Problem))
		}
	}
	if !slices.ContainsFunc(all, func(a api.ListedAdapter) bool { return a.Kind != api.AdapterBuiltin }) {
		p.choices(Step{"add one of your own", program + "adapter register FILE"})
	}
}

func (p *page) conformance(r api.AdapterConformanceResult) {
	verdict := span{"conforms", good}
	if slices.ContainsFunc(r.Cases, func(c api.ConformanceCase) bool { return !c.OK }) {
		verdict = span{"does not conform", bad}
	}
	p.heading(cmp.Or(r.Adapter.ID, r.Adapter.Path), verdict, "")
	for _, c := range r.Cases {
		if c.OK {
			p.line(span{indent + "ok      ", good}, plain(c.Name))
			continue
		}
		p.hang(span{indent + "FAILED  ", bad}, plain(c.Name+": "+flat(c.Reason)))
		p.quoteEnd(c.Details, glimpseLinesMax)
	}
	if verdict.tone == good && r.Adapter.Path != "" {
		p.next(schemas.Optional(program + schemas.ShellLine("adapter", "register", r.Adapter.Path)))
	}
}
