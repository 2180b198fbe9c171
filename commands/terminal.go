package commands

import (
	"cmp"
	"context"
	"os"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// terminal is the venue of the sessions on this machine, each of which has a host.
type terminal struct{}

// Request plans a new session, or the line that tells a reused one of its work.
func (terminal) Request(c *Call, j job, l launcher, ready prepared) (h handover, err error) {
	if err := c.rt.writeBrief(j.attempt.Session, j.brief); err != nil {
		return h, err
	}
	if err := c.givePrivateGit(j); err != nil {
		return h, err
	}
	typed := &sessions.Input{ID: decide.PromptID(j.attempt.Sequence), Text: pointer(j.brief), Submit: true}
	if j.Record.Dispatch.ReusedSession {
		if whole := announcement(j.brief) + "\n\n" + Prompt(j.brief); l.adapter.TypesWhole(whole) {
			typed.Text = whole
		}
		h.attachments = []attachment{attach[schemas.SessionInputQueued](*typed)}
	} else {
		request := adapters.LaunchRequest{Dir: j.Directory, Language: "en", Prompt: Prompt(j.brief), Pointer: typed.Text, Resume: c.conversationToResume(j, l)}
		plan, err := c.planStart(j.attempt.Session, l, request, typed.ID, !j.inCheckout)
		if err != nil {
			return h, err
		}
		plan.spec.Secrets = ready.secrets
		h.Session, h.attachments = &plan.requested, []attachment{plan.attachment}
		typed = plan.spec.FirstInput
	}
	if typed != nil {
		h.Input = &schemas.SessionInputQueued{ID: typed.ID, Bytes: len(typed.Text), Prompt: true}
	}
	return h, nil
}

// Start starts the host, which starts the agent.
func (terminal) Start(_ context.Context, c *Call, id schemas.SessionID, attached any) error {
	if err := c.rt.linkExecutable(); err != nil {
		return err
	}
	status, err := c.rt.host(id).Start(c.rt.life, []string{c.rt.options.Executable, HostCommand}, attached.(sessions.Spec))
	if err != nil {
		return err
	}
	if !status.State.Live() {
		// The agent has ended already. The session's watcher records how.
		status = sessions.Status{State: schemas.SessionRunning, PID: status.PID, HostPID: status.HostPID}
	}
	c.observe(id, status)
	return nil
}

// Send has the host type the input, once the agent can take it.
func (terminal) Send(c *Call, id schemas.SessionID, input sessions.Input) error {
	return c.rt.host(id).Send(c.rt.life, input)
}

// Stop has the host end the agent.
func (terminal) Stop(c *Call, id schemas.SessionID, graceful bool, timeout time.Duration) (sessions.Status, error) {
	return c.rt.host(id).Close(c.rt.life, graceful, timeout)
}

// writeBrief puts the assignment where the session's agent can always read it.
func (rt *Runtime) writeBrief(id schemas.SessionID, brief api.Brief) error {
	rt.forgetReports(id)
	return cmp.Or(os.MkdirAll(rt.repo.SessionDir(id), 0o700), reserveForReport(rt.repo, id), repo.WriteFile(rt.briefPath(id), []byte(Prompt(brief)), false))
}
