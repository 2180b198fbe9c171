package render

import (
	"cmp"
	"fmt"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const logGone = "This session's log is gone: old logs are removed by gc, and when they outgrow logs.megabytes. Its events remain."

func sessionCommand(verb string, id schemas.SessionID) string {
	return program + "session " + verb + " " + string(id)
}

func sessionState(s api.Session) span {
	return state(either(s.NeedsInput, "needs input", s.State))
}

func ending(exitCode, signal *int) string {
	return cmp.Or(after("signal ", optional(signal)), after("exit code ", optional(exitCode)))
}

func (p *page) session(s api.Session) {
	p.heading(string(s.ID), sessionState(s), "")
	process := when(s.State.Live() && s.Worker == "", optional(s.PID))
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
	p.sayApart(caution, "%s needs input%s:", s.Agent, after(" on ", schemas.WorkID{TaskID: s.TaskID, SubtaskID: s.SubtaskID}.String()))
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
	d := r.Delivery
	switch d.State {
	case schemas.DeliveryDelivered:
		p.say(good, "Typed into %s%s.", r.Session.ID, after("; ", flat(d.Reason)))
	case schemas.DeliveryFailed:
		p.say(bad, "Not delivered to %s%s.", r.Session.ID, after(": ", flat(d.Reason)))
	default:
		p.say(normal, "Queued for %s; it is typed once the agent can take it%s.", r.Session.ID, after(": ", flat(d.Reason)))
	}
	if r.Session.NeedsInput && d.State != schemas.DeliveryFailed {
		p.question(r.Session)
		return
	}
	p.next(schemas.Optional(sessionCommand("read", r.Session.ID)))
}
