package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) taskOrGraph(r api.TaskResult, full bool) {
	if r.GraphStatusResult != nil {
		p.graphStatus(*r.GraphStatusResult, full)
	} else {
		p.task(r.Task, full)
	}
}

func (p *page) taskOrGraphNext(r api.TaskResult) {
	if r.GraphStatusResult != nil {
		p.graphNext(r.Graph)
	} else {
		p.taskNext(r.Task)
	}
}

// task prints a task's record; full adds its spec and every round.
func (p *page) task(t api.Task, full bool) {
	p.heading(string(t.ID), state(t.Status), t.Title)
	p.caveats("", t.Caveats)
	stopReason := *cmp.Or(t.StopReason, new(schemas.Optional))
	p.fields(append([]field{
		fact("Implementer", join(", ", string(t.Implementer), when(t.Round > 1, fmt.Sprintf("round %d", t.Round)))),
		fact("Planner", when(full, string(t.Planner))), fact("Reviewer", when(full, string(t.Reviewer))),
		fact("Handed over", when(t.Dispatch != nil && t.Dispatch.Adapter == schemas.BusAdapter, "in its inbox on the bus")),
		fact("Session", join(" ", string(t.SessionID), when(t.Dispatch != nil && t.Dispatch.ReusedSession, "(reused)"))),
		{key: "Agent", value: attentionLabel(t.Attention)}, fact("Time limit", t.TimeLimit),
		worktree(t.WorkRecord), fact("Branch", t.Branch),
		fact("Base", when(full, t.BaseCommit.Short())), fact("Commit", t.ImplementationCommit.Short()),
		fact("Imported", imported(t.Imported)),
		fact("Saved work", t.SavedRef), prose("Stopped", stopReason),
		fact("Created", when(full, p.moment(t.CreatedAt))), fact("Updated", p.moment(t.UpdatedAt)),
	}, p.releaseFacts(t.Release)...)...)
	if full && t.Spec != "" {
		p.section("Spec")
		p.quote(t.Spec, 0)
	}
	checks := latestChecks(t.Work)
	for i, evidence := range t.Evidence {
		if full || (i == len(t.Evidence)-1 && (t.Status == schemas.TaskStatusReviewing || checks.Open() || failed(checks))) {
			p.evidence(t.Implementer, evidence, full)
			p.checks(evidence.Checks)
		}
	}
	for i, review := range t.ReviewHistory {
		if review.Feedback != "" && (full || (i == len(t.ReviewHistory)-1 && t.Status == schemas.TaskStatusChangesRequested)) {
			p.section(fmt.Sprintf("Review of round %d: %s", review.Round, decided(review.Decision)))
			p.quote(review.Feedback, linesFor(full))
		}
	}
	p.failure("Failed", withoutOutput(t.LastError, checks), nil, t.Actions)
}

// withoutOutput is err less the output that is shown with the checks by which it came.
func withoutOutput(err *schemas.Error, run *schemas.CheckRun) *schemas.Error {
	if err != nil && err.Code == schemas.CodeCheckFailed && failed(run) {
		err = new(*err)
		err.Details = ""
	}
	return err
}

func linesFor(full bool) int { return either(full, 0, glimpseLinesMax) }

func decided(d schemas.Decision) string {
	return either(d == schemas.ReviewApproved, "approved", "changes requested")
}

func (p *page) evidence(agent schemas.AgentID, e schemas.Evidence, full bool) {
	p.section(fmt.Sprintf("Report of round %d by %s, on commit %s", e.Round, agent, e.RelatedCommit.Short()))
	p.quote(e.Details, linesFor(full))
	p.fields(prose("Note", either(e.Imported, "imported; Git has not confirmed it", verified(e.Verified))))
	p.credentials(e.Credentials)
	if e.UserPathsTouched != nil {
		p.warn("files in which you had uncommitted work have changed: %s", list(e.UserPathsTouched))
		p.fields(fact("As you left them", after("git restore --source ", when(e.UserEditsRef != "", e.UserEditsRef+" -- FILE"))))
	}
}

// verified words the facts about a report beyond its commit.
func verified(v schemas.Verified) string {
	return join("; ", when(v.NoChanges, "no changes"),
		when(v.CommittedForAgent, "committed for the agent"+when(v.HooksSkipped && v.HooksNotRun == nil, ", without hooks")),
		strings.Join(v.HooksNotRun, "; "),
		after("left uncommitted: ", list(v.UncommittedPaths)), after("conflict markers allowed in: ", list(v.MarkedPaths)),
		after("has edits of your stash in: ", list(v.StashedPaths)), after("says that it changes tests: ", excerpt(v.ChangesTests)))
}

// failure prints an error that a record holds, and the checks, if any, by which
// the record failed. Its hint does not repeat the first of actions, which ends the page.
func (p *page) failure(label string, err *schemas.Error, run *schemas.CheckRun, actions []schemas.UserAction) {
	if err == nil {
		return
	}
	p.gap()
	p.hang(span{label + ": ", bad}, plain(fmt.Sprintf("%s [%s]", flat(err.Message), err.Code)))
	p.errorDetails(withoutOutput(err, run), glimpseLinesMax)
	if err.Code == schemas.CodeCheckFailed && failed(run) {
		p.checkResults(run)
	}
	hint := err.Hint
	if len(err.Actions) > 0 && len(actions) > 0 && err.Actions[0].Kind == actions[0].Kind {
		hint = err.Cause.Remedy()
	}
	if hint != "" {
		p.hint(span{indent + "Hint: ", faint}, hint)
	}
}

