package schemas

// A duty is what an agent does for a graph as a whole. It has a worktree and a
// branch as a subtask has, under one of these IDs, which no subtask can have.
const (
	PlannerID  SubtaskID = "__planner__"
	ReviewerID SubtaskID = "__reviewer__"
	ResolverID SubtaskID = "__resolver__"
)

// DutyIDs lists the duties in the order in which they arise.
func DutyIDs() []SubtaskID { return []SubtaskID{PlannerID, ResolverID, ReviewerID} }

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
