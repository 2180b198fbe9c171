package cluster

import (
	"context"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/bundle"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

const (
	// framePatience is how long a viewer's step waits for the screen to change.
	framePatience = 2 * time.Second
	// viewerSilenceMax drops a viewer whose door has died, so that it stops holding input back.
	viewerSilenceMax = 5 * framePatience
)

// answer serves the coordinator. It reaches only the sessions of that coordinator's own attempts.
func (w *worker) answer(ask remote.Ask) (out remote.Answer, err error) {
	if ask.Tips {
		w.fetching.Lock() // What is on its way need not be sent again.
		defer w.fetching.Unlock()
		out.Tips, err = bundle.Tips(w.Ctx, w.Git())
		return out, err
	}
	if !ask.Attempt.Valid() {
		return out, call.Invalid("the request names no attempt")
	}
	if ask.Take != nil {
		return out, w.take(ask.Attempt, *ask.Take)
	}
	work, _ := w.WorkCopy(taskFor(ask.Attempt))
	ours := store.View(w.Store, func(s *projections.State) bool {
		t := s.Task(work.ID.TaskID)
		return t != nil && t.Hosting != nil && t.Hosting.Journal == w.journal
	})
	switch session := work.Record.SessionID; {
	case ours && ask.Close:
		err = w.halt(ask.Attempt)
	case (!ours || session == "") && ask.Send != nil:
		err = schemas.Errorf(schemas.CodeSessionWriteFailed, "its agent has not started yet")
	case !ours || session == "":
		if ask.View != nil {
			time.Sleep(framePatience / 10)
		}
	case ask.Send != nil:
		if ask.Send.Unasked {
			// Only a reminder is typed unasked, and the agent knows the work by this machine's name for it.
			ask.Send.Text = prompt.Reminder(work.Brief)
		}
		err = w.Host(session).Send(w.Ctx, *ask.Send)
		time.AfterFunc(remote.BeatInterval/10, w.poke)
	case ask.Read != nil:
		ask.Read.SessionID = session
		err = venue.ReadHere(w.Call, &out.Read, *ask.Read, ask.Until)
	case ask.View != nil:
		out.View, err = w.viewStep(session, *ask.View)
	}
	if err != nil {
		return out, w.RedactError(err)
	}
	return out, nil
}

// remoteViewer is attached to a host here on behalf of a door at the coordinator.
type remoteViewer struct {
	*sessions.Attachment
	// frames holds the latest frame that has not been fetched, and is closed when the session ends.
	frames chan sessions.Frame
	expiry *time.Timer
}

func (w *worker) viewer(session schemas.SessionID, step api.SessionViewStep) (*remoteViewer, error) {
	key := string(session) + step.Viewer
	w.mu.Lock()
	defer w.mu.Unlock()
	if v := w.viewers[key]; v != nil {
		v.expiry.Reset(viewerSilenceMax)
		return v, nil
	}
	ctx, leave := context.WithCancel(w.Ctx)
	attachment, err := w.Host(session).Attach(ctx, sessions.Size{Columns: step.Columns, Rows: step.Rows}, step.ReadOnly)
	if err != nil {
		leave()
		return nil, err
	}
	v := &remoteViewer{attachment, make(chan sessions.Frame, 1), time.AfterFunc(viewerSilenceMax, leave)}
	w.viewers[key] = v
	w.background.Go(func() {
		for frame, _ := v.Next(); frame != nil; frame, _ = v.Next() {
			select {
			case <-v.frames:
			default:
			}
			v.frames <- *frame
		}
		close(v.frames)
		v.Close()
		leave()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.viewers, key)
	})
	return v, nil
}

// viewStep takes one step. That a session has ended is for the coordinator to say, as another round may follow here.
func (w *worker) viewStep(session schemas.SessionID, step api.SessionViewStep) (out api.SessionViewStepResult, err error) {
	v, err := w.viewer(session, step)
	switch {
	case schemas.HasCode(err, schemas.CodeSessionNotHealthy):
		time.Sleep(framePatience / 10)
		return out, nil
	case err != nil:
		return out, err
	case step.Leave:
		v.Close()
		return out, nil
	case step.Resize:
		return out, v.Resize(sessions.Size{Columns: step.Columns, Rows: step.Rows})
	case len(step.Keys) > 0:
		return out, v.Type(step.Keys)
	}
	select {
	case frame, shown := <-v.frames:
		if shown {
			out.Frame, err = schemas.Marshal(frame)
		}
	case <-time.After(framePatience):
	}
	return out, err
}
