package decide

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/pattern"
)

// Assignment returns the work that a session may report on. A stated round
// must be the current one.
func Assignment(s *projections.State, id schemas.SessionID, round int) (*projections.Work, error) {
	if id == "" {
		return nil, schemas.Errorf(schemas.CodeSessionNotAttached, "this command is for an agent inside a session, and COORDINATE_AGENTS_SESSION is not set").
			WithHint("to give an agent work, use \"coordinate-agents task dispatch\" or \"coordinate-agents run\"")
	}
	session, err := FindSession(s, id)
	if err != nil {
		return nil, err
	}
	w := s.AssignmentOf(id)
	if w == nil {
		err := schemas.Errorf(schemas.CodeTaskStateConflict, "this session has no open assignment").
			WithHint("do no more work; if there is more, you will be told").About(session.WorkID())
		if last := s.Work(session.WorkID()); last != nil {
			err.Message += fmt.Sprintf(": %s is %s", last.ID, StateOf(s, last))
		}
		return nil, err
	}
	if err := checkRound(w, round); err != nil {
		return nil, err
	}
	return w, nil
}

// CheckRole refuses an answer that belongs to another role than the session's.
func CheckRole(s *projections.State, id schemas.SessionID, role schemas.Role) error {
	session := s.Session(id)
	if session == nil || session.Record.Role == role || session.Record.Role == "" {
		return nil
	}
	return schemas.Errorf(schemas.CodeRoleForbidden, "%s is for the %s, and this session is the %s's", role.Answer(), role, session.Record.Role).
		WithHint("answer with %s; \"coordinate-agents brief\" says how", session.Record.Role.Answer())
}

func checkRound(w *projections.Work, round int) error {
	if round == 0 || round == w.Record.Round {
		return nil
	}
	return schemas.Errorf(schemas.CodeEvidenceInvalid, "the report is for round %d, but %s is in round %d", round, w.ID, w.Record.Round).
		WithHint("read the current assignment with \"coordinate-agents brief\", or from your inbox, and report on that").About(w.ID)
}

// StillOpen returns work that is still on the assignment which began at sequence.
func StillOpen(s *projections.State, id schemas.WorkID, sequence uint64) (*projections.Work, error) {
	if w := s.Work(id); w.Holds(sequence) {
		return w, nil
	}
	return nil, schemas.Errorf(schemas.CodeTaskStateConflict, "the assignment on %s has ended meanwhile", id).
		WithHint("do no more work; if there is more, you will be told").About(id)
}

// StateOf is a task's status or a subtask's state.
func StateOf(s *projections.State, w *projections.Work) string {
	if t := s.Task(w.ID.TaskID); t != nil {
		return string(s.Status(t))
	}
	if w.Phase == projections.Succeeded {
		return string(schemas.SubtaskSucceeded)
	}
	if w.ID.IsDuty() {
		return strings.ToUpper(string(w.Phase))
	}
	return string(s.Graph(w.ID.TaskID).Schedule().States[w.ID.SubtaskID])
}

// Confirmed is a report whose commit Git has confirmed.
type Confirmed struct {
	Commit  schemas.Commit
	Summary string
	schemas.Verified
	// Written are all the paths that the work changed, committed or not. They
	// are needed only where the graph has an intent map.
	Written []string
	// Checks are all of the project's.
	Checks []schemas.Check
}

// Complete accepts a confirmed report, to be checked if any check applies, or under the strict policy fails work
// that has written outside its intent. It changes nothing if the assignment has
// ended meanwhile.
func Complete(s *projections.State, id schemas.WorkID, assignment uint64, report Confirmed) Events {
	w := s.Work(id)
	if !w.Holds(assignment) || !w.Attempt.Prepared {
		return nil
	}
	done := schemas.ImplementationDone{Round: w.Record.Round, Commit: report.Commit, StartCommit: w.StartCommit, Summary: report.Summary, Verified: report.Verified}
	if id.Kind() == schemas.KindResolve {
		// The resolution is checked with the whole that it becomes part of.
		return append(Events{OnWork(w, done)}, takeResolution(s.Graph(id.TaskID), report.Commit)...)
	}
	var audit *schemas.ScopeAudit
	if g := s.Graph(id.TaskID); g != nil && g.IntentMap != nil {
		audit = auditScope(g.IntentMap.ScopePolicy, *g.Intent(id.SubtaskID), report.Written)
	}
	if audit != nil && audit.Drift && audit.ScopePolicy == schemas.ScopeStrict {
		failure := schemas.Errorf(schemas.CodeIntentScopeDrift, "%s", driftMessage(audit)).
			Because(schemas.Cause{Kind: schemas.CauseScopeDrift, TaskID: id.TaskID, SubtaskID: id.SubtaskID})
		failure.Paths = audit.OutsideIntentPaths
		events := Fail(s, id, assignment, failure, schemas.WorkLeft{Commit: report.Commit})
		events[0].Data = schemas.WorkFailed{Error: events[0].Data.(schemas.WorkFailed).Error, ScopeAudit: audit}
		return events
	}
	done.ScopeAudit, done.Checks = audit, checkNames(s, id, report.Checks)
	return Events{OnWork(w, done)}
}

func auditScope(policy schemas.ScopePolicy, intent, written []string) *schemas.ScopeAudit {
	audit := &schemas.ScopeAudit{ScopePolicy: policy, ActualPaths: slices.Compact(slices.Sorted(slices.Values(written)))}
	audit.OutsideIntentPaths = pattern.Uncovered(intent, audit.ActualPaths)
	audit.Drift = audit.OutsideIntentPaths != nil
	if audit.Drift && policy == schemas.ScopeWarn {
		audit.Warning = driftMessage(audit)
	}
	if len(audit.ActualPaths) > schemas.PathsMax {
		audit.Truncated, audit.ActualPaths = true, audit.ActualPaths[:schemas.PathsMax]
		audit.OutsideIntentPaths = audit.OutsideIntentPaths[:min(len(audit.OutsideIntentPaths), schemas.PathsMax)]
	}
	return audit
}

func driftMessage(audit *schemas.ScopeAudit) string {
	return "wrote outside its write intent: " + wording.List(audit.OutsideIntentPaths)
}
