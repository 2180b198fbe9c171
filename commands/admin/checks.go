package admin

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

func checksResult(c *call.Call, cfg schemas.ProjectConfig) api.ChecksResult {
	out := api.ChecksResult{Checks: config.RedactProject(c, cfg).Checks}
	out.Suggested, out.SuggestedSetup = suggestions(c, cfg)
	return out
}

// suggestions gives the checks and the set-up command that fit the project. It leaves out what that has already, by name or by command.
func suggestions(c *call.Call, config schemas.ProjectConfig) (suggested []api.SuggestedCheck, setup []string) {
	if c.Repo.Home == "" {
		return nil, nil
	}
	for _, found := range checks.Suggest(c.Root) {
		if !slices.ContainsFunc(config.Checks, func(check schemas.Check) bool {
			return check.Name == found.Name || slices.Equal(check.Command, found.Command)
		}) {
			suggested = append(suggested, api.SuggestedCheck{Check: schemas.Check{Name: found.Name, Command: found.Command}, Because: found.Because})
		}
	}
	return suggested, judge.SuggestSetup(c.Root, c.Root, config)
}

// CheckList shows the project's checks, and suggests others from its files.
func CheckList(c *call.Call, _ api.None) (api.ChecksResult, error) {
	p, err := config.ReadProject(c)
	return checksResult(c, p.ProjectConfig), err
}

// CheckAdd replaces a check of the same name, in its place. With no command, it adds to what that check is allowed.
func CheckAdd(c *call.Call, in api.CheckAddInput) (out api.ChecksResult, err error) {
	if err := cmp.Or(c.RefusePersonsOnly("set the project's checks"), call.CheckTimeLimit(in.TimeLimit)); err != nil {
		return out, err
	}
	here := platform.RealPath(cmp.Or(string(in.Dir), c.Root))
	check := schemas.Check{Name: in.Name, Command: in.Command, TimeLimit: in.TimeLimit, Allow: allowedFrom(here, in.Allow)}
	if check.Dir, err = folderInRepository(c, here); err != nil {
		return out, err
	}
	config, err := config.EditProject(c, func(p *schemas.ProjectConfig) error {
		i := slices.Index(p.CheckNames(), check.Name)
		if i >= 0 && len(in.Command) == 0 && len(in.Allow) > 0 {
			known := &p.Checks[i]
			known.Allow = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known.Allow, check.Allow))))
			known.TimeLimit = cmp.Or(in.TimeLimit, known.TimeLimit)
			return nil
		}
		if err := checkCommandLine(c, in); err != nil {
			return err
		}
		if i >= 0 {
			p.Checks[i] = check
		} else {
			p.Checks = append(p.Checks, check)
		}
		return nil
	})
	return checksResult(c, config), err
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
func folderInRepository(c *call.Call, dir string) (string, error) {
	info, err := os.Stat(dir)
	for _, top := range append(judge.CopiesBeside(c, ""), c.Root) {
		place, _ := filepath.Rel(top, dir)
		if err == nil && info.IsDir() && platform.Inside(top, dir) {
			if place == "." {
				return "", nil
			}
			return filepath.ToSlash(place), nil
		}
	}
	return "", call.Invalid("%s is no folder of the repository", dir).WithHint("give --dir a folder that exists, such as apps/web")
}

// checkCommandLine catches now what would fail every commit later. A path is not
// looked for, since the work or the set-up command may bring it.
func checkCommandLine(c *call.Call, in api.CheckAddInput) error {
	const example = "for example: coordinate-agents check add test -- go test ./..."
	switch {
	case !schemas.AgentID(in.Name).Valid():
		return call.Invalid("%s is no name for a check: use up to 64 lower-case letters, digits, - and _, starting with a letter", document.Quote(in.Name)).WithHint(example)
	case len(in.Command) == 0 || in.Command[0] == "":
		return call.Invalid("the check has no command").WithHint(example)
	}
	program := in.Command[0]
	_, err := locate(c, program, c.Root)
	_, nameErr := locate(c, in.Name, c.Root)
	switch {
	case program == "test" && in.Name != "test" && nameErr == nil:
		// "go test ./..." with its name left out would run test(1), which then always passes.
		return call.Invalid("the check has no name: it would be called %s, and run the program \"test\"", in.Name).
			WithHint("put a name first: coordinate-agents check add test -- %s", schemas.ShellLine(append([]string{in.Name}, in.Command...)...))
	case err != nil && strings.ContainsAny(program, " \t"):
		return call.Invalid("%s is no executable, and no shell reads a check", document.Quote(program)).
			WithHint("leave out the quotes around the whole command, or name a shell: coordinate-agents check add %s -- sh -c 'COMMAND'", in.Name)
	case err != nil && !strings.ContainsRune(program, '/'):
		return schemas.Errorf(schemas.CodeExecutableNotFound, "%s is not on PATH", document.Quote(program)).WithHint("install it, or give its path, as in ./scripts/test.sh; the check's name comes first, " + example)
	default:
		return nil
	}
}

// CheckRemove takes a check out of the project.
func CheckRemove(c *call.Call, in api.CheckRef) (out api.ChecksResult, err error) {
	if err := c.RefusePersonsOnly("set the project's checks"); err != nil {
		return out, err
	}
	_, err = c.Once(func() (decide.Events, error) {
		_, err := config.EditProject(c, func(p *schemas.ProjectConfig) error {
			i := slices.Index(p.CheckNames(), in.Name)
			if i < 0 {
				return call.Invalid("there is no check %s%s", document.Quote(in.Name), document.DidYouMean(in.Name, p.CheckNames())).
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
	return CheckList(c, api.None{})
}
