package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// SubtaskState says why a subtask is in its state, and above all what it wants of a person.
func SubtaskState(s *projections.State, schedule projections.Schedule, subtask *projections.Subtask) string {
	g, awaited := s.Graph(subtask.ID.TaskID), s.Awaits(&subtask.Work)
	switch {
	case awaited == schemas.AttentionNeedsInput:
		return "the agent asks a question in " + string(subtask.Attempt.Session)
	case awaited == schemas.AttentionNoReport:
		return "the agent ended its turn without a report in " + string(subtask.Attempt.Session)
	case g.Unaccepted && schedule.States[subtask.ID.SubtaskID] == schemas.SubtaskReady:
		return "waits for the plan to be accepted"
	case subtask.Phase == projections.Succeeded && subtask.ScopeAudit != nil:
		return subtask.ScopeAudit.Warning
	default:
		return SubtaskReason(g, schedule, subtask)
	}
}

// SubtaskReason says why a subtask has its place in the schedule, or is empty where its state says all.
func SubtaskReason(g *projections.Graph, schedule projections.Schedule, subtask *projections.Subtask) string {
	id := subtask.ID.SubtaskID
	switch state := schedule.States[id]; {
	case subtask.Checking():
		return checking(subtask.LatestChecks())
	case state == schemas.SubtaskRunning && subtask.Worktree.SettingUp:
		return "running the set-up command"
	case state == schemas.SubtaskFailed:
		return subtask.Record.LastError.Message
	case state == schemas.SubtaskStopped:
		return cmp.Or(subtask.StopReason, "stopped on request")
	case state == schemas.SubtaskBlocked, state == schemas.SubtaskWaiting:
		return dependencies(schedule, subtask)
	case state != schemas.SubtaskReady:
		return ""
	case schedule.Conflicts[id] != nil:
		return ConflictReason(schedule.Conflicts[id])
	case slices.Contains(schedule.Eligible, id):
		return "can start now"
	default:
		return fmt.Sprintf("waits for a slot (at most %d at once)", g.MaxConcurrency)
	}
}

// dependencies names the subtasks that a blocked or waiting one is held up by.
func dependencies(schedule projections.Schedule, subtask *projections.Subtask) string {
	var blockers, awaited []string
	for _, id := range subtask.DependsOn {
		if state := schedule.States[id]; projections.Blocks(state) {
			blockers = append(blockers, fmt.Sprintf("%s (%s)", id, state))
		} else if state != schemas.SubtaskSucceeded {
			awaited = append(awaited, string(id))
		}
	}
	if len(blockers) > 0 {
		return "blocked by " + strings.Join(blockers, ", ")
	}
	return "waits for " + strings.Join(awaited, ", ")
}

// ConflictReason words a conflict for people.
func ConflictReason(c *api.IntentConflict) string {
	return fmt.Sprintf("%s (%s) may write where %s (%s) does", c.SubtaskID, c.Pattern, c.OtherSubtaskID, c.OtherPattern)
}

// doing words a duty for people.
func doing(d *projections.Duty) string {
	agent := string(d.Record.Implementer)
	switch d.ID.SubtaskID {
	case schemas.PlannerID:
		return agent + " is planning"
	case schemas.ReviewerID:
		return agent + " is reviewing " + d.Commit.Short()
	default:
		return agent + " is resolving the conflict in " + List(d.Conflict.Paths)
	}
}

// Halt says why a duty failed or was stopped, or is empty.
func Halt(d *projections.Duty) string {
	switch d.Phase {
	case projections.Failed:
		return d.Record.LastError.Message
	case projections.Stopped:
		return string(d.Record.Implementer) + " was stopped"
	default:
		return ""
	}
}

// checking says what the checks of a commit are doing.
func checking(run *schemas.CheckRun) string {
	if run.State == schemas.ChecksRunning && len(run.Results) < len(run.Names) {
		return fmt.Sprintf("running the check %s on %s", run.Names[len(run.Results)], run.Commit.Short())
	}
	return "checking " + run.Commit.Short()
}

// Check names a check, or the set-up command, within a sentence.
func Check(name string) string {
	switch name {
	case schemas.SetupName:
		return "the set-up command"
	case schemas.BaseTestsName:
		return "the base's tests"
	default:
		return "the check " + name
	}
}

// FailureSummary says in a line which checks failed, and how.
func FailureSummary(run *schemas.CheckRun) string {
	parts := lists.Map(run.Failures(), func(r schemas.CheckResult) string { return Check(r.Name) + " " + r.Ending() })
	return fmt.Sprintf("%s on commit %s", List(parts), run.Commit.Short())
}
