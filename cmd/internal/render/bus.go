package render

import (
	"maps"
	"slices"
	"strconv"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) busResult(command string, result any) bool {
	switch r := result.(type) {
	case *api.BusInitResult:
		p.say(good, "The project's configuration is in %s.", r.Bus)
	case *api.BusSendResult:
		// The ID stands alone, for a script to take.
		p.line(plain(r.Message.ID))
		if r.Duplicate {
			p.aside.say(faint, "That message had been sent before.")
		} else if r.Report != nil {
			p.aside.report(when(r.Message.Type == schemas.MessageFailed, "fail"), *r.Report)
		}
	case *api.MessageResult:
		if command == "bus.complete" {
			p.line(plain(r.Message.ID))
		} else {
			p.message(r.Message)
		}
	case *api.BusListResult:
		p.messages(*r)
	case *api.BusRecoverResult:
		p.say(normal, "%s returned.", count(len(r.Recovered), "message"))
		for _, m := range r.Recovered {
			p.line(plain(indent), plain(m.MessageID), span{" to " + string(m.Agent), faint})
		}
	case *api.BusStateResult:
		p.heading(string(r.State.Agent), state(r.State.State), r.State.Details)
	case *api.BusStatusResult:
		p.inboxes(*r)
	case *api.BusCleanResult:
		p.say(normal, "Dropped %s, and the agents' states. Tasks, worktrees and the journal are as they were.", count(r.Messages, "message"))
	default:
		return false
	}
	return true
}

// message prints the form of the Node program's message files, which agents and scripts know.
func (p *page) message(m api.Message) {
	subject, _ := schemas.Marshal(m.Subject)
	p.line(plain("---"))
	for _, header := range [][2]string{
		{"id", string(m.ID)}, {"from", string(m.From)}, {"to", string(m.To)}, {"type", m.Type}, {"created_at", string(m.CreatedAt)},
		{"related_commit", m.RelatedCommit}, {"dedupe_key", m.DedupeKey}, {"subject", string(subject)},
	} {
		p.line(span{header[0] + ": ", faint}, plain(header[1]))
	}
	p.line(plain("---"))
	p.exact(m.Body)
	if !p.terminal && m.Body != "" && m.Body[len(m.Body)-1] != '\n' {
		p.line()
	}
	if m.Lease != nil {
		p.aside.line(span{"When you are done with it: ", strong}, span{program + "bus complete " + string(m.ID), accent})
	}
}

func shortID(id schemas.MessageID) string { return string(id[:min(len(id), 12)]) }

func (p *page) messages(r api.BusListResult) {
	if len(r.Messages) == 0 {
		p.say(normal, "No messages to show.")
		return
	}
	t := &table{cuts: true, columns: []column{
		{title: "MESSAGE"}, {title: "STAGE"}, {title: "FROM", spare: 1}, {title: "TO"}, {title: "TYPE"}, {title: "SENT", spare: 2}, {title: "SUBJECT"},
	}}
	for _, m := range r.Messages {
		t.add(plain(shortID(m.ID)), plain(m.Stage), plain(m.From), plain(m.To), plain(m.Type), span{p.ago(m.CreatedAt), faint}, plain(flat(m.Subject)))
	}
	p.table(t)
	p.more(len(r.Messages), r.Total, shortID(r.Messages[len(r.Messages)-1].ID))
}

func (p *page) inboxes(r api.BusStatusResult) {
	if len(r.Queues) == 0 {
		p.noAgents()
	}
	t := &table{cuts: true, columns: []column{
		{title: "AGENT"}, {title: "STATE"}, {title: "NEW", right: true}, {title: "PROCESSING", right: true},
		{title: "PROCESSED", spare: 1, right: true}, {title: "NOTE"},
	}}
	for _, agent := range slices.Sorted(maps.Keys(r.Queues)) {
		queue, record := r.Queues[agent], schemas.AgentRecord{}
		if r.States[agent] != nil {
			record = *r.States[agent]
		}
		note := join(": ", schemas.WorkID{TaskID: record.TaskID, SubtaskID: record.SubtaskID}.String(), excerpt(record.Details))
		t.add(plain(agent), state(record.State), plain(strconv.Itoa(queue.New)),
			plain(strconv.Itoa(queue.Processing)), plain(strconv.Itoa(queue.Processed)), plain(note))
	}
	p.table(t)
}

func describeBus(e schemas.Event) span {
	message := "message " + shortID(e.MessageID)
	switch d := e.Data.(type) {
	case schemas.MessageSent:
		return worded(normal, "%s sent %s a message of type %s%s", d.From, d.To, d.Type, because(d.Subject))
	case schemas.MessageClaimed:
		return worded(faint, "%s claimed %s", e.AgentID, message)
	case schemas.MessageCompleted:
		return worded(faint, "%s completed %s", e.AgentID, message)
	case schemas.MessageRecovered:
		return worded(caution, "returned %s to the inbox of %s", message, e.AgentID)
	case schemas.AgentStateSet:
		return worded(normal, "%s is %s%s", e.AgentID, d.State, because(d.Details))
	case schemas.BusCleared:
		return worded(caution, "cleared the bus")
	default:
		return span{}
	}
}
