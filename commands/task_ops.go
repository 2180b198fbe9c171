package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// taskDispatchWatch is how long a dispatch watches unless told otherwise.
const taskDispatchWatch = 10 * time.Second

func (rt *Runtime) task(id schemas.TaskID) api.Task {
	return store.View(rt.store, func(s *projections.State) api.Task { return view.Task(s, s.Task(id)) })
}

func (c *Call) findTask(id schemas.TaskID) (schemas.TaskID, error) {
	return store.Query(c.rt.store, func(s *projections.State) (schemas.TaskID, error) {
		t, err := decide.FindTask(s, id)
		if err != nil {
			return "", err
		}
		return t.ID.TaskID, nil
	})
}

// onceOnTask is once for an operation on a task, which is the latest open one unless it is named.
func (c *Call) onceOnTask(named schemas.TaskID, act func(schemas.TaskID) (decide.Events, error)) (schemas.TaskID, decide.Events, error) {
	return c.onceOnJob(func() (schemas.TaskID, error) { return c.findTask(named) }, act)
}

// onceOnGraph is onceOnTask for a graph.
func (c *Call) onceOnGraph(named schemas.TaskID, act func(schemas.TaskID) (decide.Events, error)) (schemas.TaskID, decide.Events, error) {
	return c.onceOnJob(func() (schemas.TaskID, error) { return c.findGraph(named) }, act)
}

// changeTask applies one decision to a task.
func (c *Call) changeTask(named schemas.TaskID, choose func(*projections.State, *projections.Task) (decide.Events, error)) (schemas.TaskID, error) {
	id, _, err := c.onceOnTask(named, func(id schemas.TaskID) (decide.Events, error) {
		return c.commit(func(s *projections.State) (decide.Events, error) { return choose(s, s.Task(id)) })
	})
	return id, err
}

func taskCreate(c *Call, in api.TaskCreateInput) (out api.TaskCreateResult, err error) {
	id := cmp.Or(in.ID, schemas.TaskID("task-"+uuid.NewString()))
	if err := checkTaskID(id); err != nil {
		return out, err
	}
	if strings.TrimSpace(in.Title) == "" {
		return out, invalid("a task needs a title").WithHint("give one with --title")
	}
	p, err := c.readProject()
	if err := cmp.Or(schemas.CheckText("the title", in.Title, schemas.TitleBytesMax), checkSpec(in.Spec), checkTimeLimit(in.TimeLimit), err); err != nil {
		return out, err
	}
	task := schemas.TaskCreated{Title: c.redact(strings.TrimSpace(in.Title)), Spec: in.Spec, Checkout: c.root, Isolated: in.Worktree, TimeLimit: in.TimeLimit}
	task.Implementer = cmp.Or(in.Implementer, p.Workflow.Implementer)
	task.Planner, task.Reviewer = cmp.Or(in.Planner, p.Workflow.Planner, task.Implementer), cmp.Or(in.Reviewer, p.Workflow.Reviewer, task.Implementer)
	if err := cmp.Or(p.checkAgent(schemas.Implementer, task.Implementer), p.checkAgent(schemas.Planner, task.Planner), p.checkAgent(schemas.Reviewer, task.Reviewer)); err != nil {
		return out, err
	}
	if err := c.keepProject(p); err != nil {
		return out, err
	}
	events, err := c.commitOnce(func(s *projections.State) (decide.Events, error) { return decide.CreateTask(s, id, task) })
	if err != nil {
		return out, err
	}
	return api.TaskCreateResult{Task: c.rt.task(decide.JobOf(events)), Adapters: c.adapterInfos()}, nil
}

func checkTaskID(id schemas.TaskID) error {
	if id.Valid() {
		return nil
	}
	return invalid("%s is no valid task ID", document.Quote(string(id))).WithHint("use task- and then 2 to 128 letters, digits, - or _, as in task-add-search")
}

func (p project) checkAgent(role schemas.Role, id schemas.AgentID) error {
	if _, found := p.Agent(id); found {
		return nil
	}
	err := schemas.Errorf(schemas.CodeInvalidAgentConfig, "the %s %s is not a configured agent%s", role, document.Quote(string(id)), document.DidYouMean(string(id), p.AgentIDs()))
	if id == "" {
		err.Message = fmt.Sprintf("no %s is named, and the project has no default one", role)
	}
	return err.WithHint("name one of these with --%s: %s; or add one with \"coordinate-agents setup configure\"", role, wording.List(p.AgentIDs()))
}

// checkSpec accepts a spec that is absent, or that says something within the limit.
func checkSpec(spec string) error {
	if spec != "" && strings.TrimSpace(spec) == "" {
		return invalid("the spec is blank").WithHint("say what the implementer is to do")
	}
	return schemas.CheckText("the spec", spec, schemas.TextBytesMax)
}

