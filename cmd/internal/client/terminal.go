package client

import (
	"context"
	"crypto/rand"
	"time"

	"coordinate-agents/commands"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// Viewer is a door's connection to a session's terminal. One goroutine may call Next while others type and resize.
type Viewer interface {
	// Next waits for the next frame. It gives nil and no error once the session has ended.
	Next() (*sessions.Frame, error)
	Type(keys []byte) error
	Resize(sessions.Size) error
}

// Attach connects a viewer, until ctx ends or detach is called.
type Attach func(ctx context.Context, size sessions.Size, readOnly bool) (viewer Viewer, detach func(), err error)

// Terminal says how to view a session: straight at its host, which outlasts the
// daemon, or for one on a worker, by way of the daemon.
func (c Client) Terminal(root string, session api.Session) Attach {
	return func(ctx context.Context, size sessions.Size, readOnly bool) (Viewer, func(), error) {
		if session.Worker != "" {
			viewer, detach := c.viewOnWorker(ctx, root, api.SessionViewStep{
				SessionRef: api.SessionRef{SessionID: session.ID}, Viewer: rand.Text(), Columns: size.Columns, Rows: size.Rows, ReadOnly: readOnly,
			})
			return viewer, detach, nil
		}
		r, err := repo.Find(root)
		if err != nil {
			return nil, nil, err
		}
		host, err := sessions.Open(r.SessionDir(session.ID))
		if err != nil {
			return nil, nil, err
		}
		attachment, err := host.Attach(ctx, size, readOnly)
		if err != nil {
			return nil, nil, err
		}
		return attachment, attachment.Close, nil
	}
}

// distantViewer takes each step with one call.
type distantViewer func(change func(*api.SessionViewStep)) (api.SessionViewStepResult, error)

func (c Client) viewOnWorker(parent context.Context, root string, first api.SessionViewStep) (Viewer, func()) {
	ctx, cancel := context.WithCancel(parent)
	c.Links = NewLinks(time.Minute)
	take := func(ctx context.Context, change func(*api.SessionViewStep)) (out api.SessionViewStepResult, err error) {
		step := first
		change(&step)
		answer := c.Do(ctx, Call{Operation: commands.Find(commands.SessionView), Input: &step, Root: root})
		if answer.Error != nil {
			return out, answer.Error
		}
		return out, schemas.Unmarshal(answer.Result, &out)
	}
	viewer := distantViewer(func(change func(*api.SessionViewStep)) (api.SessionViewStepResult, error) {
		return take(ctx, change)
	})
	return viewer, func() {
		cancel()
		parting, done := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer done()
		_, _ = take(parting, func(step *api.SessionViewStep) { step.Leave = true }) // Unheard, the worker drops it soon.
		c.Links.Close()
	}
}

func (take distantViewer) Next() (frame *sessions.Frame, err error) {
	for frame == nil && err == nil {
		var got api.SessionViewStepResult
		got, err = take(func(*api.SessionViewStep) {})
		if got.Ended {
			break
		}
		if len(got.Frame) > 0 {
			err = schemas.Unmarshal(got.Frame, &frame)
		}
	}
	return frame, err
}

func (take distantViewer) Type(keys []byte) (err error) {
	if len(keys) > 0 {
		_, err = take(func(step *api.SessionViewStep) { step.Keys = keys })
	}
	return err
}

func (take distantViewer) Resize(size sessions.Size) error {
	_, err := take(func(step *api.SessionViewStep) {
		step.Resize, step.Columns, step.Rows = true, size.Columns, size.Rows
	})
	return err
}
