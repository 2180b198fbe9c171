package schemas

import "strings"

// A duty is what an agent does for a graph as a whole. It has a worktree and a
// branch as a subtask has, under one of these IDs, which no subtask can have.
const (
	PlannerID  SubtaskID = "__planner__"
	ReviewerID SubtaskID = "__reviewer__"
	ResolverID SubtaskID = "__resolver__"
)

// DutyIDs lists the duties in the order in which they arise.
func DutyIDs() []SubtaskID { return []SubtaskID{PlannerID, ResolverID, ReviewerID} }

// IsDuty reports whether id is one of DutyIDs.
func (id SubtaskID) IsDuty() bool { return id == PlannerID || id == ReviewerID || id == ResolverID }

// Label is a subtask's ID, or for the graph's other work a name that no subtask can have, such as "(planner)".
func (id SubtaskID) Label() string {
	if id.IsDuty() || id == IntegrationID || id == ReleaseID {
		return "(" + strings.Trim(string(id), "_") + ")"
	}
	return string(id)
}

// Role is that of the agent that has the work. Resolving a conflict is implementing.
func (w WorkID) Role() Role {
	switch w.SubtaskID {
	case PlannerID:
		return Planner
	case ReviewerID:
		return Reviewer
	default:
		return Implementer
	}
}

// Answer names the command with which an agent in the role ends its assignment.
func (r Role) Answer() string {
	switch r {
	case Planner:
		return "propose"
	case Reviewer:
		return "verdict"
	default:
		return "done"
	}
}

// Kind is what a piece of work is for.
type Kind string

// The kinds. An agent does the first four. The others are the program's own, and have only a worktree or checks.
const (
	KindImplement Kind = "implement"
	KindPlan      Kind = "plan"
	KindResolve   Kind = "resolve"
	KindReview    Kind = "review"
	KindIntegrate Kind = "integrate"
	KindLand      Kind = "land"
)

// Kind tells the kind from the ID under which events store the work.
func (id SubtaskID) Kind() Kind {
	switch id {
	case PlannerID:
		return KindPlan
	case ResolverID:
		return KindResolve
	case ReviewerID:
		return KindReview
	case IntegrationID:
		return KindIntegrate
	case ReleaseID:
		return KindLand
	default:
		return KindImplement
	}
}

// Kind is what the work is for.
func (w WorkID) Kind() Kind { return w.SubtaskID.Kind() }
