package call

import (
	"errors"
	"fmt"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// WithResult marks an error that comes with the operation's result.
func WithResult(err error) error { return withResult{err} }

// HasResult reports whether an operation that has returned err has a result too.
func HasResult(err error) bool {
	_, marked := errors.AsType[withResult](err)
	return err == nil || marked
}

type withResult struct{ error }

func (w withResult) Unwrap() error { return w.error }

// Invalid refuses an argument.
func Invalid(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeInvalidArgument, format, args...).WithHint("correct the argument; --help describes each")
}

// CheckTimeLimit refuses a limit that is no time.
func CheckTimeLimit(limit schemas.TimeLimit) error {
	if fault := limit.Fault(); fault != "" {
		return Invalid("%s", fault)
	}
	return nil
}

// CheckAgentID refuses a name that no agent can have.
func CheckAgentID(id schemas.AgentID) error {
	if id.Valid() {
		return nil
	}
	return schemas.Errorf(schemas.CodeInvalidAgentConfig, "%s is no valid agent name", document.Quote(string(id))).
		WithHint("use up to 64 lower-case letters, digits, - and _, starting with a letter, and no Windows device name")
}

// LastBytes keeps the end of text, where a summary or a log has its conclusion.
func LastBytes(text string, bytesMax int) string {
	if len(text) <= bytesMax {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-bytesMax:], "")
}

// StoppedShort is the error of a graph that has come to rest before its review or approval.
func StoppedShort(id schemas.TaskID, stop schemas.Stop) error {
	goal := "review"
	if stop.Code == schemas.StopMaxRounds || stop.Code == schemas.StopReviewFailed || stop.Code == schemas.StopMaxTime {
		goal = "approval"
	}
	return schemas.Errorf(schemas.Code(stop.Code), "%s stopped short of %s: %s", id, goal, stop.Reason).WithNext("%s", stop.Next).About(schemas.WorkID{TaskID: id})
}

// LostRace reports a refusal that means only that somebody else acted first.
func LostRace(failure *schemas.Error) bool {
	return failure.Code == schemas.CodeTaskAlreadyRunning || failure.Code == schemas.CodeTaskStateConflict || failure.Code == schemas.CodeWriteIntent
}

// CheckTaskID refuses an ID that no job can have.
func CheckTaskID(id schemas.TaskID) error {
	if id.Valid() {
		return nil
	}
	return Invalid("%s is no valid task ID", document.Quote(string(id))).WithHint("use task- and then 2 to 128 letters, digits, - or _, as in task-add-search")
}

// CheckSpec accepts a spec that is absent, or that says something within the limit.
func CheckSpec(spec string) error {
	if spec != "" && strings.TrimSpace(spec) == "" {
		return Invalid("the spec is blank").WithHint("say what the implementer is to do")
	}
	return schemas.CheckText("the spec", spec, schemas.TextBytesMax)
}

// BadEvidence refuses an agent's answer.
func BadEvidence(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeEvidenceInvalid, format, args...)
}

// Dirty refuses a step because of uncommitted files.
func Dirty(paths []string, format string, args ...any) *schemas.Error {
	err := schemas.Errorf(schemas.CodeDirtyWorktree, format, args...)
	err.Paths = FirstPaths(paths)
	return err
}

// BadFiles is BadEvidence for a message that lists paths.
func BadFiles(paths []string, format string) *schemas.Error {
	err := BadEvidence(format, wording.List(paths))
	err.Paths = FirstPaths(paths)
	return err
}

// FirstPaths cuts a list to the length that an error or an event may hold.
func FirstPaths(paths []string) []string { return paths[:min(len(paths), 100)] }

// BranchWords names a branch, or its absence, in a sentence.
func BranchWords(branch string) string {
	return wording.Either(branch == "", "a detached HEAD", "the branch "+branch)
}

// StillWorking names any agent that waits for a person, since waiting longer would not help it.
func StillWorking(s *projections.State, id schemas.TaskID, after, next string) *schemas.Error {
	for _, item := range view.SessionAttention(s) {
		if item.TaskID == id {
			next = fmt.Sprintf("%s, and waits for the user to run \"%s\"; then %s", item.Message, item.Next, next)
			break
		}
	}
	return schemas.Errorf(schemas.CodeWaitTimeout, "%s is still being worked on after %s; the work goes on", id, after).
		WithHint("%s", next).About(schemas.WorkID{TaskID: id})
}
