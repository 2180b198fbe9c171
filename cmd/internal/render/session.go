package render

import (
	"cmp"
	"fmt"
	"strconv"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

const logGone = "This session's log is gone: old logs are removed by gc, and when they outgrow logs.megabytes. Its events remain."

func (p *page) sessionResult(result any) bool {
	switch r := result.(type) {
	case *api.SessionResult:
		p.session(r.Session)
		p.question(r.Session)
	case *api.SessionOpenResult:
		p.session(r.Session)
		if r.Reused {
			p.gap()
			p.say(normal, "This session was running already, and is reused.")
		}
		p.question(r.Session)
		if !r.Session.NeedsInput {
			p.choices(
				Step{"see it", sessionCommand("attach", r.Session.ID)},
				Step{"type into it", sessionCommand("write", r.Session.ID) + " TEXT"},
				Step{"read its output", sessionCommand("read", r.Session.ID)},
			)
		}
	case *api.SessionListResult:
		p.sessionList(*r)
	case *api.SessionInspectResult:
		p.session(r.Session)
		p.section("Latest output")
		p.quote(cmp.Or(sessions.PlainText(r.Output.Output.Output), when(r.Output.LogGone, logGone), "(none)"), 0)
		p.question(r.Session)
	case *api.SessionReadResult:
		p.block(sessions.PlainText(r.Output.Output))
		p.aside.outputRemarks(r.Session, r.SessionOutput)
	case *api.SessionWriteResult:
		p.delivery(*r)
	default:
		return false
	}
	return true
}

func sessionCommand(verb string, id schemas.SessionID) string {
	return program + "session " + verb + " " + string(id)
}

func sessionState(s api.Session) span {
	if s.NeedsInput {
		return state("needs input")
	}
	return state(s.State)
}

func ending(exitCode, signal *int) string {
	switch {
	case signal != nil:
		return "signal " + strconv.Itoa(*signal)
	case exitCode != nil:
		return "exit code " + strconv.Itoa(*exitCode)
	default:
		return ""
	}
}

func (p *page) session(s api.Session) {
	p.heading(string(s.ID), sessionState(s), "")
	process := ""
	if s.PID != nil && s.State.Live() && s.Worker == "" {
		process = strconv.Itoa(*s.PID)
	}
	p.fields(
		fact("Agent", fmt.Sprintf("%s (%s)", s.Agent, join(", ", s.Adapter, string(s.Role)))),
		fact("Work", schemas.WorkID{TaskID: s.TaskID, SubtaskID: s.SubtaskID}.String()), fact("Pair", s.WorkspaceID),
		fact("Worker", s.Worker),
		fact("Command", when(s.Worker == "", schemas.ShellLine(append([]string{cmp.Or(s.ResolvedCommand, s.Command)}, s.Args...)...))),
		fact("Resumes", s.ResumedConversation), fact("Folder", when(s.Worker == "", s.Cwd)), fact("Process", process),
		fact("Started", p.moment(s.CreatedAt)), fact("Last active", p.moment(s.LastActivityAt)),
		fact("Ended with", ending(s.ExitCode, s.Signal)), prose("Error", s.Error),
	)
}

// question shows what a session asks, if anything, and how to answer.
func (p *page) question(s api.Session) {
	if !s.NeedsInput {
		return
	}
	p.gap()
	p.say(caution, "%s needs input%s:", s.Agent, after(" on ", schemas.WorkID{TaskID: s.TaskID, SubtaskID: s.SubtaskID}.String()))
	p.quoteEnd(s.Question, detailLinesMax)
	p.line(span{"Answer: ", strong}, span{sessionCommand("attach", s.ID), accent})
	p.line(span{"    or: ", strong}, span{sessionCommand("write", s.ID) + " TEXT --answer" + after(" --question ", s.QuestionID), accent})
}

func (p *page) questions(all []api.Session) {
	for _, s := range all {
		p.question(s)
	}
}

func (p *page) sessionList(r api.SessionListResult) {
	if len(r.Sessions) == 0 {
		p.say(normal, "No sessions to show. Each dispatch starts one.")
		p.next(program + "session open AGENT")
		return
	}
	p.sessions(r.Sessions)
	p.more(len(r.Sessions), r.Total, string(r.Sessions[len(r.Sessions)-1].ID))
	p.questions(r.Sessions)
}

func (p *page) sessions(all []api.Session) {
	t := &table{columns: []column{{title: "SESSION"}, {title: "STATE"}, {title: "AGENT", spare: 1}, {title: "ACTIVE", spare: 2}, {title: "WORK"}}}
	for _, s := range all {
		t.add(plain(s.ID), sessionState(s), agentOn(s.Agent, s.Worker), span{p.ago(s.LastActivityAt), faint},
			plain(cmp.Or(string(s.WorkspaceID), schemas.WorkID{TaskID: s.TaskID, SubtaskID: s.SubtaskID}.String())))
	}
	p.table(t)
}

// outputRemarks says what a page of output lacks.
func (p *page) outputRemarks(s api.Session, o api.SessionOutput) {
	switch {
	case o.LogGone:
		p.say(caution, "%s", logGone)
	case o.Gap > 0:
		p.warn("there is a gap before this output: the log no longer holds %s", count(o.Gap, "byte"))
	case o.Truncated:
		p.say(faint, "Earlier output was left out; --cursor 0 reads from the start.")
	case o.Output.Output == "":
		p.say(faint, "No output to read; the session is %s.", s.State)
	}
	if o.More {
		p.line(span{"More: ", strong}, span{fmt.Sprintf("%s --cursor %d", sessionCommand("read", s.ID), o.NextCursor), accent})
	}
	p.question(s)
}

func (p *page) delivery(r api.SessionWriteResult) {
	switch d := r.Delivery; d.State {
	case schemas.DeliveryDelivered:
		p.say(good, "Typed into %s%s.", r.Session.ID, after("; ", flat(d.Reason)))
		p.question(r.Session)
		if r.Session.NeedsInput {
			return
		}
	case schemas.DeliveryFailed:
		p.say(bad, "Not delivered to %s%s.", r.Session.ID, after(": ", flat(d.Reason)))
	default:
		p.say(normal, "Queued for %s; it is typed once the agent can take it%s.", r.Session.ID, after(": ", flat(d.Reason)))
		p.question(r.Session)
		if r.Session.NeedsInput {
			return
		}
	}
	p.next(schemas.Optional(sessionCommand("read", r.Session.ID)))
}
