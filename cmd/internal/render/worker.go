package render

import (
	"fmt"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Log prints a line of a long-running command's, with the time.
func (p *Printer) Log(text string) {
	p.print(p.err, func(pg *page) { pg.line(span{pg.now.Format("15:04:05  "), faint}, plain(flat(text))) })
}

func (p *page) clusterResult(result any) bool {
	switch r := result.(type) {
	case *api.WorkerListResult:
		if r.Fault == nil || len(r.Workers) > 0 {
			p.workers(r.Workers)
		}
		if r.Fault != nil {
			p.warn("%s; %s", r.Fault.Message, r.Fault.Hint)
		}
	case *api.WorkerResult:
		p.workers([]api.Worker{r.Worker})
	case *api.JournalMoveResult:
		place := map[bool]string{true: "on the cluster", false: "embedded"}[r.To == "cluster"]
		p.say(good, "The journal is %s, and was read back whole.", place)
		p.fields(fact("Events", fmt.Sprint(r.Sequence)), fact("Head hash", r.HeadHash))
	default:
		return false
	}
	return true
}

func (p *page) workers(workers []api.Worker) {
	if len(workers) == 0 {
		p.say(normal, "No worker has joined. On another machine, run: %sworker --url URL", program)
		return
	}
	t := &table{columns: []column{{title: "WORKER"}, {title: "STATE"}, {title: "LOAD"}, {title: "AGENTS"}, {title: "SINCE"}, {title: "DETAIL"}}}
	for _, w := range workers {
		var work []string
		for _, id := range w.Work {
			work = append(work, id.String())
		}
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

func describeCluster(e schemas.Event) span {
	switch d := e.Data.(type) {
	case schemas.LeaseTaken:
		return worded(caution, "took the journal over from the daemon of %s, which had not given it up", d.From)
	case schemas.WorkerJoined:
		return worded(normal, "worker %s offers %s, in %s", d.Worker, list(d.Agents), count(d.Slots, "slot"))
	case schemas.WorkerDraining:
		return worded(normal, "worker %s gets no more work", d.Worker)
	case schemas.WorkerLeft:
		return worded(caution, "worker %s %s", d.Worker, d.Reason)
	case schemas.AttemptReturned:
		if d.Refusal != "" {
			return worded(caution, "refused its worker's report%s%s", because(d.Refusal), after("; the commit is kept in ", d.SavedRef))
		}
		return worded(faint, "its worker has handed everything back%s", after("; its commit is kept in ", d.SavedRef))
	case schemas.HostingEnded:
		return worded(faint, "handed the task back to its coordinator")
	default:
		return span{}
	}
}
