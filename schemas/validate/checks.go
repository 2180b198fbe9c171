package validate

import (
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/pattern"
)

// checks looks at the commands that the runtime runs by itself.
func (c checker) checks(config schemas.ProjectConfig) {
	const checksPath document.Path = "checks"
	c.commandLine("worktrees.setup", "the set-up command", config.Worktrees.Setup)
	c.timeLimit("worktrees.setupTimeLimit", config.Worktrees.SetupTimeLimit)
	c.allowed("worktrees.allow", config.Worktrees.Allow)
	for i, written := range config.Tests.Paths {
		if _, err := pattern.Normalize(written); err != nil {
			c.Addf(document.Path("tests.paths").Index(i), "%s: %v", quote(written), err)
		}
	}
	if n := config.Tasks.CheckConcurrency; n < 0 || n > schemas.ConcurrencyMax {
		c.Addf("tasks.checkConcurrency", "the number of commits checked at once must be from 1 to %d, or 0 for the default, not %d", schemas.ConcurrencyMax, n)
	}
	if len(config.Checks) > schemas.ChecksMax {
		c.Addf(checksPath, "%d checks are over the limit of %d; have one script run several", len(config.Checks), schemas.ChecksMax)
		return
	}
	names := config.CheckNames()
	for i, check := range config.Checks {
		at := checksPath.Index(i)
		if fault := nameFault(check.Name); fault != "" {
			c.Addf(at.Field("name"), "the check's name %s %s", quote(check.Name), fault)
		} else if first := slices.Index(names, check.Name); first < i {
			c.Addf(at.Field("name"), "duplicate check %s: %s has that name too", quote(check.Name), checksPath.Index(first))
		}
		if len(check.Command) == 0 {
			c.Addf(at.Field("command"), `the check %s has no command; give its words, as in ["go", "test", "./..."]`, quote(check.Name))
		}
		c.commandLine(at.Field("command"), "the check", check.Command)
		c.timeLimit(at.Field("timeLimit"), check.TimeLimit)
		c.allowed(at.Field("allow"), check.Allow)
		c.fileName(at.Field("dir"), check.Dir)
		if check.Dir != "" && !filepath.IsLocal(check.Dir) {
			c.Addf(at.Field("dir"), `%s is no folder of the repository; give it from the top, as in "apps/web"`, quote(check.Dir))
		}
	}
}

func (c checker) allowed(at document.Path, entries []string) {
	for i, entry := range entries {
		c.fileName(at.Index(i), entry)
		_, isPort := schemas.AllowedPort(entry)
		if !isPort && !filepath.IsAbs(entry) && !strings.HasPrefix(entry, "/") && !strings.HasPrefix(entry, "~/") {
			c.Addf(at.Index(i), `%s is neither a port nor a whole path; write it as in "5432", "/tmp" or "~/.aws"`, quote(entry))
		}
	}
}

// CheckNames refuses a graph that names a check which the project lacks, since a
// misspelt one would silently not run. A project with no checks accepts any name.
func CheckNames(spec schemas.GraphSpec, known []string) error {
	c := checker{new(document.Report)}
	for i, subtask := range spec.Subtasks {
		named := func(field string, names []string) {
			for j, name := range names {
				if known != nil && !slices.Contains(known, name) {
					c.Addf(subtasksPath.Index(i).Field(field).Index(j), "%s names the check %s, which the project does not have (it has: %s)%s",
						subtaskName(subtask.ID), quote(name), list(known), didYouMean(c, name, known))
				}
			}
		}
		named("checks", subtask.Checks)
		named("fixes", subtask.Fixes)
	}
	const hint = "name only checks that `coordinate-agents check list` shows, or leave checks out to run all"
	return c.failure(schemas.CodeTaskGraphInvalid, "task graph", schemas.StageGraphValidation, hint)
}
