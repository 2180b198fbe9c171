package commands

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

func (c *Call) checksResult(config schemas.ProjectConfig) api.ChecksResult {
	result := api.ChecksResult{Checks: c.redactProject(config).Checks, Suggested: c.suggestedChecks(config)}
	if c.rt.repo.Home != "" {
		result.SuggestedSetup = suggestSetup(c.root, c.root, config)
	}
	return result
}

// suggestedChecks leaves out what the project has already, by name or by command.
func (c *Call) suggestedChecks(config schemas.ProjectConfig) (suggested []api.SuggestedCheck) {
	if c.rt.repo.Home == "" {
		return nil
	}
	for _, found := range checks.Suggest(c.root) {
		if !slices.ContainsFunc(config.Checks, func(check schemas.Check) bool {
			return check.Name == found.Name || slices.Equal(check.Command, found.Command)
		}) {
			suggested = append(suggested, api.SuggestedCheck{Check: schemas.Check{Name: found.Name, Command: found.Command}, Because: found.Because})
		}
	}
	return suggested
}

func checkList(c *Call, _ api.None) (api.ChecksResult, error) {
	p, err := c.readProject()
	return c.checksResult(p.ProjectConfig), err
}

// checkAdd replaces a check of the same name, in its place. With no command, it adds to what that check is allowed.
func checkAdd(c *Call, in api.CheckAddInput) (out api.ChecksResult, err error) {
	if err := cmp.Or(c.refusePersonsOnly("set the project's checks"), checkTimeLimit(in.TimeLimit)); err != nil {
		return out, err
	}
	here := platform.RealPath(cmp.Or(string(in.Dir), c.root))
	check := schemas.Check{Name: in.Name, Command: in.Command, TimeLimit: in.TimeLimit, Allow: allowedFrom(here, in.Allow)}
	if check.Dir, err = c.folderInRepository(here); err != nil {
		return out, err
	}
	config, err := c.editProject(func(p *schemas.ProjectConfig) error {
		i := slices.Index(p.CheckNames(), check.Name)
		if i >= 0 && len(in.Command) == 0 && len(in.Allow) > 0 {
			known := &p.Checks[i]
			known.Allow = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known.Allow, check.Allow))))
			known.TimeLimit = cmp.Or(in.TimeLimit, known.TimeLimit)
			return nil
		}
		if err := c.checkCommandLine(in); err != nil {
			return err
		}
		if i >= 0 {
			p.Checks[i] = check
		} else {
			p.Checks = append(p.Checks, check)
		}
		return nil
	})
	return c.checksResult(config), err
}

// allowedFrom makes whole the paths among entries that start at dir.
func allowedFrom(dir string, entries []string) []string {
	whole := slices.Clone(entries)
	for i, entry := range entries {
		if _, isPort := schemas.AllowedPort(entry); !isPort && !filepath.IsAbs(entry) && !strings.HasPrefix(entry, "~/") && entry != confine.Everything {
			whole[i] = filepath.Join(dir, entry)
		}
	}
	return whole
}

// folderInRepository gives dir from the top of the working tree that holds it.
func (c *Call) folderInRepository(dir string) (string, error) {
	info, err := os.Stat(dir)
	for _, top := range append(c.copiesBeside(""), c.root) {
		place, _ := filepath.Rel(top, dir)
		if err == nil && info.IsDir() && platform.Inside(top, dir) {
			if place == "." {
				return "", nil
			}
			return filepath.ToSlash(place), nil
		}
	}
	return "", invalid("%s is no folder of the repository", dir).WithHint("give --dir a folder that exists, such as apps/web")
}

// checkCommandLine catches now what would fail every commit later. A path is not
// looked for, since the work or the set-up command may bring it.
func (c *Call) checkCommandLine(in api.CheckAddInput) error {
	const example = "for example: coordinate-agents check add test -- go test ./..."
	switch {
	case !schemas.AgentID(in.Name).Valid():
		return invalid("%s is no name for a check: use up to 64 lower-case letters, digits, - and _, starting with a letter", document.Quote(in.Name)).WithHint(example)
	case len(in.Command) == 0 || in.Command[0] == "":
		return invalid("the check has no command").WithHint(example)
	}
	program := in.Command[0]
	locate := func(program string) error {
		_, err := adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: program}}, c.env, c.root)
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

func checkRemove(c *Call, in api.CheckRef) (out api.ChecksResult, err error) {
	if err := c.refusePersonsOnly("set the project's checks"); err != nil {
		return out, err
	}
	_, err = c.once(func() (decide.Events, error) {
		_, err := c.editProject(func(p *schemas.ProjectConfig) error {
			i := slices.Index(p.CheckNames(), in.Name)
			if i < 0 {
				return invalid("there is no check %s%s", document.Quote(in.Name), document.DidYouMean(in.Name, p.CheckNames())).
					WithHint("\"coordinate-agents check list\" shows them all")
			}
			p.Checks = slices.Delete(p.Checks, i, i+1)
			return nil
		})
		return nil, err
	})
	if err != nil {
		return out, err
	}
	return checkList(c, api.None{})
}

// checkRun is for a check that failed by chance, or whose cause lay outside the work.
func checkRun(c *Call, in api.CheckRunInput) (out api.TaskResult, err error) {
	ctx, cancel, err := c.watchFor(in.Watch, c.graphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	find := func() (schemas.TaskID, error) {
		found, err := taskStatus(c, api.ViewInput{TaskRef: in.TaskRef})
		return found.Task.ID, err
	}
	id, events, err := c.onceOnJob(find, func(id schemas.TaskID) (decide.Events, error) {
		c.rememberCaller(id)
		return c.commitOnProject(func(s *projections.State, p project) (decide.Events, error) {
			return decide.Recheck(s, schemas.WorkID{TaskID: id, SubtaskID: in.SubtaskID}, p.Checks)
		})
	})
	if err != nil {
		return out, err
	}
	c.rememberCaller(id)
	var failure error
	err = c.watch(ctx, id, func(s *projections.State) bool {
		failure = nil
		for _, e := range events {
			if run := s.Checks(e.Work()); run.Open() {
				failure = stillWorking(s, id, "the time to watch", "wait for it: coordinate-agents task wait "+string(id))
				return false
			} else if run != nil && run.State == schemas.ChecksFailed {
				failure = cmp.Or(failure, checksError(s, e.Work()))
			}
		}
		return true
	})
	if err == nil {
		out, err = taskStatus(c, api.ViewInput{TaskRef: api.TaskRef{TaskID: id}})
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
	if g := s.Graph(id.TaskID); id.SubtaskID == schemas.IntegrationID && g.Integration.LastError != nil {
		return g.Integration.LastError
	}
	return schemas.Errorf(schemas.CodeCheckFailed, "%s", wording.FailureSummary(s.Checks(id))).WithHint("the work has been sent back to its agent").About(id)
}
