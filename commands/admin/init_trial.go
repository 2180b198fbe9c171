package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// tryChecks runs the list on a commit, and leaves out each proposal that does not pass. It ends when the client does.
func tryChecks(c *call.Call, commit schemas.Commit, list []api.InitCheck) error {
	ctx, cancel := context.WithCancel(c.Client)
	defer cancel()
	defer context.AfterFunc(c.Serving, cancel)()
	return judge.InTrial(c, commit, func(trial *judge.Trial) error {
		for i := range list {
			check := &list[i]
			switch proposed := check.State == api.InitProposed; {
			case proposed && failsEveryCheck(list[0]):
				check.LeaveOut(api.InitSetupFails)
			case proposed && repeats(*check, list[:i]):
				check.LeaveOut(api.InitRepeats)
			case check.State == api.InitLeftOut, failsEveryCheck(list[0]):
			default:
				if err := tryCheck(ctx, c, trial, commit, check); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func tryCheck(ctx context.Context, c *call.Call, trial *judge.Trial, commit schemas.Commit, check *api.InitCheck) error {
	if c.Progress != nil {
		line := schemas.ShellLine(c.RedactArgs(check.Command)...)
		c.Progress(api.Progress{Note: fmt.Sprintf("Trying %s on commit %s: %s", wording.Check(check.Name), commit.Short(), line)})
	}
	result, cause, err := trial.Run(ctx, check.Check)
	if !c.Attended() || ctx.Err() != nil {
		return context.Canceled
	}
	if err != nil {
		return err
	}
	check.Result, check.Cause = &result, cause
	if check.State == api.InitProposed && !result.Passed {
		check.LeaveOut(api.InitFails)
	}
	return nil
}

// failsEveryCheck reports whether a command is the project's own set-up, and has failed.
func failsEveryCheck(first api.InitCheck) bool {
	return first.Name == schemas.SetupName && first.State == api.InitKept && first.Failed()
}

// repeats reports whether a proposal is a target of make that most likely runs a check which has passed.
func repeats(proposal api.InitCheck, before []api.InitCheck) bool {
	plain, ofMake := strings.CutPrefix(proposal.Name, "make-")
	return ofMake && slices.ContainsFunc(before, func(check api.InitCheck) bool { return check.Name == plain && check.State == api.InitProposed })
}