// worktree names no folder that has been cleaned up.
func worktree(w api.WorkRecord) field {
	return fact("Worktree", either(w.WorktreeRemoved, "removed", w.WorktreePath))
}

func (p *page) taskNext(t api.Task) {
	switch t.Status {
	case schemas.TaskStatusReviewing:
		p.reviewChoices("task", t.ID, t.ImplementationCommit)
	case schemas.TaskStatusApproved:
		if t.WorktreePath == "" && (t.Release == nil || len(t.Release.Landed) == 0) && !strings.HasPrefix(string(t.Branch), "coordinate-agents/") {
			p.sayApart(good, "Commit %s is approved. Nothing was released: it was made in your checkout%s, and nothing was pushed.",
				t.ImplementationCommit.Short(), after(" on ", t.Branch))
			return
		}
		p.approved(approval{
			group: "task", id: t.ID, base: t.BaseCommit, commit: t.ImplementationCommit, branch: string(t.Branch),
			release: t.Release, hasWorktree: t.WorktreePath != "" && !t.WorktreeRemoved,
		})
	default:
		p.next(t.Next)
	}
}

// reviewChoices are what a reviewer can do; group is "task" or "graph".
func (p *page) reviewChoices(group string, id schemas.TaskID, commit schemas.Commit) {
	review := fmt.Sprintf("%s%s review %s --decision ", program, group, id)
	named := after(" --commit ", commit.Short())
	p.choices(
		Step{"see the diff", fmt.Sprintf("%s%s diff %s", program, group, id)},
		Step{"approve", review + string(schemas.ReviewApproved) + named},
		Step{"request changes", review + string(schemas.ChangesRequested) + " --feedback TEXT" + named},
	)
}

func (p *page) taskList(r api.TaskListResult) {
	if len(r.Tasks) == 0 {
		p.say(normal, "No tasks to show.")
		p.choices(Step{"create one", program + "task create TITLE --spec TEXT"}, Step{"list graphs", program + "graph list"})
		return
	}
	p.tasks(r.Tasks)
	p.more(len(r.Tasks), r.Total, string(r.Tasks[len(r.Tasks)-1].ID))
}

func (p *page) tasks(tasks []api.Task) {
	t := &table{cuts: true, columns: []column{
		{title: "TASK"}, {title: "STATUS"}, {title: "AGENT", spare: 1}, {title: "ROUND", spare: 3, right: true}, {title: "UPDATED", spare: 2}, {title: "TITLE"},
	}}
	for _, task := range tasks {
		t.add(plain(task.ID), workState(task.Status, task.Attention), plain(task.Implementer), plain(strconv.Itoa(task.Round)),
			span{p.ago(task.UpdatedAt), faint}, plain(flat(task.Title)))
	}
	p.table(t)
}

func (p *page) status(r api.StatusResult) {
	p.attention(r.Attention)
	p.gap()
	p.graphs(r.Graphs)
	p.gap()
	p.tasks(r.Tasks)
	p.gap()
	p.sessions(r.Sessions)
	empty := len(r.Graphs)+len(r.Tasks)+len(r.Sessions) == 0
	if empty {
		p.say(normal, "No tasks, graphs or live sessions in this repository.")
	}
	for _, warning := range r.Warnings {
		p.warnApart("%s", warning)
	}
	if empty {
		p.choices(Step{"set this repository up", program + "init"}, Step{"run a goal", runGoal}, Step{"run a graph", program + "run --input graph.json"},
			Step{"create a task", program + "task create TITLE --spec TEXT"})
	}
	p.trim()
}

func (p *page) recovery(r api.RecoverInspectResult) {
	p.taskOrGraph(r.TaskResult, false)
	p.section("Facts")
	e := r.Executable
	facts := []field{
		fact("Agent", join(", ", string(r.Agent.ID), when(r.Agent.ID != "" && !r.Agent.Registered, "not registered"))),
		fact("Command", when(e.Command != "", fmt.Sprintf("%s (%s)", cmp.Or(string(e.ResolvedCommand), e.Command), e.CommandSource))),
		prose("Cannot start", when(!e.Available, join(" ", string(e.Details), when(e.Code != "", "["+string(e.Code)+"]")))),
	}
	if s := r.Session; s != nil {
		facts = append(facts, fact("Session", string(s.ID)+" "+join(", ", string(s.State), ending(s.ExitCode, s.Signal))))
	}
	if r.ErrorArtifact != nil {
		facts = append(facts, fact("Log", r.ErrorArtifact.Path))
	}
	p.fields(append(facts, fact("Retry", "none is made until you ask"))...)
	p.next(r.RecommendedRecovery.Next)
}

func (p *page) report(command string, r api.ReportResult) {
	if command == "fail" {
		p.say(normal, "Recorded that you gave up round %d of %s. It is %s.", r.Round, r.WorkID, r.State)
		return
	}
	p.say(good, "Report accepted: round %d of %s, commit %s. %s", r.Round, r.WorkID, r.Commit.Short(), cmp.Or(flat(r.Note), fmt.Sprintf("It is %s.", r.State)))
	if r.Evidence != nil {
		p.fields(prose("Note", verified(r.Evidence.Verified)))
	}
	if r.ScopeAudit != nil && r.ScopeAudit.Warning != "" {
		p.warn("%s", r.ScopeAudit.Warning)
	}
}
