package commands

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// obstacle is a cause of failure that lies outside the work, so that no agent can mend it.
type obstacle struct {
	// what follows the command's name in a sentence.
	what  string
	cause schemas.Cause
}

// fault is the error that ends the checks of a commit without costing a round.
func (o *obstacle) fault(name string) error {
	return schemas.Errorf(schemas.CodeCheckFailed, "%s %s", wording.Check(name), o.what).Because(o.cause)
}

// obstacleOf explains a command's failure by its start, its dependencies or its confinement. It returns nil if the work is to blame.
func (x *confined) obstacleOf(outcome checks.Outcome, checkout string) *obstacle {
	if outcome.Passed() || outcome.Cancelled {
		return nil
	}
	if outcome.StartError != nil {
		return x.notStarted(outcome, checkout)
	}
	if found := x.lacksDependency(outcome.Output, checkout); found != nil {
		return found
	}
	return x.denied(outcome.Output)
}

// notStarted passes over a program or a folder that the commit should have had.
func (x *confined) notStarted(outcome checks.Outcome, checkout string) *obstacle {
	program := x.argv()[0]
	if found := x.lacksDependency("sh: "+program+": not found", checkout); found != nil {
		return found
	}
	inCommit := !filepath.IsAbs(program) && strings.ContainsRune(program, '/')
	if inCommit || disk.Missing(x.site.Dir) {
		return nil
	}
	return &obstacle{"could not be started: " + x.redactError(outcome.StartError).Message, schemas.Cause{Kind: schemas.CauseProgramMissing}}
}

// lacksDependency knows a failure that a set-up command would mend. Where there is one, the work has to declare what it uses.
func (x *confined) lacksDependency(output, checkout string) *obstacle {
	config := x.rt.settings()
	if len(config.Worktrees.Setup) > 0 {
		return nil
	}
	name := x.site.MissingDependency(output, checkout)
	if name == "" {
		return nil
	}
	cause := schemas.Cause{Kind: schemas.CauseNoSetup}
	if setup := suggestSetup(x.site.Worktree, checkout, config); setup != nil {
		cause = schemas.Cause{Kind: schemas.CauseKnownSetupUnused, Values: setup}
	}
	return &obstacle{fmt.Sprintf("lacks the project's dependencies (%s), since it uses nothing of your checkout", name), cause}
}

func (x *confined) denial(output string) (confine.Denial, bool) {
	if x.sandbox.Level() == schemas.Unconfined {
		return confine.Denial{}, false
	}
	return x.policy.Denied(output, x.Call.env)
}

// denied passes over a reach for the checkout or the journal, which is the work's own fault.
func (x *confined) denied(output string) *obstacle {
	denial, found := x.denial(output)
	isOurs := func(place string) bool { return platform.Inside(place, denial.Path) }
	switch {
	case !found, slices.ContainsFunc(x.ours(), isOurs):
		return nil
	case denial.Path == confine.Everything:
		return &obstacle{"needs a login or a privilege that its confinement withholds", x.denialCause(schemas.CausePrivilegeDenied, denial)}
	case denial.Missing:
		return &obstacle{"was denied " + denial.Path, x.denialCause(schemas.CauseMissingPathDenied, denial)}
	default:
		return &obstacle{"was denied " + denial.Path, x.denialCause(schemas.CausePathDenied, denial)}
	}
}

// denialCause names what has to be allowed, and where: in the check, or else in worktrees.allow.
func (x *confined) denialCause(kind schemas.CauseKind, denial confine.Denial) schemas.Cause {
	config := x.rt.settings()
	if slices.Contains(config.CheckNames(), x.check.Name) {
		return schemas.Cause{Kind: kind, Path: denial.Allow, Check: x.check.Name}
	}
	return schemas.Cause{Kind: kind, Path: denial.Allow, Values: append(slices.Clone(config.Worktrees.Allow), denial.Allow)}
}

// suggestSetup gives the set-up command that fits the working tree at top, or nil if the project has one.
func suggestSetup(top, checkout string, config schemas.ProjectConfig) []string {
	if len(config.Worktrees.Setup) > 0 {
		return nil
	}
	folders := checks.InstalledFolders(checkout)
	for _, check := range config.Checks {
		folders = append(folders, check.Dir)
	}
	return checks.SuggestSetup(top, folders...)
}