func taskDispatch(c *Call, in api.TaskDispatchInput) (out api.TaskDispatchResult, err error) {
	find := func() (schemas.TaskID, error) {
		id, err := c.findTask(in.TaskID)
		if err == nil && in.ShareCheckout {
			err = c.refuseInSession("let a task into a checkout that is in use")
		}
		return id, err
	}
	id, events, err := c.dispatchAndWatch(find, decide.Order{Spec: in.Spec, BesidePair: in.ShareCheckout}, in.Watch, taskDispatchWatch)
	if err != nil {
		return out, err
	}
	e, sent, _ := decide.Find[schemas.WorkDispatched](events)
	task := c.rt.task(id)
	if now := task.Dispatch; now != nil && now.Round == sent.Round {
		e.SessionID, sent.Reused = now.SessionID, now.ReusedSession // it may have been rerouted
	}
	out = api.TaskDispatchResult{
		Task: task, Workflow: schemas.Workflow{Implementer: sent.Agent.ID}, Adapters: c.adapterInfos(),
		Agent:  api.DispatchAgent{AgentRef: sent.Agent, Available: true, ResolvedCommand: sent.ResolvedCommand},
		Launch: api.Launch{Type: "persistent-pty-session", Reused: sent.Reused, SessionID: e.SessionID},
	}
	order := store.View(c.rt.store, func(s *projections.State) api.Message { return s.Order(&s.Task(id).Work, sent.Round) })
	out.Transport = (api.Transport{Type: order.Type, DedupeKey: order.DedupeKey, MessageID: order.ID})
	if e.SessionID == "" {
		out.Launch.Type = schemas.BusAdapter
		return out, nil
	}
	session, err := c.session(e.SessionID)
	if err != nil && task.Status == schemas.TaskStatusImplementing {
		return out, nil // its set-up command still runs
	} else if err != nil {
		return out, schemas.Errorf(schemas.CodeTaskStateConflict, "%s became %s before its agent was started", id, out.Task.Status).WithNext("%s", out.Task.Next)
	}
	out.Session = &api.DispatchSession{Session: session, Reused: sent.Reused}
	return out, nil
}

// verdict checks a reviewer's input.
func (c *Call) verdict(in api.Verdict) (schemas.Decision, error) {
	if c.inCheck() || store.View(c.rt.store, func(s *projections.State) bool {
		session := s.Session(c.actor.SessionID)
		return session != nil && (session.Implements || session.Record.Role == schemas.Implementer)
	}) {
		return "", schemas.Errorf(schemas.CodeRoleForbidden, "an implementer's session cannot review, and nor can one that it opened").WithHint("report with \"coordinate-agents done\", and leave the review to the reviewer")
	}
	decision := schemas.Decision(strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(in.Decision), "-", "_")))
	if !slices.Contains(decision.Values(), decision) {
		return "", invalid("%s is no decision%s", document.Quote(in.Decision), document.DidYouMean(in.Decision, decision.Values())).WithHint("use --decision REVIEW_APPROVED or --decision CHANGES_REQUESTED")
	}
	if decision == schemas.ChangesRequested && strings.TrimSpace(in.Feedback) == "" {
		return "", invalid("CHANGES_REQUESTED needs feedback").WithHint("say what to change with --feedback or --feedback-file")
	}
	return decision, schemas.CheckText("the feedback", in.Feedback, schemas.TextBytesMax)
}

func taskReview(c *Call, in api.TaskReviewInput) (out api.TaskReviewResult, err error) {
	review := schemas.TaskReviewed{Feedback: in.Feedback}
	if review.Decision, err = c.remarked(in.Verdict, in.Remarks); err != nil {
		return out, err
	}
	if review.Evidence, err = c.reviewEvidence(in.Evidence); err != nil {
		return out, err
	}
	id, events, err := c.onceOnTask(in.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		if err := c.readReported(id, &review, in.Remarks); err != nil {
			return nil, err
		}
		return c.commit(func(s *projections.State) (decide.Events, error) { return decide.ReviewTask(s, s.Task(id), review) })
	})
	if err != nil {
		return out, err
	}
	e, recorded, _ := decide.Find[schemas.TaskReviewed](events)
	return api.TaskReviewResult{Task: c.rt.task(id), Review: projections.ReviewOf(e, recorded)}, nil
}

