package legacy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// Reader turns files into events.
type Reader struct {
	// Checkout is the working tree that the records belong to.
	Checkout string
	// Redact masks secrets in all text but specs and feedback.
	Redact func(string) string
	// Now stands in for a time that is missing.
	Now schemas.Time
}

// work holds the fields that tasks and subtasks share.
type work struct {
	Status               string            `json:"status"`
	State                string            `json:"state"`
	Implementer          schemas.AgentID   `json:"implementer"`
	Spec                 string            `json:"spec"`
	Round                int               `json:"round"`
	CreatedAt            string            `json:"createdAt"`
	UpdatedAt            string            `json:"updatedAt"`
	ImplementationCommit string            `json:"implementationCommit"`
	Evidence             []evidence        `json:"evidence"`
	LastError            *failure          `json:"lastError"`
	SessionID            schemas.SessionID `json:"sessionId"`
	Dispatch             *schemas.Dispatch `json:"dispatch"`
	StopReason           string            `json:"stopReason"`
	Reason               string            `json:"reason"`
}

type evidence struct {
	Type          string `json:"type"`
	ID            string `json:"id"`
	RelatedCommit string `json:"relatedCommit"`
	Details       string `json:"details"`
	CreatedAt     string `json:"createdAt"`
}

type failure struct {
	Code     string `json:"code"`
	Message  string `json:"message"`
	Details  string `json:"details"`
	Stage    string `json:"stage"`
	ExitCode *int   `json:"exitCode"`
}

type review struct {
	Decision             schemas.Decision `json:"decision"`
	Feedback             string           `json:"feedback"`
	ImplementationCommit string           `json:"implementationCommit"`
	AggregateCommit      string           `json:"aggregateCommit"`
	Evidence             schemas.Raw      `json:"evidence"`
	Round                int              `json:"round"`
	DecidedAt            string           `json:"decidedAt"`
}

func (r review) known() bool { return slices.Contains(r.Decision.Values(), r.Decision) }

func (r Reader) time(text string) schemas.Time {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return schemas.TimeOf(at)
	}
	return r.Now
}

// commit drops whatever is no object name, since it is handed to Git.
func commit(text string) schemas.Commit {
	text = strings.ToLower(text)
	if len(text) < 7 || len(text) > 64 || strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return schemas.Commit(text)
}

// Interrupts reports whether a status is one of work under way, which no agent here can be holding.
func Interrupts(status string) bool {
	return slices.Contains([]string{string(schemas.TaskStatusImplementing), string(schemas.TaskStatusWaiting), string(schemas.SubtaskRunning)}, status)
}

func (r Reader) work(id schemas.WorkID, w work) (schemas.ImportedWork, error) {
	if !w.Implementer.Valid() {
		return schemas.ImportedWork{}, fmt.Errorf("the implementer of %s, %s, is no agent's name", id, document.Quote(string(w.Implementer)))
	}
	out := schemas.ImportedWork{Status: cmp.Or(w.Status, w.State), Record: schemas.ImportedRecord{Work: schemas.Work{
		Implementer: w.Implementer, Spec: w.Spec, Round: max(w.Round, 1), CreatedAt: r.time(w.CreatedAt), UpdatedAt: r.time(w.UpdatedAt),
		ImplementationCommit: commit(w.ImplementationCommit), Dispatch: r.dispatch(w.Dispatch),
	}}}
	record := &out.Record.Work
	if w.SessionID.Valid() {
		record.SessionID = w.SessionID
	}
	for i, e := range w.Evidence {
		record.Evidence = append(record.Evidence, schemas.Evidence{
			Type: cmp.Or(e.Type, schemas.MessageDone), ID: e.ID, RelatedCommit: commit(e.RelatedCommit), Details: r.Redact(e.Details),
			CreatedAt: r.time(e.CreatedAt), Round: min(i+1, record.Round), SubtaskID: id.SubtaskID, Imported: true,
		})
	}
	failed := string(schemas.TaskStatusError)
	if id.SubtaskID != "" {
		failed = string(schemas.SubtaskFailed)
	}
	switch out.Status {
	case string(schemas.TaskStatusReviewing), string(schemas.TaskStatusApproved), string(schemas.SubtaskSucceeded):
		record.FinishedAt = record.UpdatedAt
		if record.Evidence == nil {
			record.Evidence = []schemas.Evidence{{
				Type: schemas.MessageDone, RelatedCommit: record.ImplementationCommit, CreatedAt: record.UpdatedAt, Round: record.Round, SubtaskID: id.SubtaskID, Imported: true,
			}}
		}
	case string(schemas.TaskStatusStopped):
		record.StopReason = new(schemas.Optional(r.Redact(cmp.Or(w.StopReason, w.Reason))))
	case failed:
		record.LastError = r.failure(*cmp.Or(w.LastError, &failure{Message: w.Reason})).About(id)
	}
	if Interrupts(out.Status) {
		out.Status = failed
		record.LastError = schemas.Errorf(schemas.CodeAgentNoReport, "%s was at work when this was imported, and its session could not be taken over", w.Implementer).
			At(schemas.StageInterrupted).About(id)
		record.LastError.Cause.Kind = schemas.CauseAtWorkWhenImported
	}
	return out, nil
}

