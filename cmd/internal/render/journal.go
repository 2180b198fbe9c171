package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) replay(r api.JournalReplayResult) {
	events := count(r.Sequence, "event")
	switch {
	case r.MatchesLive:
		p.say(good, "Replayed %s: the result matches the live state.", events)
	case r.Sequence < r.LiveSequence:
		p.say(normal, "Replayed %s of %d: this is the state as it was then.", events, r.LiveSequence)
	default:
		p.say(bad, "Replayed %s: the result differs from the live state.", events)
		defer p.next(program + "journal verify")
	}
	p.fields(fact("State hash", r.StateHash))
}

func (p *page) verifiedHistory(command string, r api.JournalResult) {
	done := map[string]string{"journal.export": "Exported %s.", "journal.import": "Imported %s."}
	p.say(good, cmp.Or(done[command], "Verified %s: the hash chain is intact."), count(r.Sequence, "event"))
	p.fields(fact("File", r.Path), fact("Head hash", r.HeadHash))
}

func (p *page) repair(r api.JournalRepairResult) {
	done := either(r.Repaired, "The journal is repaired, and holds %s.", "The journal needed no repair. It holds %s.")
	p.say(good, done, count(r.Sequence, "event"))
	p.fields(fact("Damaged files", r.SetAside), fact("Head hash", r.HeadHash))
	if r.LostEvents > 0 {
		p.warn("%s could not be recovered", count(r.LostEvents, "event"))
	}
}

func (p *page) daemon(d api.Daemon, stopped bool) {
	switch {
	case d.Running:
		p.say(good, "The daemon is running.")
	case stopped:
		p.say(good, "The daemon is stopped. Agents go on, and a command that needs it starts it again.")
	default:
		p.say(normal, "The daemon is not running. A command that needs it starts it.")
	}
	p.fields(fact("Process", optional(d.PID)), fact("Version", d.Version), fact("Events", when(d.Running, strconv.FormatUint(d.Sequence, 10))),
		fact("Journal", cmp.Or(d.Cluster, d.JournalDir)), fact("Safety copy", d.CopyPath), fact("Log", d.LogPath))
	for _, warning := range d.Warnings {
		p.warn("%s", warning)
	}
}

func (p *page) history(h api.History, id schemas.TaskID) {
	p.section("History")
	if h.EarlierEvents {
		p.line(span{"Earlier events: ", faint}, span{program + "journal tail --after 0 --task " + string(id), accent})
	}
	p.eventTable(h.Events, id)
}

// events prints events of any tasks. On a terminal, a task that all of them
// concern is named once.
func (p *page) events(events []schemas.Event) {
	events = withSessionWork(events)
	var shared schemas.TaskID
	if p.terminal && len(events) > 0 && !slices.ContainsFunc(events, func(e schemas.Event) bool { return e.TaskID != events[0].TaskID }) {
		shared = events[0].TaskID
		if shared != "" {
			p.line(span{string(shared), strong})
		}
	}
	p.eventTable(events, shared)
}

// withSessionWork gives each event of a session the work that its neighbours
// name: that of the one before it, or failing that, of the first that has any.
func withSessionWork(events []schemas.Event) []schemas.Event {
	events, works := slices.Clone(events), map[schemas.SessionID]schemas.WorkID{}
	for _, e := range slices.Backward(events) {
		if _, assigns := e.Data.(schemas.WorkDispatched); assigns {
			delete(works, e.SessionID)
		} else if e.SessionID != "" && e.TaskID != "" {
			works[e.SessionID] = e.Work()
		}
	}
	for i, e := range events {
		if e.TaskID == "" {
			events[i].TaskID, events[i].SubtaskID = works[e.SessionID].TaskID, works[e.SessionID].SubtaskID
		} else if e.SessionID != "" {
			works[e.SessionID] = e.Work()
		}
	}
	return events
}

// eventTable leaves out the ID of the given task. On a terminal, it gives each date once.
func (p *page) eventTable(events []schemas.Event, known schemas.TaskID) {
	t := &table{columns: []column{{title: "SEQ", right: true}, {title: "WHEN"}, {title: "WHO"}, {title: "WORK"}, {title: "TYPE", spare: 1}, {title: "WHAT"}}}
	layout := either(p.terminal, time.TimeOnly, time.DateTime)
	for _, e := range events {
		t.add(span{strconv.FormatUint(e.Sequence, 10), faint}, plain(p.clock(e.Timestamp, layout)), plain(actor(e)),
			plain(subject(e, known)), span{e.Type, faint}, describe(e))
	}
	if !p.terminal {
		p.table(t)
		return
	}
	// The wording says what the type does, and has first call on the room.
	t.headless = true
	widths, day := t.widths(p.width), ""
	const typeColumn, roomWanted = 4, 70
	if p.width-t.lastStart(widths) < roomWanted {
		widths[typeColumn] = 0
	}
	for i, row := range t.rows {
		if date := p.clock(events[i].Timestamp, time.DateOnly+" MST"); date != day {
			day = date
			p.line(span{date, faint})
		}
		p.row(t, widths, row)
	}
}

// followedEvent prints an event whose neighbours are unknown, in columns of a likely width.
func (p *page) followedEvent(e schemas.Event) {
	p.line(span{fmt.Sprintf("%5d  ", e.Sequence), faint}, plain(fmt.Sprintf("%s  %-14s  ", p.clock(e.Timestamp, time.DateTime), actor(e))),
		span{when(!p.terminal, e.Type+gutter), faint}, span{when(subject(e, "") != "", subject(e, "")+gutter), strong}, describe(e))
}

// actor says who caused an event, and through which door. An @ tells an agent from a person.
func actor(e schemas.Event) string {
	switch a := e.Actor; {
	case a.Door == schemas.DoorDaemon:
		return "daemon"
	case a.SessionID != "" && a.SessionID == e.SessionID && e.AgentID != "":
		return fmt.Sprintf("@%s/%s", e.AgentID, a.Door)
	default:
		return join("/", cmp.Or(string(a.SessionID), a.User), string(a.Door))
	}
}

func subject(e schemas.Event, known schemas.TaskID) string {
	return join(" ", when(e.TaskID != known, string(e.TaskID)), e.SubtaskID.Label())
}

func (p *page) migration(r api.MigrateResult) {
	n := r.Counts
	if r.Imported == 0 {
		p.say(normal, "There is nothing new to import.")
	} else {
		p.say(good, "Imported %s. The files are as they were.", join(", ", count(n.Tasks, "task"), count(n.Graphs, "graph"),
			count(n.Messages, "message"), count(n.States, "agent state"), when(n.Configuration > 0, "and the configuration")))
	}
	for _, skipped := range r.Skipped {
		p.warn("skipped %s: %s", skipped.Path, skipped.Reason)
	}
	for _, id := range r.Interrupted {
		p.warn("%s was still being implemented, and is now failed; once its agent has ended, resume it", id)
	}
	if r.Imported > 0 {
		p.next(program + "status")
	}
}

func imported(i *schemas.Imported) string {
	if i == nil {
		return ""
	}
	return "from the Node program, where it was " + i.Status
}
