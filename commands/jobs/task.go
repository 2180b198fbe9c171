// Package jobs holds the operations on tasks and graphs, and those by which an agent answers its assignment.
package jobs

import (
	"cmp"
	"strings"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/terminals"
	"coordinate-agents/commands/work/dispatch"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// taskDispatchWatch is how long a dispatch watches unless told otherwise.
const taskDispatchWatch = 10 * time.Second

// TaskCreate records a task, and starts nothing.
func TaskCreate(c *call.Call, in api.TaskCreateInput) (out api.TaskCreateResult, err error) {
	id := cmp.Or(in.ID, schemas.TaskID("task-"+uuid.NewString()))
	if err := call.CheckTaskID(id); err != nil {
		return out, err
	}
	if strings.TrimSpace(in.Title) == "" {
		return out, call.Invalid("a task needs a title").WithHint("give one with --title")
	}
	p, err := config.ReadProject(c)
	if err := cmp.Or(schemas.CheckText("the title", in.Title, schemas.TitleBytesMax), call.CheckSpec(in.Spec), call.CheckTimeLimit(in.TimeLimit), err); err != nil {
		return out, err
	}
	cast, err := p.Cast(schemas.Workflow{Planner: in.Planner, Implementer: in.Implementer, Reviewer: in.Reviewer})
	if err != nil {
		return out, err
	}
	task := schemas.TaskCreated{
		Title: c.Redact(strings.TrimSpace(in.Title)), Spec: in.Spec, Checkout: c.Root, Isolated: in.Worktree, TimeLimit: in.TimeLimit,
		Planner: cast.Planner, Implementer: cast.Implementer, Reviewer: cast.Reviewer,
	}
	if err := config.KeepProject(c, p); err != nil {
		return out, err
	}
	events, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) { return decide.CreateTask(s, id, task) })
	if err != nil {
		return out, err
	}
	return api.TaskCreateResult{Task: taskRecord(c, decide.JobOf(events)), Adapters: config.AdapterInfos(c)}, nil
}

// TaskDispatch hands a task to its implementer, and watches it for a moment.
func TaskDispatch(c *call.Call, in api.TaskDispatchInput) (out api.TaskDispatchResult, err error) {
	find := func() (schemas.TaskID, error) {
		id, err := findTask(c, in.TaskID)
		if err == nil && in.ShareCheckout {
			err = c.RefuseInSession("let a task into a checkout that is in use")
		}
		return id, err
	}
	id, events, err := dispatch.OneAndWatch(c, find, decide.Order{Spec: in.Spec, BesidePair: in.ShareCheckout}, in.Watch, taskDispatchWatch)
	if err != nil {
		return out, err
	}
	e, sent, _ := decide.Find[schemas.WorkDispatched](events)
	task := taskRecord(c, id)
	if now := task.Dispatch; now != nil && now.Round == sent.Round {
		e.SessionID, sent.Reused = now.SessionID, now.ReusedSession // it may have been rerouted
	}
	out = api.TaskDispatchResult{
		Task: task, Workflow: schemas.Workflow{Implementer: sent.Agent.ID}, Adapters: config.AdapterInfos(c),
		Agent:  api.DispatchAgent{AgentRef: sent.Agent, Available: true, ResolvedCommand: sent.ResolvedCommand},
		Launch: api.Launch{Type: "persistent-pty-session", Reused: sent.Reused, SessionID: e.SessionID},
	}
	order := store.View(c.Store, func(s *projections.State) api.Message { return s.Order(&s.Task(id).Work, sent.Round) })
	out.Transport = api.Transport{Type: order.Type, DedupeKey: order.DedupeKey, MessageID: order.ID}
	if e.SessionID == "" {
		out.Launch.Type = schemas.BusAdapter
		return out, nil
	}
	session, err := terminals.SessionRecord(c, e.SessionID)
	if err != nil && task.Status == schemas.TaskStatusImplementing {
		return out, nil // its set-up command still runs
	} else if err != nil {
		return out, schemas.Errorf(schemas.CodeTaskStateConflict, "%s became %s before its agent was started", id, out.Task.Status).WithNext("%s", out.Task.Next)
	}
	out.Session = &api.DispatchSession{Session: session, Reused: sent.Reused}
	return out, nil
}

// TaskStop stops a task, and returns once its agent can do nothing more.
func TaskStop(c *call.Call, in api.TaskStopInput) (api.TaskResult, error) {
	return haltTask(c, in, decide.StopTask)
}

// TaskError is TaskStop that marks the task as failed.
func TaskError(c *call.Call, in api.TaskErrorInput) (api.TaskResult, error) {
	code := schemas.Code(strings.ToUpper(string(cmp.Or(in.ErrorCode, schemas.CodeAgentRuntimeError))))
	if len(code) > 64 || strings.Trim(string(code), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return api.TaskResult{}, call.Invalid("%s is no error code: use letters, digits and _", document.Quote(string(in.ErrorCode)))
	}
	return haltTask(c, in.TaskStopInput, func(s *projections.State, t *projections.Task, reason string) (decide.Events, error) {
		return decide.FailTask(s, t, schemas.Errorf(code, "%s", cmp.Or(reason, "marked as failed on request")))
	})
}

// haltTask applies a decision that ends a task's work, and returns once its
// agent can do nothing more.
func haltTask(c *call.Call, in api.TaskStopInput, choose func(*projections.State, *projections.Task, string) (decide.Events, error)) (out api.TaskResult, err error) {
	if err := schemas.CheckText("the reason", in.Reason, schemas.DetailsBytesMax); err != nil {
		return out, err
	}
	reason := c.Redact(in.Reason)
	out, err = changeTask(c, in.TaskID, func(s *projections.State, t *projections.Task) (decide.Events, error) { return choose(s, t, reason) })
	if err != nil {
		return out, err
	}
	err = c.AwaitHalt(schemas.WorkID{TaskID: out.Task.ID})
	return api.TaskResult{Task: taskRecord(c, out.Task.ID)}, err
}

// TaskResume makes a failed or stopped task ready to be dispatched again.
func TaskResume(c *call.Call, in api.TaskResumeInput) (out api.TaskResult, err error) {
	if err := call.CheckTimeLimit(in.TimeLimit); err != nil {
		return out, err
	}
	return changeTask(c, in.TaskID, func(s *projections.State, t *projections.Task) (decide.Events, error) {
		events, err := decide.ResumeTask(s, t)
		status := s.Status(t)
		if events == nil && err == nil && in.ResumeOptions != (api.ResumeOptions{}) {
			return nil, schemas.Errorf(schemas.CodeTaskStateConflict, "%s is %s, so there is nothing to resume with those options", t.ID, status).
				WithHint("stop it first: coordinate-agents task stop %s", t.ID).About(t.ID)
		}
		return decide.Resuming(in.ResumeOptions, events), err
	})
}

// TaskCleanup removes the worktree of a task that is not being implemented.
func TaskCleanup(c *call.Call, in api.TaskRef) (out api.TaskResult, err error) {
	id, err := findTask(c, in.TaskID)
	if err != nil {
		return out, err
	}
	work := schemas.WorkID{TaskID: id}

	if w, _ := c.WorkCopy(work); w.Phase == projections.Running {
		return out, schemas.Errorf(schemas.CodeTaskAlreadyRunning, "%s is being implemented", id).WithHint("wait for it, or stop it: coordinate-agents task stop %s", id)
	}
	_, err = workdir.RemoveWorktree(c, work, decide.Removal{})
	return api.TaskResult{Task: taskRecord(c, id)}, err
}
