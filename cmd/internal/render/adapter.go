package render

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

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
	conforms := !slices.ContainsFunc(r.Cases, func(c api.ConformanceCase) bool { return !c.OK })
	p.heading(cmp.Or(r.Adapter.ID, r.Adapter.Path), either(conforms, span{"conforms", good}, span{"does not conform", bad}), "")
	for _, c := range r.Cases {
		if c.OK {
			p.line(span{indent + "ok      ", good}, plain(c.Name))
			continue
		}
		p.hang(span{indent + "FAILED  ", bad}, plain(c.Name+": "+flat(c.Reason)))
		p.quoteEnd(c.Details, glimpseLinesMax)
	}
	if conforms && r.Adapter.Path != "" {
		p.next(schemas.Optional(program + schemas.ShellLine("adapter", "register", r.Adapter.Path)))
	}
}
