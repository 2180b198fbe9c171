package render

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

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
		queue, record := r.Queues[agent], cmp.Or(r.States[agent], &schemas.AgentRecord{})
		note := join(": ", schemas.WorkID{TaskID: record.TaskID, SubtaskID: record.SubtaskID}.String(), excerpt(record.Details))
		t.add(plain(agent), state(record.State), plain(strconv.Itoa(queue.New)),
			plain(strconv.Itoa(queue.Processing)), plain(strconv.Itoa(queue.Processed)), plain(note))
	}
	p.table(t)
}
