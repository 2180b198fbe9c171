package projections

import (
	"fmt"
	"slices"

	"coordinate-agents/schemas"
)

// Standing is a graph's state, the reason for it, and the command that moves it
// on. Its Code is empty while subtasks could start and nothing is amiss.
type Standing struct {
	State schemas.GraphState
	schemas.Stop
}

// Standing derives where g stands from its schedule.
func (g *Graph) Standing(s Schedule) Standing {
	id := g.ID()
	at := func(state schemas.GraphState, code schemas.StopCode, ids []schemas.SubtaskID, reason string, next schemas.Optional) Standing {
		return Standing{state, schemas.Stop{Code: code, Reason: reason, SubtaskIDs: ids, Next: next}}
	}
	resume, run := command("graph resume %s", id), command("run %s", id)
	switch {
	case g.Approved():
		return at(schemas.GraphApproved, schemas.StopApproved, nil, fmt.Sprintf("commit %s is approved, and not released", g.Review.AggregateCommit.Short()), "")
	case g.Stopped:
		reason := "the graph was stopped"
		if g.StopReason != "" {
			reason += ": " + g.StopReason
		}
		return at(schemas.GraphStopped, schemas.StopGraphStopped, s.Stopped, reason, resume)
	case g.Integrating():
		return at(schemas.GraphRunning, schemas.StopSubtasksRunning, nil, "integrating", command("graph wait %s", id))
	case len(s.Running) > 0 && g.paused():
		return at(schemas.GraphRunning, schemas.StopSubtasksRunning, s.Running, "running "+List(s.Running)+"; "+g.Run.Stop.Reason, run)
	case len(s.Running) > 0:
		return at(schemas.GraphRunning, schemas.StopSubtasksRunning, s.Running, "running "+List(s.Running), command("graph wait %s", id))
	case len(s.Ready) > 0 && g.RunActive():
		return at(schemas.GraphRunning, "", s.Ready, "starting "+List(s.Eligible), run)
	case len(s.Failed) > 0:
		return at(schemas.GraphError, schemas.StopSubtaskFailed, s.Failed, List(s.Failed)+" failed"+blocking(s), resume)
	case len(s.Stopped) > 0 && len(s.Ready) > 0:
		return at(schemas.GraphRunning, schemas.StopSubtaskStopped, s.Stopped, List(s.Stopped)+" stopped; "+List(s.Ready)+" can start", run)
	case len(s.Stopped) > 0:
		return at(schemas.GraphStopped, schemas.StopSubtaskStopped, s.Stopped, List(s.Stopped)+" stopped"+blocking(s), resume)
	case len(s.Ready) > 0 && g.paused():
		return at(schemas.GraphRunning, "", s.Ready, g.Run.Stop.Reason, run)
	case len(s.Ready) > 0 && slices.ContainsFunc(g.Subtasks, func(s *Subtask) bool { return s.Record.Dispatch != nil }):
		return at(schemas.GraphRunning, "", s.Ready, "nothing runs; "+List(s.Ready)+" can start", run)
	case len(s.Ready) > 0:
		return at(schemas.GraphCreated, "", s.Ready, "nothing has started", run)
	}
	integration := g.CurrentIntegration()
	switch {
	case integration == nil:
		return at(schemas.GraphRunning, schemas.StopCompleted, nil, "every subtask has succeeded; their work is not integrated yet", command("graph integrate %s", id))
	case integration.Conflict != nil:
		reason := fmt.Sprintf("%s conflicts in %s; resolve and \"git add\" that in %s",
			integration.Conflict.SubtaskID, List(integration.Conflict.Paths), g.OtherWorktrees[schemas.IntegrationID].Path)
		return at(schemas.GraphError, schemas.StopIntegrationConflict, []schemas.SubtaskID{integration.Conflict.SubtaskID}, reason, command("graph integrate %s --continue", id))
	case integration.State == schemas.IntegrationStateFailed:
		return at(schemas.GraphError, schemas.StopIntegrationFailed, nil, "integration failed: "+integration.LastError.Message, command("graph integrate %s", id))
	case g.Review != nil:
		return at(schemas.GraphReviewing, schemas.StopChangesRequested, g.Review.SubtaskIDs, "the review asks for changes", resume)
	default:
		reason := fmt.Sprintf("commit %s holds all the work and is ready for review", integration.AggregateCommit.Short())
		return at(schemas.GraphReviewing, schemas.StopReadyForReview, nil, reason, command("graph review %s --decision REVIEW_APPROVED", id))
	}
}

func (g *Graph) paused() bool {
	return g.Run != nil && g.Run.Stop != nil && g.Run.Stop.Code == schemas.StopPaused
}

func blocking(s Schedule) string {
	if len(s.Blocked) == 0 {
		return ""
	}
	return ", which blocks " + List(s.Blocked)
}
