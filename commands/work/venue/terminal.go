package venue

import (
	"cmp"
	"context"
	"os"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// Terminal is the venue of the sessions on this machine, each of which has a host.
type Terminal struct{}

// Request plans a new session, or the line that tells a reused one of its work.
func (Terminal) Request(c *call.Call, w call.Work, l config.Launcher, ready workdir.Prepared) (h Handover, err error) {
	if err := writeBrief(c, w.Attempt.Session, w.Brief); err != nil {
		return h, err
	}
	if err := givePrivateGit(c, w); err != nil {
		return h, err
	}
	typed := &sessions.Input{ID: decide.PromptID(w.Attempt.Sequence), Text: prompt.Pointer(w.Brief), Submit: true}
	if w.Record.Dispatch.ReusedSession {
		if whole := prompt.Announcement(w.Brief) + "\n\n" + prompt.Text(w.Brief); l.Adapter.TypesWhole(whole) {
			typed.Text = whole
		}
		h.Attachments = []call.Attachment{call.Attach[schemas.SessionInputQueued](*typed)}
	} else {
		request := adapters.LaunchRequest{Dir: w.Directory, Language: "en", Prompt: prompt.Text(w.Brief), Pointer: typed.Text, Resume: conversationToResume(c, w, l)}
		plan, err := PlanStart(c, w.Attempt.Session, l, request, typed.ID, !w.InCheckout)
		if err != nil {
			return h, err
		}
		plan.Spec.Secrets = ready.Secrets
		h.Session, h.Attachments = &plan.Requested, []call.Attachment{plan.Attachment}
		typed = plan.Spec.FirstInput
	}
	if typed != nil {
		h.Input = &schemas.SessionInputQueued{ID: typed.ID, Bytes: len(typed.Text), Prompt: true}
	}
	return h, nil
}

// Start starts the host, which starts the agent.
func (Terminal) Start(_ context.Context, c *call.Call, id schemas.SessionID, attached any) error {
	if err := LinkExecutable(c); err != nil {
		return err
	}
	status, err := c.Host(id).Start(c.Life, []string{c.Executable, HostCommand}, attached.(sessions.Spec))
	if err != nil {
		return err
	}
	if !status.State.Live() {
		// The agent has ended already. The session's watcher records how.
		status = sessions.Status{State: schemas.SessionRunning, PID: status.PID, HostPID: status.HostPID}
	}
	observe(c, id, status)
	return nil
}

// Send has the host type the input, once the agent can take it.
func (Terminal) Send(c *call.Call, id schemas.SessionID, input sessions.Input) error {
	return c.Host(id).Send(c.Life, input)
}

// Stop has the host end the agent.
func (Terminal) Stop(c *call.Call, id schemas.SessionID, graceful bool, timeout time.Duration) (sessions.Status, error) {
	return c.Host(id).Close(c.Life, graceful, timeout)
}

// writeBrief puts the assignment where the session's agent can always read it.
func writeBrief(c *call.Call, id schemas.SessionID, brief api.Brief) error {
	verify.ForgetReports(c, id)
	return cmp.Or(os.MkdirAll(c.Repo.SessionDir(id), 0o700), verify.ReserveForReport(c.Repo, id), platform.WriteFile(BriefPath(c, id), []byte(prompt.Text(brief)), false))
}

// The bounds of one page of output, and how long a write waits to be typed.
const (
	readLinesDefault    = 100
	ReadLinesMax        = 200
	InspectBytesDefault = 16 << 10
	ReadBytesMax        = 32 << 10
	WriteWatch          = 10 * time.Second
	AnswerWatch         = 3 * time.Second
)

// ReadBounds gives the size of the page of output that is asked for.
func ReadBounds(in api.SessionReadInput) (lines, bytes int) {
	return *cmp.Or(in.MaxLines, new(readLinesDefault)), *cmp.Or(in.MaxBytes, new(ReadBytesMax))
}

// ReadHere fills in the output of a session on this machine, up to a time unless that is zero.
func ReadHere(c *call.Call, out *api.SessionReadResult, in api.SessionReadInput, until time.Time) (err error) {
	lines, bytes := ReadBounds(in)
	out.LogGone = storage.LogGone(c, in.SessionID)
	if in.Screen {
		var frame sessions.Frame
		if until.IsZero() {
			frame, err = c.Host(in.SessionID).Screen(c.Ctx)
		} else {
			frame, err = c.Host(in.SessionID).ScreenAt(until)
		}
		out.Screen = &api.Screen{Columns: frame.Columns, Rows: frame.Rows, CursorColumn: frame.CursorColumn, CursorRow: frame.CursorRow}
		text := frame.Text()
		out.Output.Output = call.LastBytes(text, min(bytes, ReadBytesMax))
		out.Truncated = len(out.Output.Output) < len(text)
		return err
	}
	out.Output, err = c.Host(in.SessionID).Read(sessions.ReadOptions{Cursor: in.Cursor, MaxLines: min(lines, ReadLinesMax), MaxBytes: min(bytes, ReadBytesMax), Until: until})
	return err
}
