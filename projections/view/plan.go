package view

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// AgentCheck is an implementer as the configuration resolves it, and why it
// cannot be started, if it cannot.
type AgentCheck struct {
	Agent api.PlannedAgent
	Fault *schemas.Error
}

// IntentCoverage says what each subtask has declared that it will write.
func IntentCoverage(g *projections.Graph) api.IntentCoverage {
	coverage := api.IntentCoverage{SchemaVersion: api.RecordVersion}
	if g.IntentMap != nil {
		coverage.Available, coverage.ScopePolicy = true, schemas.Optional(g.IntentMap.ScopePolicy)
	}
	for _, subtask := range g.Subtasks {
		entry := api.SubtaskCoverage{SubtaskID: subtask.ID.SubtaskID, Coverage: api.CoverageDeclared, WriteIntent: g.Intent(subtask.ID.SubtaskID)}
		if entry.WriteIntent == nil {
			entry.Coverage = api.CoverageUnavailable
		} else if len(*entry.WriteIntent) == 0 {
			entry.Coverage = api.CoverageEmpty
		}
		coverage.Subtasks = append(coverage.Subtasks, entry)
	}
	return coverage
}

// Plan explains the next wave, given each implementer's configuration.
func Plan(s *projections.State, g *projections.Graph, agents map[schemas.AgentID]AgentCheck) api.Plan {
	schedule := g.Schedule()
	plan := api.Plan{
		SchemaVersion: api.RecordVersion, Deterministic: true, Capacity: capacity(g, schedule), IntentCoverage: IntentCoverage(g),
		Wave: plannedWave(g, schedule),
	}
	plan.Conflicts = plan.Wave.Conflicts
	for _, subtask := range g.Subtasks {
		id := subtask.ID.SubtaskID
		decision := api.PlanDecision{
			SubtaskID: id, Implementer: subtask.Record.Implementer, State: schedule.States[id], Decision: string(schedule.States[id]),
			Reason: cmp.Or(wording.SubtaskReason(g, schedule, subtask), "is "+string(subtask.Phase)),
			Agent:  agents[subtask.Record.Implementer].Agent, Conflict: schedule.Conflicts[id],
		}
		for _, dependency := range subtask.DependsOn {
			decision.Dependencies = append(decision.Dependencies, api.Dependency{ID: dependency, State: schedule.States[dependency]})
		}
		switch {
		case decision.Conflict != nil:
			decision.Decision = api.DecisionWriteIntent
			plan.ConflictDeferred = append(plan.ConflictDeferred, decision)
		case slices.Contains(schedule.Eligible, id):
			decision.Decision = api.DecisionEligible
			plan.Eligible = append(plan.Eligible, decision)
		case decision.State == schemas.SubtaskReady:
			decision.Decision = api.DecisionCapacityLimited
			plan.CapacityLimited = append(plan.CapacityLimited, decision)
		}
		plan.Decisions = append(plan.Decisions, decision)
	}
	plan.Preflight = api.Preflight{
		SchemaVersion: api.RecordVersion, Deterministic: true,
		ScopePolicy: plan.IntentCoverage.ScopePolicy, ConcurrentWriteSafety: wording.Either(g.IntentMap != nil, "DECLARED_DISJOINT", "UNVERIFIED"),
		Estimates: estimates(s, g, schedule.Eligible), Risks: risks(g, schedule, agents),
		Boundaries: api.PlanBoundaries{RequiresExplicitGraphRun: true, ReleaseApproval: schemas.ReleaseWord},
	}
	if g.Goal && !hasChecks(s) {
		plan.Preflight.Risks = append(plan.Preflight.Risks, api.Risk{Code: "NO_CHECKS", Severity: api.SeverityWarning, Message: noChecks})
	}
	for _, caveat := range baseCaveats(g, s.ResultChecks(g.ID())) {
		plan.Preflight.Risks = append(plan.Preflight.Risks, api.Risk{Code: string(schemas.StopBaseCheckFailed), Severity: api.SeverityWarning, Message: caveat})
	}
	return plan
}

func plannedWave(g *projections.Graph, schedule projections.Schedule) api.PlannedWave {
	wave := api.PlannedWave{
		SchemaVersion: api.RecordVersion, Deterministic: true, IntentCoverageAvailable: g.IntentMap != nil,
		Selected: schedule.Eligible, ConflictDeferred: schedule.ConflictDeferred, CapacityLimited: schedule.CapacityLimited,
		Reasons: map[schemas.SubtaskID]string{},
	}
	for _, id := range schedule.ConflictDeferred {
		wave.Conflicts = append(wave.Conflicts, *schedule.Conflicts[id])
	}
	for _, id := range schedule.Ready {
		wave.Reasons[id] = wording.SubtaskReason(g, schedule, g.Subtask(id))
	}
	return wave
}

func estimates(s *projections.State, g *projections.Graph, wave []schemas.SubtaskID) api.Estimates {
	estimates := api.Estimates{Basis: "selected-wave", SelectedSubtaskCount: len(wave), Messages: len(wave)}
	for _, id := range wave {
		subtask := g.Subtask(id)
		if subtask.Worktree.State != projections.WorktreePresent {
			estimates.Worktrees++
		}
		if !subtask.Worktree.OwnsBranch {
			estimates.Branches++
		}
		if !s.Session(subtask.Record.SessionID).Usable() {
			estimates.Sessions++
			estimates.Processes += 2 // the agent and its host
		}
	}
	estimates.WorktreeCount = estimates.Worktrees
	estimates.BranchCount = estimates.Branches
	estimates.BusMessageCount = estimates.Messages
	estimates.SessionCount = estimates.Sessions
	estimates.ProcessCount = estimates.Processes
	return estimates
}

func risks(g *projections.Graph, schedule projections.Schedule, agents map[schemas.AgentID]AgentCheck) []api.Risk {
	var risks []api.Risk
	raise := func(code, severity string, ids []schemas.SubtaskID, message string) {
		if len(ids) > 0 {
			risks = append(risks, api.Risk{
				Code: code, Severity: severity, Message: fmt.Sprintf("%s: %s", wording.List(ids), message), SubtaskIDs: ids, AffectedSubtasks: ids,
			})
		}
	}
	var blind, unstartable []schemas.SubtaskID
	var fault string
	for _, subtask := range g.Subtasks {
		if subtask.Phase != projections.Pending {
			continue
		}
		if g.BaseMode == schemas.BaseGraph && len(subtask.DependsOn) > 0 {
			blind = append(blind, subtask.ID.SubtaskID)
		}
		if check := agents[subtask.Record.Implementer]; check.Fault != nil {
			unstartable, fault = append(unstartable, subtask.ID.SubtaskID), cmp.Or(fault, check.Fault.Message)
		}
	}
	raise("AGENT_UNAVAILABLE", api.SeverityError, unstartable, fault)
	raise("DEPENDENCY_WORK_NOT_VISIBLE", api.SeverityWarning, blind,
		`will start at the base commit and not see the work of dependencies; "baseMode": "dependencies" gives it to them`)
	if together := slices.Concat(schedule.Running, schedule.Eligible); g.IntentMap == nil && len(together) > 1 {
		raise("CONCURRENT_WRITES_UNVERIFIED", api.SeverityWarning, together, "will run together with no intent map, so a conflict shows only at integration")
	}
	raise(api.DecisionWriteIntent, api.SeverityWarning, schedule.ConflictDeferred, "deferred until the subtask that may write the same paths has ended")
	raise("NEEDS_RECOVERY", api.SeverityError, slices.Concat(schedule.Failed, schedule.Stopped), "will not run again until resumed")
	return risks
}
