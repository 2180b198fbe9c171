// Package wording puts typed reasons and next steps into words, for records
// and for refusals alike. Nothing reads those words back.
package wording

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/schemas"
)

// Command is the command line that takes a step, or "" for no step.
func Command(a schemas.UserAction) schemas.Optional {
	if a.IsZero() {
		return ""
	}
	work := schemas.WorkID{TaskID: a.TaskID, SubtaskID: a.SubtaskID}
	return schemas.Optional(Join(" ", "coordinate-agents", string(a.Kind), cmp.Or(string(a.SessionID), work.String()),
		When(a.Kind == schemas.ActionTaskReview || a.Kind == schemas.ActionGraphReview, "--decision "+string(schemas.ReviewApproved)),
		When(a.Kind == schemas.ActionGraphResolve, "--agent "+cmp.Or(string(a.Agent), "AGENT")),
		After("--commit ", a.Commit.Short()),
		After("--plan ", a.PlanID),
		When(a.MaxRounds != 0, fmt.Sprint("--max-rounds ", a.MaxRounds)),
		When(a.MaxWaves != 0, fmt.Sprint("--max-waves ", a.MaxWaves)),
		After("--excuse ", strings.ReplaceAll(a.Excuse, ",", " --excuse ")),
		When(a.NeedsSpec, "--spec TEXT"),
		When(a.Continue, "--continue"),
		When(a.Into != "", schemas.ShellLine("--into", a.Into)),
		When(a.Squash, "--squash"),
		When(a.WithBase, "--with-base"),
	))
}

// Failure returns a record's error with its hint, which it words unless there is one.
func Failure(err *schemas.Error) *schemas.Error {
	if err == nil || err.Hint != "" {
		return err
	}
	worded := *err
	if len(err.Actions) == 0 {
		return worded.Because(err.Cause)
	}
	first := err.Actions[0]
	switch remedy := err.Cause.Remedy(); {
	case remedy != "":
		_ = worded.WithHint("%s; then: %s", remedy, Command(first))
	case first.Kind == schemas.ActionTaskResume, first.Kind == schemas.ActionGraphResume, first.Kind == schemas.ActionGraphResolve:
		_ = worded.WithHint("to try again: %s", Command(first))
	default:
		_ = worded.WithNext("%s", Command(first))
	}
	if last := err.Actions[len(err.Actions)-1]; last != first && last.Kind == schemas.ActionCheck {
		_ = worded.WithHint("%s; to run only the checks again: %s", worded.Hint, Command(last))
	}
	return &worded
}