func (r Reader) dispatch(d *schemas.Dispatch) *schemas.Dispatch {
	if d == nil || !d.SessionID.Valid() || !d.Implementer.Valid() {
		return nil
	}
	d.DispatchedAt, d.TimeLimit = r.time(string(d.DispatchedAt)), ""
	return d
}

func (r Reader) failure(f failure) *schemas.Error {
	code := schemas.Code(f.Code)
	// The code is shown in notifications, where only plain words may go.
	if code == "" || strings.Trim(f.Code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		code = schemas.CodeAgentRuntimeError
	}
	err := schemas.Errorf(code, "%s", r.Redact(cmp.Or(f.Message, "it failed, and its record does not say why")))
	err.Details, err.Stage, err.ExitCode = r.Redact(f.Details), f.Stage, f.ExitCode
	return err
}

type task struct {
	SchemaVersion int             `json:"schemaVersion"`
	ID            schemas.TaskID  `json:"id"`
	Title         string          `json:"title"`
	Planner       schemas.AgentID `json:"planner"`
	Reviewer      schemas.AgentID `json:"reviewer"`
	ReviewHistory []review        `json:"reviewHistory"`
	work
}

// Task reads a task's record.
func (r Reader) Task(file File) (id schemas.TaskID, out schemas.TaskImported, err error) {
	t, err := readJSON[task](file.Path)
	switch status := schemas.TaskStatus(t.Status); {
	case err != nil:
		return "", out, err
	case t.SchemaVersion > 1:
		return "", out, fmt.Errorf("its schemaVersion is %d, and only 1 is known", t.SchemaVersion)
	case !t.ID.Valid():
		return "", out, fmt.Errorf("its ID, %s, is no task's", document.Quote(string(t.ID)))
	case !slices.Contains(status.Values(), status):
		return "", out, fmt.Errorf("its status, %s, is no task's", document.Quote(t.Status))
	case !t.Planner.Valid() || !t.Reviewer.Valid():
		return "", out, errors.New("its planner or its reviewer is no agent's name")
	}
	out.Imported = schemas.Imported{Origin: schemas.Origin{Source: file.Source}, Status: t.Status}
	out.Task = schemas.TaskCreated{Title: r.Redact(t.Title), Planner: t.Planner, Implementer: t.Implementer, Reviewer: t.Reviewer, Checkout: r.Checkout}
	for _, decided := range t.ReviewHistory {
		evidence := schemas.Raw(r.Redact(string(decided.Evidence)))
		if evidence.Kind() != '{' || evidence.Compact() != nil {
			evidence = schemas.Raw("{}")
		}
		if decided.known() {
			out.Reviews = append(out.Reviews, schemas.TaskReview{
				Decision: decided.Decision, Feedback: decided.Feedback, ImplementationCommit: commit(decided.ImplementationCommit),
				Evidence: evidence, Round: decided.Round, DecidedAt: r.time(decided.DecidedAt),
			})
		}
	}
	out.Work, err = r.work(schemas.WorkID{TaskID: t.ID}, t.work)
	return t.ID, out, err
}
