package cli

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// attended reports whether the command may ask questions of its own accord.
func (in *invocation) attended() bool { return !in.JSON && in.canAsk() }

// confirm asks a question to which Enter says no.
func (in *invocation) confirm(ctx context.Context, question, effect string) bool {
	return in.choose(ctx, question+" (Enter says no)", render.Answer{Word: "yes", Effect: effect}, render.Answer{Word: "no"}) == "yes"
}

// offerInit asks whether to set up a repository that is new to the program, before a run starts in it.
// Unless that ends the command, the run is to go on.
func (in *invocation) offerInit(ctx context.Context, run *api.RunInput) (code int, ended bool) {
	if run.Goal == nil && run.Graph == nil || !in.attended() {
		return exitOK, false
	}
	found, err := client.Result[api.RepositoryResult](in.followUp(ctx, "repository", &api.Moment{}))
	if err != nil || !found.Repository.Unconfigured {
		return exitOK, false
	}
	in.printer.Notice("nothing is set up in this repository yet")
	if in.confirm(ctx, `Run "coordinate-agents init" first?`, "choose agents and checks, then go on") {
		code = in.askAboutInit(ctx, api.InitInput{Planner: run.Planner, Implementer: run.Implementer, Reviewer: run.Reviewer})
	}
	if ctx.Err() != nil {
		return exitDetached, true
	}
	return code, code != exitOK
}

// askAboutInit shows what init proposes, lets the person change it, and has that tried and saved.
func (in *invocation) askAboutInit(ctx context.Context, input api.InitInput) int {
	for !input.Yes {
		call := client.Call{Operation: commands.Find("init"), Input: &input, Root: in.Root}
		answer := in.onceTeamIsDecided(ctx, call, in.watch(ctx, call))
		proposal, err := client.Result[api.InitResult](answer)
		if err != nil {
			return in.print(answer, &api.InitResult{})
		}
		in.printer.InitFindings(proposal)
		switch in.choose(ctx, "Set the repository up like this? (Enter leaves it)", initAnswers()...) {
		case "yes":
			input.Yes = true
		case "roles":
			in.askAboutRoles(ctx, proposal, &input)
		case "checks":
			input.Skip = in.askAboutChecks(ctx, proposal)
		default:
			in.printer.Notice("nothing was set up")
			if ctx.Err() != nil {
				return exitDetached
			}
			return exitOK
		}
	}
	answer := in.followUp(ctx, "init", &input)
	saved, err := client.Result[api.InitResult](answer)
	if err != nil {
		return in.print(answer, &api.InitResult{})
	}
	in.printer.InitFindings(saved)
	in.offerFailedChecks(ctx, saved.Checks)
	if err := in.offerToShare(ctx, &saved); err != nil {
		return in.exit(err)
	}
	in.printer.InitEnd(saved)
	return exitOK
}

func initAnswers() []render.Answer {
	return []render.Answer{
		{Word: "yes", Effect: "try the commands on HEAD, and save the roles and what passes"},
		{Word: "roles", Effect: "give the roles to other agents"},
		{Word: "checks", Effect: "leave some out"},
		{Word: "no", Effect: "change nothing"},
	}
}

func (in *invocation) askAboutRoles(ctx context.Context, proposal api.InitResult, input *api.InitInput) {
	var names []string
	for _, agent := range proposal.Agents {
		if agent.Available && agent.Adapter != schemas.BusAdapter {
			names = append(names, string(agent.ID))
		}
	}
	pick := func(question string, proposed schemas.AgentID, chosen *schemas.AgentID) {
		picked := in.askForNames(ctx, question+" (Enter keeps "+string(proposed)+")", names, 1)
		if picked != nil {
			proposed = schemas.AgentID(picked[0])
		}
		if slices.Contains(names, string(proposed)) {
			*chosen = proposed
		}
	}
	pick("Who plans?", proposal.Workflow.Planner, &input.Planner)
	pick("Who implements?", proposal.Workflow.Implementer, &input.Implementer)
	pick("Who reviews?", proposal.Workflow.Reviewer, &input.Reviewer)
}

func (in *invocation) askAboutChecks(ctx context.Context, proposal api.InitResult) (skip []string) {
	var names []string
	for _, check := range proposal.Checks {
		if check.State != api.InitKept {
			names = append(names, check.SkipName())
		}
	}
	if names == nil {
		in.printer.Notice(`no check is proposed; "coordinate-agents check add" and "check remove" change yours`)
		return nil
	}
	return in.askForNames(ctx, "Which are to be left out? (Enter for none)", names, len(names))
}

// askForNames asks until the answer is at most so many of the names.
func (in *invocation) askForNames(ctx context.Context, question string, names []string, most int) []string {
	for {
		line, _ := in.ask(ctx, question+" ["+strings.Join(names, " ")+"]")
		words := strings.Fields(strings.ToLower(strings.ReplaceAll(line, ",", " ")))
		if len(words) == 0 {
			return nil
		}
		if len(words) <= most && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(names, word) }) {
			return words
		}
		in.printer.Notice("choose from the names in brackets")
	}
}

// offerFailedChecks lets the person adopt each proposal that ran and failed, such as tests that a goal is to fix.
func (in *invocation) offerFailedChecks(ctx context.Context, checks []api.InitCheck) {
	for i, check := range checks {
		if check.Omission != api.InitFails || check.Name == schemas.SetupName || check.Cause.Kind != "" {
			continue
		}
		if !in.confirm(ctx, "Adopt "+check.Name+", though it fails now?", "a run then has to fix it, or be given --excuse "+check.Name) {
			continue
		}
		added := in.followUp(ctx, "check.add", &api.CheckAddInput{Name: check.Name, Command: check.Command})
		if added.Error != nil {
			in.printer.Error(added.Error)
			continue
		}
		checks[i].State, checks[i].Omission = api.InitAdopted, ""
	}
}

// offerToShare asks whether to write the checks that were just adopted to the team's file.
func (in *invocation) offerToShare(ctx context.Context, saved *api.InitResult) error {
	isNew := func(check api.InitCheck) bool {
		return check.State == api.InitAdopted && check.Name != schemas.SetupName
	}
	if saved.Shared || !slices.ContainsFunc(saved.Checks, isNew) {
		return nil
	}
	if !in.confirm(ctx, "Share the checks with your team?", "write "+schemas.TeamChecksFile+", for you to commit") {
		return nil
	}
	shared, err := client.Result[api.InitResult](in.followUp(ctx, "init", &api.InitInput{Yes: true, Try: new(false), Share: true}))
	saved.Shared = shared.Shared
	return err
}
