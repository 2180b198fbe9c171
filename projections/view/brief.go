package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// Brief is the assignment that w's agent has, or last had.
func Brief(s *projections.State, w *projections.Work) api.Brief {
	brief := api.Brief{
		Role: w.ID.Role(), TaskID: w.ID.TaskID, SubtaskID: schemas.Optional(w.ID.SubtaskID), Round: w.Record.Round,
		Spec: w.Record.Spec, Feedback: w.Feedback, StartCommit: w.StartCommit, Directory: w.Directory, Branch: w.Branch,
		InCheckout: s.InCheckout(w.ID),
	}
	if config := s.Config.Project; config != nil {
		brief.Checks = s.Applicable(w.ID, config.Checks)
	}
	if task := s.Task(w.ID.TaskID); task != nil {
		brief.Title, brief.UserChanges, brief.Earlier = task.Title, SomePaths(w.UserChanges), earlier(w)
		return brief
	}
	g := s.Graph(w.ID.TaskID)
	brief.Goal, brief.Outline = Purpose(g), g.Parent.Outline
	brief.BaseFailures = g.BaseChecks.Failures()
	if w.ID.SubtaskID.IsDuty() {
		return dutyBrief(s, g, g.Duties[w.ID.SubtaskID], brief)
	}
	return subtaskBrief(g, g.Subtask(w.ID.SubtaskID), brief)
}

func subtaskBrief(g *projections.Graph, subtask *projections.Subtask, brief api.Brief) api.Brief {
	id := subtask.ID.SubtaskID
	brief.Title = cmp.Or(subtask.Title, string(id))
	brief.WriteIntent, brief.Declarations = g.Intent(id), subtask.Declarations
	brief.Siblings, brief.Earlier = siblings(g, id), earlier(&subtask.Work)
	if g.Review != nil && len(g.Subtasks) > 1 {
		brief.Earlier.ReviewedCommit = g.Review.AggregateCommit
	}
	return brief
}

func earlier(w *projections.Work) api.Earlier {
	left := w.LeftPaths
	if len(w.Left.Changes.Stamps) > 0 {
		left = SomePaths(w.Left.Changes)
	}
	return api.Earlier{Summaries: summaries(w), Interruption: w.Interruption, FormerSpec: w.FormerSpec, LeftCommit: w.Left.Commit, LeftPaths: left}
}

func summaries(w *projections.Work) (all []api.Summary) {
	for _, evidence := range w.Record.Evidence {
		if evidence.Details != "" {
			all = append(all, api.Summary{Round: evidence.Round, Text: evidence.Details})
		}
	}
	return all
}

func siblings(g *projections.Graph, id schemas.SubtaskID) (others []api.Sibling) {
	dependencies := g.AllDependencies(id)
	for _, subtask := range g.Subtasks {
		other := subtask.ID.SubtaskID
		if other == id {
			continue
		}
		opening, _, _ := strings.Cut(strings.TrimSpace(subtask.Record.Spec), "\n")
		sibling := api.Sibling{ID: other, Title: cmp.Or(subtask.Title, opening), Dependency: dependencies[other]}
		if intent := g.Intent(other); intent != nil {
			sibling.WriteIntent = *intent
		}
		if sibling.Dependency {
			sibling.Summaries = summaries(&subtask.Work)
		}
		others = append(others, sibling)
	}
	return others
}

// Purpose is what a graph as a whole is for.
func Purpose(g *projections.Graph) string {
	if g.Goal {
		return cmp.Or(g.Parent.Spec, g.Parent.Title)
	}
	return strings.TrimSpace(g.Parent.Title + "\n\n" + g.Parent.Spec)
}

func dutyBrief(s *projections.State, g *projections.Graph, duty *projections.Duty, brief api.Brief) api.Brief {
	brief.SubtaskID, brief.Title, brief.Spec = "", g.Parent.Title, brief.Goal
	switch duty.ID.SubtaskID {
	case schemas.PlannerID:
		brief.Planning = &api.PlanningBrief{ParentTask: g.Parent}
		brief.Outline, brief.Planning.ParentTask.Spec, brief.Planning.ParentTask.Outline = schemas.Outline{}, "", schemas.Outline{}
		if s.Config.Project != nil {
			brief.Planning.Agents = s.Config.Project.AgentIDs()
		}
		if len(g.Subtasks) > 0 {
			brief.Planning.LastPlan, brief.Planning.LastIntentMap = new(g.Spec()), g.IntentMap
			brief.Planning.LastPlan.ParentTask.Spec = ""
		}
	case schemas.ReviewerID:
		brief.Review = &api.ReviewBrief{
			BaseCommit: g.BaseCommit, Commit: duty.Commit, Checks: g.Integration.Checks, EarlierReviews: g.Reviews, Resolved: g.Resolved,
		}
		for _, subtask := range g.Subtasks {
			if n := len(subtask.Record.Evidence); n > 0 {
				spec := subtask.Spec()
				spec.ChangesTests = s.DeclaredTestChange(&subtask.Work)
				brief.Review.Subtasks = append(brief.Review.Subtasks, api.ReviewedSubtask{
					SubtaskSpec: spec, Evidence: subtask.Record.Evidence[n-1], ScopeAudit: subtask.ScopeAudit, Summaries: summaries(&subtask.Work),
				})
			}
		}
	default:
		brief.Title, brief.Conflict = "Resolve the conflict with "+string(duty.Conflict.SubtaskID), duty.Conflict
		brief.Spec = fmt.Sprintf("Bringing the work of the subtask %s (commit %s) together with the rest has stopped at a conflict, which is in place in your folder, in:\n\n%s\n\n"+
			"Edit those files so that they keep what both sides meant, with no conflict marker left. Change nothing else, and do not abort the merge.",
			wording.BranchOwner(g, duty.Conflict.SubtaskID), duty.Conflict.Commit.Short(), projections.Indent(strings.Join(duty.Conflict.Paths, "\n")))
		// Which subtasks wrote the other side is not recorded, so all are told of while there is room.
		for _, subtask := range g.Subtasks {
			fits := subtask.Phase == projections.Succeeded && len(brief.Spec)+len(subtask.Record.Spec) < projections.FeedbackBytesMax
			if fits || subtask.ID.SubtaskID == duty.Conflict.SubtaskID {
				brief.Spec += fmt.Sprintf("\n\n%s was asked to do this:\n\n%s", subtask.ID.SubtaskID, projections.Indent(subtask.Record.Spec))
			}
		}
	}
	return brief
}

// SomePaths lists the first of the paths that have changes, or nil if none has.
func SomePaths(changes schemas.Changes) []string {
	paths := lists.Map(slices.Sorted(maps.Keys(changes.Stamps)), func(path schemas.GitPath) string { return string(path) })
	return paths[:min(len(paths), schemas.ListDefault)]
}
