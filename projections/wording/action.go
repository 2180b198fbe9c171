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
	words := []string{"coordinate-agents", string(a.Kind), cmp.Or(string(a.SessionID), work.String())}
	add := func(wanted bool, flag ...string) {
		if wanted {
			words = append(words, flag...)
		}
	}
	add(a.Kind == schemas.ActionTaskReview || a.Kind == schemas.ActionGraphReview, "--decision", string(schemas.ReviewApproved))
	add(a.Kind == schemas.ActionGraphResolve, "--agent", cmp.Or(string(a.Agent), "AGENT"))
	add(a.Commit != "", "--commit", a.Commit.Short())
	add(a.PlanID != "", "--plan", a.PlanID)
	add(a.MaxRounds != 0, "--max-rounds", fmt.Sprint(a.MaxRounds))
	add(a.MaxWaves != 0, "--max-waves", fmt.Sprint(a.MaxWaves))
	for check := range strings.SplitSeq(a.Excuse, ",") {
		add(check != "", "--excuse", check)
	}
	add(a.NeedsSpec, "--spec", "TEXT")
	add(a.Continue, "--continue")
	add(a.Into != "", schemas.ShellLine("--into", a.Into))
	add(a.Squash, "--squash")
	add(a.WithBase, "--with-base")
	return schemas.Optional(strings.Join(words, " "))
}

// List joins IDs for people, cutting a long list short.
func List[ID ~string](ids []ID) string {
	const shownMax = 8
	shown := make([]string, 0, shownMax+1)
	for _, id := range ids[:min(len(ids), shownMax)] {
		shown = append(shown, string(id))
	}
	if len(ids) > shownMax {
		shown = append(shown, fmt.Sprintf("and %d more", len(ids)-shownMax))
	}
	return strings.Join(shown, ", ")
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
