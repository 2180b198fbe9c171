package schemas

// DutyOpened makes a duty dispatchable in a new round.
type DutyOpened struct {
	Agent  AgentID `json:"agent"`
	Round  int     `json:"round"`
	Commit Commit  `json:"commit"`
	// Feedback is why the last plan was sent back.
	Feedback string `json:"feedback,omitzero"`
	// Conflict is what a resolver is given, and Target the subtask or the integration that met it.
	Conflict *Conflict `json:"conflict,omitzero"`
	Target   SubtaskID `json:"target,omitzero"`
}

// DutyDone ends the assignment of a planner or a reviewer whose answer was accepted.
type DutyDone struct {
	Round int `json:"round"`
}

// PlanProposed gives a goal its subtasks. None starts before a PlanAccepted.
type PlanProposed struct {
	Graph     GraphSpec  `json:"graph"`
	IntentMap *IntentMap `json:"intentMap,omitzero"`
}

// PlanAccepted lets a goal's subtasks start.
type PlanAccepted struct {
	// Automatic is true when the run was told to accept whatever was proposed.
	Automatic bool `json:"automatic,omitzero"`
}

// PlanRejected turns a plan down.
type PlanRejected struct {
	Feedback string `json:"feedback"`
	// Automatic is true when the run sent it back before anybody saw it, to tell the planner what fails on the base.
	Automatic bool `json:"automatic,omitzero"`
}
