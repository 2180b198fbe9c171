package jobs

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Propose takes a planner's graph, if it could be run as it is.
func Propose(c *call.Call, in api.GraphFiles) (out api.ProposeResult, err error) {
	events, err := verify.Answer(c, schemas.Planner, 0, func(w call.Work) (decide.Events, error) {
		// Agents are looked for as the person who set the goal would, not as the planner would.
		user := c.CallerOf(w.ID.TaskID)
		p, err := config.ReadProject(user)
		if err != nil {
			return nil, err
		}
		var plan schemas.PlanProposed
		if plan.Graph, plan.IntentMap, err = readGraph(p, in, schemas.BaseDependencies); err != nil {
			return nil, err
		}
		if err := checkImplementers(user, plan.Graph, w.Brief.Planning.ParentTask.Implementer); err != nil {
			return nil, err
		}
		redactTitles(user, &plan.Graph)
		plan.Graph.ParentTask.Title = titleOf(plan.Graph.ParentTask.Title)
		workdir.SecretsOf(c, w).MaskSpecs(&plan.Graph)
		return c.Commit(func(s *projections.State) (decide.Events, error) {
			return decide.Propose(s, w.ID, w.Attempt.Sequence, plan)
		})
	})
	if fault := schemas.AsError(err); fault != nil && fault.Code == schemas.CodeTaskGraphInvalid {
		return out, fault.WithHint("mend what is listed, and propose again")
	}
	e, plan, _ := decide.Find[schemas.PlanProposed](events)
	_, done, _ := decide.Find[schemas.DutyDone](events)
	return api.ProposeResult{TaskID: e.TaskID, Round: done.Round, SubtaskCount: len(plan.Graph.Subtasks)}, err
}

// checkImplementers refuses a plan that names an agent which cannot be started.
// The usual one was looked for when the goal was set.
func checkImplementers(c *call.Call, spec schemas.GraphSpec, usual schemas.AgentID) error {
	others := slices.DeleteFunc(implementersOf(spec), func(id schemas.AgentID) bool { return id == usual })
	if fault := schemas.AsError(config.CheckAgentsStart(c, others)); fault != nil {
		return schemas.Errorf(schemas.CodeTaskGraphInvalid, "the plan names an agent that cannot be started (%s); %s can be", fault.Message, usual).At(schemas.StageGraphValidation)
	}
	return nil
}

// GiveVerdict is GraphReview for the run's own reviewer, on the commit that it was given.
func GiveVerdict(c *call.Call, in api.VerdictInput) (out api.VerdictResult, err error) {
	review := schemas.TaskGraphReviewed{Feedback: in.Feedback, SubtaskIDs: in.SubtaskIDs}
	review.Summary, review.Findings = strings.TrimSpace(in.Summary), in.Findings
	if review.Decision, err = checkFindings(c, in); err != nil {
		return out, err
	}
	events, err := reviewAsAgent(c, in.Round, review)
	if err != nil {
		return out, err
	}
	e, recorded, _ := decide.Find[schemas.TaskGraphReviewed](events)
	return api.VerdictResult{TaskID: e.TaskID, Review: projections.GraphReviewOf(e, recorded)}, nil
}

// checkFindings checks an agent's verdict, for which blocking findings are feedback enough.
func checkFindings(c *call.Call, in api.VerdictInput) (schemas.Decision, error) {
	if len(in.Findings) > schemas.CommentsMax {
		return "", schemas.Errorf(schemas.CodeInputTooLarge, "%d findings are over the limit of %d", len(in.Findings), schemas.CommentsMax).WithHint("join those that are alike")
	}
	blocked := false
	for _, finding := range in.Findings {
		if strings.TrimSpace(finding.Text) == "" || finding.Blocking && finding.SubtaskID == "" {
			return "", call.Invalid("a finding needs a text, and a blocking one also the subtask that is to fix it").
				WithHint(`give each as {"subtaskId": "ID", "text": "…", "blocking": true}`)
		}
		blocked = blocked || finding.Blocking
	}
	all := projections.WithFindings(in.Feedback, in.Findings)
	if blocked {
		in.Feedback = all
	}
	decision, err := checkVerdict(c, in.Verdict)
	if err != nil {
		return "", err
	}
	if blocked && decision == schemas.ReviewApproved {
		return "", call.Invalid("an approval cannot have a blocking finding").WithHint("if that has to be fixed, use the decision CHANGES_REQUESTED")
	}
	return decision, cmp.Or(schemas.CheckText("the feedback with the findings", all, schemas.TextBytesMax), schemas.CheckText("the summary", in.Summary, schemas.DetailsBytesMax))
}

