package cli

import (
	"context"
	"strings"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// decideOnPlans prints the answer to "run". For as long as that is a plan, and
// there is a person to ask, it does what they say and runs on.
func (in *invocation) decideOnPlans(ctx context.Context, answer client.Answer, watch api.Watch) int {
	for !in.JSON && in.canAsk() {
		stopped, err := client.Result[api.RunResult](answer)
		if err != nil || stopped.Stop.Code != schemas.StopPlanReady {
			break
		}
		code, ended := in.decideOnPlan(ctx, stopped)
		if ended {
			return code
		}
		answer = in.followUp(ctx, "run", &api.RunInput{TaskID: stopped.Graph.ID, Watch: watch})
	}
	return in.print(answer, &api.RunResult{})
}

// decideOnPlan asks about one plan. Unless that ends the command, the run is to go on.
func (in *invocation) decideOnPlan(ctx context.Context, stopped api.RunResult) (code int, ended bool) {
	// A repeated request ID gives the plan as it was the first time.
	if in.outdated(ctx, stopped.Graph) {
		return exitOK, false
	}
	in.printer.Proposal(stopped)
	ref, plan := api.TaskRef{TaskID: stopped.Graph.ID}, api.PlanRef{PlanID: stopped.Graph.PlanID}
	var draft planDraft
	defer draft.finish(in.printer)
	for {
		var answer client.Answer
		switch in.choose(ctx, "What now? (Enter leaves it)", planAnswers()...) {
		case "accept":
			answer = in.followUp(ctx, "task.graph-accept", &api.GraphAcceptInput{TaskRef: ref, PlanRef: plan})
		case "edit":
			if in.edit(ctx, &draft, stopped.Graph) {
				return exitOK, false
			}
			continue
		case "specs":
			in.printer.Specs(stopped.Graph)
			continue
		case "feedback":
			feedback, _ := in.ask(ctx, "What should the planner change? (one line; Enter goes back)")
			if strings.TrimSpace(feedback) == "" {
				continue
			}
			answer = in.followUp(ctx, "task.graph-reject", &api.GraphRejectInput{TaskRef: ref, PlanRef: plan, Feedback: feedback})
		case "reject":
			answer = in.followUp(ctx, "task.graph-reject", &api.GraphRejectInput{TaskRef: ref, PlanRef: plan})
			if answer.Error == nil {
				return in.print(answer, &api.GraphResult{}), true
			}
		default:
			in.printer.Undecided(stopped)
			if ctx.Err() != nil {
				return exitDetached, true
			}
			return exitOK, true
		}
		if answer.Error != nil && in.outdated(ctx, stopped.Graph) {
			in.printer.Notice("the plan has changed since it was shown, so this accepted nothing, and rejected nothing")
		} else if answer.Error != nil {
			return in.print(answer, &api.GraphResult{}), true
		}
		return exitOK, false
	}
}

func planAnswers() []render.Answer {
	return []render.Answer{
		{Word: "accept", Effect: "start the work"},
		{Word: "edit", Effect: "change the plan in your editor"},
		{Word: "specs", Effect: "show the specs in full"},
		{Word: "feedback", Effect: "have the planner try again"},
		{Word: "reject", Effect: "stop this goal"},
		{Word: "leave", Effect: "decide later"},
	}
}

func (in *invocation) graph(ctx context.Context, id schemas.TaskID) (api.Graph, error) {
	answer := in.followUp(ctx, "task.graph-status", &api.ViewInput{TaskRef: api.TaskRef{TaskID: id}})
	status, err := client.Result[api.GraphStatusResult](answer)
	return status.Graph, err
}

// outdated reports whether somebody has changed a plan, or decided on it, since it was as shown.
func (in *invocation) outdated(ctx context.Context, shown api.Graph) bool {
	now, err := in.graph(ctx, shown.ID)
	return err == nil && (now.State != shown.State || now.PlanID != shown.PlanID)
}

// showProposal prints the answer to "graph plan" as "run" would, and reports true, if the plan waits to be accepted.
func (in *invocation) showProposal(ctx context.Context, answer client.Answer) bool {
	planned, err := client.Result[api.GraphPlanResult](answer)
	if err != nil {
		return false
	}
	g, err := in.graph(ctx, planned.ParentTaskID)
	if err != nil || g.State != schemas.GraphPlanReady {
		return false
	}
	in.printer.Result(answer.Command, &api.RunResult{Graph: g, Stop: schemas.Stop{Code: schemas.StopPlanReady}, Plan: &planned.Plan})
	in.printer.Notice(answer.Notice)
	return true
}
