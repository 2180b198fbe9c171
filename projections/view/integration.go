package view

import (
	"cmp"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// IntegrateResult is a graph that has an integration, with the work that went into it.
func IntegrateResult(s *projections.State, g *projections.Graph) api.GraphIntegrateResult {
	result := api.GraphIntegrateResult{GraphResult: GraphResult(s, g)}
	result.Integration = *result.Graph.Integration
	for i, ref := range result.Integration.SourceRefs {
		source := api.Source{Order: i + 1, SourceRef: ref, Ref: branchRef(ref.Branch), RefCommit: ref.Commit}
		if subtask := g.Subtask(ref.SubtaskID); subtask != nil { // It may have been dropped since.
			source.Implementer = subtask.Record.Implementer
		}
		result.Sources = append(result.Sources, source)
	}
	return result
}

// ReviewResult is a graph that has been reviewed, with its latest decision.
func ReviewResult(s *projections.State, g *projections.Graph) api.GraphReviewResult {
	review := g.Reviews[len(g.Reviews)-1]
	review.Reviewer = cmp.Or(review.Reviewer, g.Parent.Reviewer)
	result := api.GraphReviewResult{GraphResult: GraphResult(s, g), Decision: review.Decision}
	result.Review = api.ReviewRecord{SchemaVersion: api.RecordVersion, Kind: api.ReviewKind, GraphReview: review, IntegrationCommit: review.AggregateCommit}
	result.Integration = result.Graph.Integration
	return result
}

func integrationRecord(g *projections.Graph) *api.IntegrationRecord {
	i := g.Integration
	if i == nil {
		return nil
	}
	worktree := g.OtherWorktrees[schemas.IntegrationID]
	record := &api.IntegrationRecord{
		SchemaVersion: api.RecordVersion, Kind: api.IntegrationKind, ParentTaskID: g.ID(),
		Integration: *i, Status: i.State, Stale: g.CurrentIntegration() == nil,
		WorktreePath: worktree.Path, Branch: worktree.Branch, Ref: branchRef(worktree.Branch),
		ReplacedRef: worktree.ReplacedRef, SavedRef: worktree.SavedRef,
		CreatedAt: i.StartedAt, UpdatedAt: max(i.StartedAt, i.FinishedAt, worktree.RemovedAt),
	}
	record.LastError = wording.Failure(i.LastError)
	for _, ref := range i.SourceRefs {
		if slices.Contains(i.AppliedSubtasks, ref.SubtaskID) {
			record.AppliedRefs = append(record.AppliedRefs, ref)
		}
	}
	if worktree.RemovedAt != "" {
		record.Cleanup = &api.Cleanup{RemovedAt: worktree.RemovedAt, SavedRef: worktree.SavedRef}
	}
	return record
}

// branchRef is a branch's full name, and empty for no branch.
func branchRef(branch string) string { return wording.After("refs/heads/", branch) }