func reviewAsAgent(c *call.Call, round int, review schemas.TaskGraphReviewed) (decide.Events, error) {
	return verify.Answer(c, schemas.Reviewer, round, func(w call.Work) (decide.Events, error) {
		user, integration := c.CallerOf(w.ID.TaskID), schemas.WorkID{TaskID: w.ID.TaskID, SubtaskID: schemas.IntegrationID}
		defer c.HoldWork(integration)()
		// The reviewer reads a copy of its own, so the integration's worktree has no bearing.
		if _, err := integrate.RecheckBranches(user, integration); err != nil {
			if schemas.HasCode(err, schemas.CodeStaleIntegration) { // Only a person can mend that, so the run must not wait for another verdict.
				c.Record(func(s *projections.State) decide.Events {
					return decide.Fail(s, w.ID, w.Attempt.Sequence, c.RedactError(err), w.Left)
				})
			}
			return nil, err
		}
		review.AlteredPaths = alteredPaths(user, w)
		workdir.SecretsOf(c, w).MaskReview(&review)
		return c.Commit(func(s *projections.State) (decide.Events, error) {
			return decide.Verdict(s, w.ID, w.Attempt.Sequence, review)
		})
	})
}

// alteredPaths lists the tracked files that a reviewer has changed in its own copy.
func alteredPaths(c *call.Call, w call.Work) []string {
	tree, err := w.Tree(c.Git())
	if err != nil {
		return nil
	}
	status, _ := tree.Status(c.Life) // a copy that cannot be read has no bearing on the commit
	paths := git.Paths(status.Entries, func(e git.Entry) bool { return e.Unstaged != '?' })
	if status.Head != "" && status.Head != w.Duty.Commit {
		committed, _ := c.Git().ChangedPaths(c.Life, w.Duty.Commit, status.Head)
		paths = slices.Compact(slices.Sorted(slices.Values(append(paths, committed...))))
	}
	return paths[:min(len(paths), schemas.ListDefault)]
}

// Brief gives the calling session its assignment.
func Brief(c *call.Call, _ api.None) (api.BriefResult, error) {
	w, err := c.WorkOf(c.Actor.SessionID, 0)
	if err == nil {
		err = workdir.CompleteBrief(c.CallerOf(w.ID.TaskID), &w)
	}
	return api.BriefResult{Brief: w.Brief, Instructions: prompt.Instructions(w.Brief)}, err
}

// Done takes an implementer's report, and returns once that is accepted or refused.
func Done(c *call.Call, in api.ReportInput) (api.ReportResult, error) {
	report := schemas.Report(in)
	var id schemas.WorkID
	events, err := c.Once(func() (decide.Events, error) {
		w, err := assignmentFor(c, report)
		id = w.ID
		if err != nil {
			return nil, err
		}
		report.Round = w.Record.Round
		events, err := verify.TakeReport(c, w, report, nil)
		if store.JournalFault(err) {
			return nil, verify.KeepReport(c, c.Actor.SessionID, workdir.SecretsOf(c, w).MaskReport(report), err)
		}
		return events, err
	})
	if events != nil {
		id = events[0].Work()
		err = verify.AwaitCommit(c, events)
	}
	if err != nil && id.TaskID != "" {
		err = schemas.AsError(err).About(id)
	}
	if err != nil {
		return api.ReportResult{}, err
	}
	return verify.ReportResult(c, id)
}

// assignmentFor checks a report's form, and finds the work that it is on.
func assignmentFor(c *call.Call, report schemas.Report) (call.Work, error) {
	summaryErr := schemas.CheckText("the summary", report.Summary, schemas.TextBytesMax)
	messageErr := schemas.CheckText("the commit message", report.Message, schemas.DetailsBytesMax)
	if err := cmp.Or(summaryErr, messageErr, c.CheckRole(schemas.Implementer)); err != nil {
		return call.Work{}, err
	}
	w, err := c.WorkOf(c.Actor.SessionID, report.Round)
	// A report that names its task and round cannot be a late one for another assignment.
	if err == nil && (report.TaskID == "" || report.Round == 0) {
		err = verify.CheckTold(c, w)
	}
	return w, err
}

// Fail ends the calling session's assignment on its agent's word.
func Fail(c *call.Call, in api.FailInput) (out api.ReportResult, err error) {
	if strings.TrimSpace(in.Reason) == "" {
		return out, call.Invalid("a reason is needed, so that the user knows what to mend")
	}
	events, err := c.Once(func() (decide.Events, error) {
		w, err := c.WorkOf(c.Actor.SessionID, 0)
		if err := cmp.Or(err, schemas.CheckText("the reason", in.Reason, schemas.TextBytesMax)); err != nil {
			return nil, err
		}
		if err := verify.CheckTold(c, w); err != nil {
			return nil, err
		}
		return verify.GiveUp(c, w, in.Reason, nil)
	})
	if err != nil {
		return out, err
	}
	return verify.Outcome(c, events[0].Work()), nil
}
