package wording

import "coordinate-agents/schemas"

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