// readReported completes a review with the commit that it is about, and with its comments on that commit's lines.
func (c *Call) readReported(id schemas.TaskID, review *schemas.TaskReviewed, remarks api.Remarks) error {
	if review.Decision == schemas.ReviewApproved {
		if err := c.checkImportedCommit(id); err != nil {
			return err
		}
	}
	j, _ := c.rt.job(schemas.WorkID{TaskID: id})
	review.Commit = j.Record.ImplementationCommit
	if review.Commit == "" && len(remarks.Comments) > 0 {
		return schemas.Errorf(schemas.CodeTaskStateConflict, "%s has no reported commit to comment on", id).
			WithHint("see where it stands: coordinate-agents task status %s", id)
	}
	if review.Commit == "" {
		return nil
	}
	comments, err := c.placeComments(reading{id: id, base: j.BaseCommit, commit: review.Commit}, remarks)
	review.Feedback = projections.WithComments(review.Feedback, comments)
	return err
}

// reviewEvidence checks and redacts the object that a reviewer attaches.
func (c *Call) reviewEvidence(evidence schemas.Raw) (schemas.Raw, error) {
	if len(evidence) == 0 {
		return nil, nil
	}
	if evidence.Kind() != '{' || evidence.Compact() != nil {
		return nil, invalid("the evidence must be a JSON object")
	}
	if err := schemas.CheckText("the evidence", string(evidence), schemas.TextBytesMax); err != nil {
		return nil, err
	}
	masked := schemas.Raw(c.redact(string(evidence)))
	if masked.IsValid() {
		return masked, nil
	}
	return schemas.Marshal(map[string]string{"redacted": string(masked)})
}

func taskStop(c *Call, in api.TaskStopInput) (api.TaskResult, error) {
	return c.haltTask(in, decide.StopTask)
}

func taskError(c *Call, in api.TaskErrorInput) (api.TaskResult, error) {
	code := schemas.Code(strings.ToUpper(string(cmp.Or(in.ErrorCode, schemas.CodeAgentRuntimeError))))
	if len(code) > 64 || strings.Trim(string(code), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return api.TaskResult{}, invalid("%s is no error code: use letters, digits and _", document.Quote(string(in.ErrorCode)))
	}
	return c.haltTask(in.TaskStopInput, func(s *projections.State, t *projections.Task, reason string) (decide.Events, error) {
		return decide.FailTask(s, t, schemas.Errorf(code, "%s", cmp.Or(reason, "marked as failed on request")))
	})
}

// haltTask applies a decision that ends a task's work, and returns once its
// agent can do nothing more.
func (c *Call) haltTask(in api.TaskStopInput, choose func(*projections.State, *projections.Task, string) (decide.Events, error)) (out api.TaskResult, err error) {
	if err := schemas.CheckText("the reason", in.Reason, schemas.DetailsBytesMax); err != nil {
		return out, err
	}
	reason := c.redact(in.Reason)
	id, err := c.changeTask(in.TaskID, func(s *projections.State, t *projections.Task) (decide.Events, error) {
		return choose(s, t, reason)
	})
	if err != nil {
		return out, err
	}
	err = c.rt.awaitHalt(schemas.WorkID{TaskID: id})
	return api.TaskResult{Task: c.rt.task(id)}, err
}

func taskResume(c *Call, in api.TaskResumeInput) (out api.TaskResult, err error) {
	if err := checkTimeLimit(in.TimeLimit); err != nil {
		return out, err
	}
	id, err := c.changeTask(in.TaskID, func(s *projections.State, t *projections.Task) (decide.Events, error) {
		events, err := decide.ResumeTask(s, t)
		status := s.Status(t)
		if events == nil && err == nil && in.ResumeOptions != (api.ResumeOptions{}) {
			return nil, schemas.Errorf(schemas.CodeTaskStateConflict, "%s is %s, so there is nothing to resume with those options", t.ID, status).
				WithHint("stop it first: coordinate-agents task stop %s", t.ID).About(t.ID)
		}
		return decide.Resuming(in.ResumeOptions, events), err
	})
	if err != nil {
		return out, err
	}
	return api.TaskResult{Task: c.rt.task(id)}, nil
}

// taskCleanup removes the worktree of a task that is not being implemented.
func taskCleanup(c *Call, in api.TaskRef) (out api.TaskResult, err error) {
	id, err := c.findTask(in.TaskID)
	if err != nil {
		return out, err
	}
	work := schemas.WorkID{TaskID: id}

	if j, _ := c.rt.job(work); j.Phase == projections.Running {
		return out, schemas.Errorf(schemas.CodeTaskAlreadyRunning, "%s is being implemented", id).WithHint("wait for it, or stop it: coordinate-agents task stop %s", id)
	}
	_, err = c.removeWorktree(work, decide.Removal{})
	return api.TaskResult{Task: c.rt.task(id)}, err
}
