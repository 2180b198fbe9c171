package client

import (
	"context"
	"crypto/rand"
	"time"

	"coordinate-agents/commands"
	"coordinate-agents/commands/cluster"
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
			viewer := &workerViewer{client: c, root: root, step: api.SessionViewStep{
				SessionRef: api.SessionRef{SessionID: session.ID}, Viewer: rand.Text(), Columns: size.Columns, Rows: size.Rows, ReadOnly: readOnly,
			}}
			viewer.client.Links = NewLinks(time.Minute)
			viewer.ctx, viewer.cancel = context.WithCancel(ctx)
			return viewer, viewer.detach, nil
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

// workerViewer views a session on a worker, with one call to the daemon for each step.
type workerViewer struct {
	client Client
	root   string
	// step names the session and the viewer. Each call sends a copy of it.
	step   api.SessionViewStep
	ctx    context.Context
	cancel context.CancelFunc
}

func (v *workerViewer) send(ctx context.Context, step api.SessionViewStep) (api.SessionViewStepResult, error) {
	answer := v.client.Do(ctx, Call{Operation: commands.Find(cluster.ViewStep), Input: &step, Root: v.root})
	return Result[api.SessionViewStepResult](answer)
}

func (v *workerViewer) Next() (frame *sessions.Frame, err error) {
	for frame == nil && err == nil {
		var got api.SessionViewStepResult
		got, err = v.send(v.ctx, v.step)
		if got.Ended {
			break
		}
		if len(got.Frame) > 0 {
			err = schemas.Unmarshal(got.Frame, &frame)
		}
	}
	return frame, err
}

func (v *workerViewer) Type(keys []byte) error {
	if len(keys) == 0 {
		return nil
	}
	step := v.step
	step.Keys = keys
	_, err := v.send(v.ctx, step)
	return err
}

func (v *workerViewer) Resize(size sessions.Size) error {
	step := v.step
	step.Resize = true
	step.Columns, step.Rows = size.Columns, size.Rows
	_, err := v.send(v.ctx, step)
	return err
}

func (v *workerViewer) detach() {
	v.cancel()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx), time.Second)
	defer cancel()
	step := v.step
	step.Leave = true
	_, _ = v.send(ctx, step) // If this is lost, the worker soon drops the viewer by itself.
	v.client.Links.Close()
}
