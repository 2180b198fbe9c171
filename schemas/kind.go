package schemas

import (
	"slices"
	"strings"
)

// Kind is what a piece of work is for. Events store it in place of a subtask's ID, as a name that no subtask can have.
type Kind SubtaskID

// The kinds. An agent does the first four. The others are the program's own, and have only a worktree or checks.
const (
	KindImplement Kind = ""
	KindPlan           = Kind(PlannerID)
	KindResolve        = Kind(ResolverID)
	KindReview         = Kind(ReviewerID)
	KindIntegrate      = Kind(IntegrationID)
	KindBase           = Kind(BaseID)
	KindLand           = Kind(ReleaseID)
)

// Kind is KindImplement for the ID of a subtask, and for none.
func (id SubtaskID) Kind() Kind {
	if strings.HasPrefix(string(id), "__") {
		return Kind(id)
	}
	return KindImplement
}

// Kind is what the work is for.
func (w WorkID) Kind() Kind { return w.SubtaskID.Kind() }

// Of names a job's work of this kind.
func (k Kind) Of(job TaskID) WorkID { return WorkID{TaskID: job, SubtaskID: SubtaskID(k)} }

// IsDuty reports whether id is one of DutyIDs.
func (id SubtaskID) IsDuty() bool { return slices.Contains(DutyIDs(), id) }

// IsDuty reports whether the work is planning, resolving or reviewing.
func (w WorkID) IsDuty() bool { return w.SubtaskID.IsDuty() }

// Label is a subtask's ID, or for the graph's other work a name that no subtask can have, such as "(planner)".
func (id SubtaskID) Label() string {
	if id.Kind() == KindImplement {
		return string(id)
	}
	return "(" + strings.Trim(string(id), "_") + ")"
}

// Role is that of the agent that has the work. Resolving a conflict is implementing.
func (w WorkID) Role() Role {
	switch w.Kind() {
	case KindPlan:
		return Planner
	case KindReview:
		return Reviewer
	default:
		return Implementer
	}
}
