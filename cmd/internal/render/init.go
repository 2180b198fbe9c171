package render

import (
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// InitFindings prints what init has found or done, without the next steps, for a person who is about to be asked.
func (p *Printer) InitFindings(r api.InitResult) {
	p.print(p.out, func(pg *page) {
		pg.line()
		pg.initFindings(r)
	})
}

// InitEnd prints how to go on after InitFindings.
func (p *Printer) InitEnd(r api.InitResult) {
	p.print(p.out, func(pg *page) {
		pg.line()
		pg.initEnd(r)
	})
}

// omissions word why a proposal that has not failed is left out.
var omissions = map[api.InitOmission]string{
	api.InitSkipped:    "you asked for that",
	api.InitSetupFails: "the project's set-up command fails",
	api.InitRepeats:    "it most likely repeats a check that has passed",
	api.InitSuperseded: "one was set meanwhile",
}

func (p *page) initFindings(r api.InitResult) {
	agents := &table{columns: []column{{title: "AGENT"}, {title: "ROLES"}, {title: "VERSION", spare: 1}, {title: "PATH"}}}
	for _, a := range r.Agents {
		agents.add(plain(a.ID), plain(roles(r.Workflow, a.ID)), plain(excerpt(a.Version)), plain(a.ResolvedCommand))
	}
	p.table(agents)
	p.gap()
	t := &table{columns: []column{{title: "CHECK"}, {title: "STATE"}, {title: "COMMAND"}, {title: either(r.Saved, "ON HEAD", "WHY")}}}
	for _, check := range r.Checks {
		note := span{either(r.Saved, "not run", check.Because), faint}
		if result := check.Result; result != nil {
			verdict := either(result.Passed, either(result.Flaky, "flaky", "passed"), "failed")
			note = span{verdict + " (" + took(*result) + ")", verdictTone(*result)}
		}
		t.add(plain(check.Name), plain(check.State), plain(check.Line()), note)
	}
	p.table(t)
	for _, check := range r.Checks {
		if check.Failed() {
			p.initFailure(check, r.Checks[0])
		} else if check.Omission != "" {
			p.sayApart(normal, "%s is left out, since %s.", check.Name, omissions[check.Omission])
		}
	}
	if len(r.Instructions) > 0 {
		p.sayApart(normal, "The team has instructions for the agents in %s.", list(r.Instructions))
	}
	for _, warning := range r.Warnings {
		p.gap()
		p.hint(span{"Warning: ", caution}, warning)
	}
}

// initFailure explains a failed check. The set-up command, if there is one, is the first of the list.
func (p *page) initFailure(check, first api.InitCheck) {
	p.sayApart(bad, "%s %s%s.", check.Name, check.Result.Ending(), when(check.State == api.InitLeftOut, ", and so was not adopted"))
	p.quoteEnd(check.Result.Output, outputLinesMax)
	p.fields(fact("Log", check.Result.LogPath))
	switch allows := check.Cause.Check != ""; {
	case first.Name == schemas.SetupName && first.State == api.InitLeftOut && check.Name != first.Name && !allows:
		p.hint(span{"Hint: ", strong}, check.Name+" was tried without the set-up command, and may need that")
	case allows && check.State == api.InitLeftOut:
		p.hint(span{"Hint: ", strong}, "if it should have that: "+p.adoption(check, "--allow", check.Cause.Path))
	case check.Cause.Kind != "":
		p.hint(span{"Hint: ", strong}, check.Cause.Remedy())
	}
}

// adoption is the command that gives the project a check or the set-up command.
func (p *page) adoption(check api.InitCheck, flags ...string) string {
	if check.Name == schemas.SetupName {
		return setupCommand(check.Command)
	}
	return p.checkAddCommand(check.Check, flags...)
}

func (p *page) initEnd(r api.InitResult) {
	hasChecks := slices.ContainsFunc(r.Checks, func(c api.InitCheck) bool { return c.Name != schemas.SetupName && c.State != api.InitLeftOut })
	if !r.Saved {
		p.sayApart(normal, "Nothing was run or changed. With --yes, the commands are tried on commit %s, and the roles and what passes are saved.", r.Commit.Short())
		p.next(program + "init --yes")
		return
	}
	if slices.ContainsFunc(r.Checks, func(c api.InitCheck) bool { return c.Failed() && c.State != api.InitLeftOut }) {
		p.sayApart(caution, "The repository is set up, but a command that you chose fails on this commit. The next steps get a run past it.")
	} else {
		p.sayApart(good, "The repository is set up.")
	}
	p.fields(fact("The project's settings", r.ProjectConfigPath), fact("Roles for your other repositories", when(r.Remembered, r.UserConfigPath)),
		fact("The team's checks, to commit", when(r.Shared, r.TeamPath)))
	p.sayApart(normal, "If you have not yet, run each agent (%s) here once, to log in and to trust this folder. Nothing answers those questions for you.", list(r.Workflow.Agents()))
	p.suggestions(r.Suggested, r.SuggestedSetup)
	steps := p.stepsAfterInit(r.Checks)
	if !hasChecks {
		p.warnApart("the project has no checks, so nothing tests what an agent reports")
		steps = append(steps, Step{"add a check", program + "check add NAME -- COMMAND"})
	}
	p.choices(steps...)
}

// stepsAfterInit lead to a run that no failure on HEAD stops, and then to what was left out.
// init never removes a command that a person chose, so these steps say how.
func (p *page) stepsAfterInit(checks []api.InitCheck) []Step {
	var before, after []Step
	run := Step{"run a goal", runGoal}
	for _, check := range checks {
		switch {
		case !check.Failed():
		case check.State == api.InitLeftOut:
			after = append(after, Step{"adopt " + check.Name + " once it passes" + when(check.Result.Symptoms != "" && check.Name != schemas.SetupName, ", or now with run --excuse"), p.adoption(check)})
		case check.Name == schemas.SetupName:
			before = append(before, Step{"fix the set-up command, or drop it", program + "config unset worktrees.setup"})
		case check.Result.Symptoms == "": // Only a failure that can be compared with the work's can be excused.
			before = append(before, Step{"fix " + check.Name + ", or drop it", program + "check remove " + check.Name})
		default:
			run.Command += " --excuse " + check.Name
		}
	}
	return slices.Concat(before, []Step{run}, after)
}
