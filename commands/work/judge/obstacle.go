package judge

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// Obstacle is a cause of failure that lies outside the work, so that no agent can mend it.
type Obstacle struct {
	// what follows the command's name in a sentence.
	what  string
	Cause schemas.Cause
}

// fault is the error that ends the checks of a commit without costing a round.
func (o *Obstacle) fault(name string) error {
	return schemas.Errorf(schemas.CodeCheckFailed, "%s %s", wording.Check(name), o.what).Because(o.Cause)
}

func (o *Obstacle) isServer() bool {
	return o.Cause.Kind == schemas.CausePortTaken || o.Cause.Kind == schemas.CausePortTakenByCopy
}

// obstacleOf explains a command's failure by its start, its dependencies or its confinement. It returns nil if the work is to blame.
func (x *Confined) obstacleOf(outcome checks.Outcome, checkout string) *Obstacle {
	if outcome.Passed() || outcome.Cancelled {
		return nil
	}
	if outcome.StartError != nil {
		return x.notStarted(outcome, checkout)
	}
	if found := x.lacksDependency(outcome.Output, checkout); found != nil {
		return found
	}
	return cmp.Or(x.denied(outcome.Output), x.lacksProgram(outcome))
}

// gaveUpOnProgram is how make and Yarn pass on the exit code of a shell that could not start a program.
var gaveUpOnProgram = regexp.MustCompile(`(Error|exit code) 127\b`)

// lacksProgram knows a script that ended for want of a program. One that names a path should have been in the commit.
func (x *Confined) lacksProgram(outcome checks.Outcome) *Obstacle {
	if (outcome.ExitCode == nil || *outcome.ExitCode != exitNotFound) && !gaveUpOnProgram.MatchString(outcome.Output) {
		return nil
	}
	program := x.site.MissingProgram(outcome.Output, x.env)
	if program == "" || strings.ContainsRune(program, '/') && !filepath.IsAbs(program) {
		return nil
	}
	return &Obstacle{"needs " + program + ", which was not found", schemas.Cause{Kind: schemas.CauseProgramMissing}}
}

// notStarted passes over a program or a folder that the commit should have had.
func (x *Confined) notStarted(outcome checks.Outcome, checkout string) *Obstacle {
	program := x.argv()[0]
	if found := x.lacksDependency("sh: "+program+": not found", checkout); found != nil {
		return found
	}
	inCommit := !filepath.IsAbs(program) && strings.ContainsRune(program, '/')
	if inCommit || disk.Missing(x.site.Dir) {
		return nil
	}
	return &Obstacle{"could not be started: " + x.RedactError(outcome.StartError).Message, schemas.Cause{Kind: schemas.CauseProgramMissing}}
}

// lacksDependency knows a failure that a set-up command would mend. Where there is one, the work has to declare what it uses.
func (x *Confined) lacksDependency(output, checkout string) *Obstacle {
	config := x.Settings()
	if len(config.Worktrees.Setup) > 0 {
		return nil
	}
	name := x.site.MissingDependency(output, checkout)
	if name == "" {
		return nil
	}
	cause := schemas.Cause{Kind: schemas.CauseNoSetup}
	if setup := SuggestSetup(x.site.Worktree, checkout, config); setup != nil {
		cause = schemas.Cause{Kind: schemas.CauseKnownSetupUnused, Values: setup}
	}
	return &Obstacle{fmt.Sprintf("lacks the project's dependencies (%s), since it uses nothing of your checkout", name), cause}
}

func (x *Confined) denial(output string) (confine.Denial, bool) {
	if x.sandbox.Level() == schemas.Unconfined {
		return confine.Denial{}, false
	}
	return x.policy.Denied(output, x.Env)
}

// denied passes over a reach for the checkout or the journal, which is the work's own fault.
func (x *Confined) denied(output string) *Obstacle {
	denial, found := x.denial(output)
	isOurs := func(place string) bool { return platform.Inside(place, denial.Path) }
	switch {
	case !found, slices.ContainsFunc(x.ours(), isOurs):
		return nil
	case denial.Path == confine.Everything:
		return &Obstacle{"needs a login or a privilege that its confinement withholds", x.denialCause(schemas.CausePrivilegeDenied, denial)}
	case denial.Missing:
		return &Obstacle{"was denied " + denial.Path, x.denialCause(schemas.CauseMissingPathDenied, denial)}
	default:
		return &Obstacle{"was denied " + denial.Path, x.denialCause(schemas.CausePathDenied, denial)}
	}
}

// denialCause names what has to be allowed, and where: in the check, or else in worktrees.allow.
func (x *Confined) denialCause(kind schemas.CauseKind, denial confine.Denial) schemas.Cause {
	config := x.Settings()
	if slices.Contains(config.CheckNames(), x.check.Name) {
		return schemas.Cause{Kind: kind, Path: denial.Allow, Check: x.check.Name}
	}
	return schemas.Cause{Kind: kind, Path: denial.Allow, Values: append(slices.Clone(config.Worktrees.Allow), denial.Allow)}
}

// SuggestSetup gives the set-up command that fits the working tree at top, or nil if the project has one.
func SuggestSetup(top, checkout string, config schemas.ProjectConfig) []string {
	if len(config.Worktrees.Setup) > 0 {
		return nil
	}
	folders := checks.InstalledFolders(checkout)
	for _, check := range config.Checks {
		folders = append(folders, check.Dir)
	}
	return checks.SuggestSetup(top, folders...)
}
