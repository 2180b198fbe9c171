package commands

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

func (c *Call) checksResult(config schemas.ProjectConfig) schemas.ChecksResult {
	return schemas.ChecksResult{Checks: c.redactProject(config).Checks, Suggested: c.suggestedChecks(config)}
}

// suggestedChecks leaves out what the project has already, by name or by command.
func (c *Call) suggestedChecks(config schemas.ProjectConfig) (suggested []schemas.SuggestedCheck) {
	if c.rt.repo.Home == "" {
		return nil
	}
	for _, found := range checks.Suggest(c.root) {
		if !slices.ContainsFunc(config.Checks, func(check schemas.Check) bool {
			return check.Name == found.Name || slices.Equal(check.Command, found.Command)
		}) {
			suggested = append(suggested, schemas.SuggestedCheck{Check: schemas.Check{Name: found.Name, Command: found.Command}, Because: found.Because})
		}
	}
	return suggested
}

func checkList(c *Call, _ schemas.None) (schemas.ChecksResult, error) {
	p, err := c.readProject()
	return c.checksResult(p.ProjectConfig), err
}

// checkAdd replaces a check of the same name, in its place.
func checkAdd(c *Call, in schemas.CheckAddInput) (out schemas.ChecksResult, err error) {
	if err := cmp.Or(c.refusePersonsOnly("set the project's checks"), checkTimeLimit(in.TimeLimit), c.checkCommandLine(in)); err != nil {
		return out, err
	}
	check := schemas.Check(in)
	config, err := c.editProject(func(p *schemas.ProjectConfig) error {
		if i := slices.Index(p.CheckNames(), check.Name); i >= 0 {
			p.Checks[i] = check
		} else {
			p.Checks = append(p.Checks, check)
		}
		return nil
	})
	return c.checksResult(config), err
}

// checkCommandLine catches now what would fail every commit later. A path is not
// looked for, since the work or the set-up command may bring it.
func (c *Call) checkCommandLine(in schemas.CheckAddInput) error {
	const example = "for example: coordinate-agents check add test -- go test ./..."
	switch {
	case !schemas.AgentID(in.Name).Valid():
		return invalid("%s is no name for a check: use up to 64 lower-case letters, digits, - and _, starting with a letter", document.Quote(in.Name)).WithHint(example)
	case len(in.Command) == 0 || in.Command[0] == "":
		return invalid("the check has no command").WithHint(example)
	}
	program := in.Command[0]
	locate := func(program string) error {
		_, err := adapters.Locate(schemas.Agent{AgentRef: schemas.AgentRef{Command: program}}, c.env, c.root)
		return err
	}
	switch err := locate(program); {
	case program == "test" && in.Name != "test" && locate(in.Name) == nil:
		// "go test ./..." with its name left out would run test(1), which then always passes.
		return invalid("the check has no name: it would be called %s, and run the program \"test\"", in.Name).
			WithHint("put a name first: coordinate-agents check add test -- %s", schemas.ShellLine(append([]string{in.Name}, in.Command...)...))
	case err != nil && strings.ContainsAny(program, " \t"):
		return invalid("%s is no executable, and no shell reads a check", document.Quote(program)).
			WithHint("leave out the quotes around the whole command, or name a shell: coordinate-agents check add %s -- sh -c 'COMMAND'", in.Name)
	case err != nil && !strings.ContainsRune(program, '/'):
		return schemas.Errorf(schemas.CodeExecutableNotFound, "%s is not on PATH", document.Quote(program)).WithHint("install it, or give its path, as in ./scripts/test.sh; the check's name comes first, " + example)
	default:
		return nil
	}
}

func checkRemove(c *Call, in schemas.CheckRef) (out schemas.ChecksResult, err error) {
	if err := c.refusePersonsOnly("set the project's checks"); err != nil {
		return out, err
	}
	config, err := c.editProject(func(p *schemas.ProjectConfig) error {
		if i := slices.Index(p.CheckNames(), in.Name); i >= 0 {
			p.Checks = slices.Delete(p.Checks, i, i+1)
		} else if c.earlier == nil {
			return invalid("there is no check %s%s", document.Quote(in.Name), document.DidYouMean(in.Name, p.CheckNames())).WithHint("\"coordinate-agents check list\" shows them all")
		}
		return nil
	})
	return c.checksResult(config), err
}

// checkRun is for a check that failed by chance, or whose cause lay outside the work.
func checkRun(c *Call, in schemas.CheckRunInput) (out schemas.TaskResult, err error) {
	ctx, cancel, err := c.watchFor(in.Watch, c.graphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	if out, err = taskStatus(c, schemas.ViewInput{TaskRef: schemas.TaskRef{TaskID: cmp.Or(in.TaskID, c.earlierTask())}}); err != nil {
		return out, err
	}
	id := schemas.WorkID{TaskID: out.Task.ID, SubtaskID: in.SubtaskID}
	events, err := c.actOnProject(func(s *projections.State, p project) (decide.Events, error) { return decide.Recheck(s, id, p.Checks) })
	if err != nil {
		return out, err
	}
	c.rememberCaller(id.TaskID)
	c.rt.startChecks(id.TaskID)
	var failure error
	err = c.watch(ctx, id.TaskID, func(s *projections.State) bool {
		failure = nil
		for _, e := range events {
			if run := s.Checks(e.Work()); run.Open() {
				failure = stillWorking(s, id.TaskID, "the time to watch", "wait for it: coordinate-agents task wait "+string(id.TaskID))
				return false
			} else if run != nil && run.State == schemas.ChecksFailed {
				failure = cmp.Or(failure, checksError(s, e.Work()))
			}
		}
		return true
	})
	if err == nil {
		out, err = taskStatus(c, schemas.ViewInput{TaskRef: schemas.TaskRef{TaskID: id.TaskID}})
	}
	if err == nil && failure != nil {
		return out, withResult{failure}
	}
	return out, err
}

// checksError is the error that work, or an integration, keeps for its failed checks.
func checksError(s *projections.State, id schemas.WorkID) error {
	if w := s.Work(id); w != nil && w.Record.LastError != nil {
		return w.Record.LastError
	}
	if g := s.Graphs[id.TaskID]; id.SubtaskID == schemas.IntegrationID && g.Integration.LastError != nil {
		return g.Integration.LastError
	}
	return schemas.Errorf(schemas.CodeCheckFailed, "%s", projections.FailureSummary(s.Checks(id))).WithHint("the work has been sent back to its agent").About(id)
}
