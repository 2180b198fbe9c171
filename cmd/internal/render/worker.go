package render

import (
	"fmt"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// Log prints a line of a long-running command's, with the time.
func (p *Printer) Log(text string) {
	p.print(p.err, func(pg *page) { pg.line(span{pg.now.Format("15:04:05  "), faint}, plain(flat(text))) })
}

func (p *page) workers(workers []api.Worker) {
	if len(workers) == 0 {
		p.say(normal, "No worker has joined. On another machine, run: %sworker --url URL", program)
		return
	}
	t := &table{columns: []column{{title: "WORKER"}, {title: "STATE"}, {title: "LOAD"}, {title: "AGENTS"}, {title: "SINCE"}, {title: "DETAIL"}}}
	for _, w := range workers {
		work := lists.Map(w.Work, schemas.WorkID.String)
		t.add(plain(w.ID), state(w.State), plain(fmt.Sprintf("%d/%d", len(w.Work), w.Slots)), plain(list(w.Agents)),
			plain(p.moment(w.Since)), plain(join("; ", list(work), flat(w.Reason))))
	}
	p.table(t)
}

func (p *page) clusterSettings(s *schemas.ClusterSettings) {
	if s == nil {
		return
	}
	p.section("Cluster" + when(!s.InUse, ", to which the journal has not been moved"))
	p.fields(fact("journal.url", s.URL), fact("journal.name", s.Name), fact("journal.credentials", s.Credentials), fact("journal.tlsCa", s.TLSCA),
		fact("journal.tlsCert", s.TLSCert), fact("journal.tlsKey", s.TLSKey), fact("journal.allowUnsynced", when(s.AllowUnsynced, "true")),
		fact("workers.credentials", s.WorkerCredentials), fact("workers.silence", s.WorkerSilence))
}

// agentOn names an agent, with its worker if it has one.
func agentOn(agent schemas.AgentID, worker schemas.WorkerID) span {
	return plain(string(agent) + after("@", string(worker)))
}
