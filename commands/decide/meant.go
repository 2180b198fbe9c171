package decide

import (
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// CheckQuestion refuses an answer that is not for the session's open question. One
// that is for none in particular passes if none is open, or there has been no other.
func CheckQuestion(session *projections.Session, meant string) error {
	switch open := session.Record.QuestionID; {
	case open != "" && session.Answered == open:
	case meant == open, meant == "" && session.Questions == 1:
		return nil
	}
	return OtherQuestion(session, meant)
}

// OtherQuestion is the refusal of an answer that was meant for a question which is not the open one.
func OtherQuestion(session *projections.Session, meant string) error {
	id, open := session.Record.ID, session.Record.QuestionID
	err := schemas.Errorf(schemas.CodeStaleQuestion, "nothing was typed: question %s is no longer open in %s", meant, id)
	if meant == "" {
		err = schemas.Errorf(schemas.CodeStaleQuestion, "nothing was typed: %s has asked a new question, and the answer names none", id)
	}
	err.SessionID = id
	if open == "" || open == meant || open == session.Answered {
		return err.WithHint("see where the agent is now: coordinate-agents session inspect %s", id)
	}
	err.Details = session.Record.Question
	return err.WithHint("read the open question with \"coordinate-agents session status %s\"; to answer it: coordinate-agents session write %[1]s TEXT --question %s", id, open)
}

// CheckPlan refuses a decision that is not on a goal's latest plan. One that is on
// none in particular passes if no plan waits, or there has been no other.
func CheckPlan(g *projections.Graph, meant string) error {
	var err *schemas.Error
	switch {
	case meant != "" && !g.Goal:
		return noPlan(g)
	case meant == g.PlanID, meant == "" && (g.WaitingPlan() == "" || !g.Replanned):
		return nil
	case meant == "":
		err = schemas.Errorf(schemas.CodeStalePlan, "nothing was done: %s has had more than one plan, and none is named", g.ID())
	default:
		err = schemas.Errorf(schemas.CodeStalePlan, "nothing was done: %s is not the latest plan of %s", wording.Opening(meant), g.ID())
	}
	return err.WithHint("read the latest with \"coordinate-agents graph inspect %s\", and give its planId as --plan", g.ID()).About(g.WorkID(""))
}

// CheckPlanToAmend is CheckPlan for an edit, which cannot be of a plan that has been accepted or sent back.
func CheckPlanToAmend(g *projections.Graph, meant string) error {
	if err := CheckPlan(g, meant); err != nil || meant == "" || g.WaitingPlan() != "" {
		return err
	}
	return schemas.Errorf(schemas.CodeStalePlan, "nothing was done: plan %s of %s has been decided on", meant, g.ID()).
		WithHint("see where it stands: coordinate-agents graph status %s", g.ID()).About(g.WorkID(""))
}
