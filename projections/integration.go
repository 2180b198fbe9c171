package projections

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"coordinate-agents/schemas"
)

// Sources returns the work to integrate, in the order of applying it, with its
// fingerprint. It returns nothing until every subtask has succeeded.
func (g *Graph) Sources() ([]schemas.SourceRef, string) {
	fingerprint := g.fingerprint()
	if fingerprint == "" {
		return nil, ""
	}
	ordered := g.Subtasks
	if g.BaseMode == schemas.BaseDependencies {
		ordered = g.DependenciesFirst()
	}
	refs := make([]schemas.SourceRef, len(ordered))
	for i, s := range ordered {
		refs[i] = schemas.SourceRef{SubtaskID: s.ID.SubtaskID, Branch: s.Worktree.Branch, Commit: s.Record.ImplementationCommit, Round: s.Record.Round}
	}
	return refs, fingerprint
}

func (g *Graph) fingerprint() string {
	if len(g.Subtasks) == 0 {
		return ""
	}
	digest := sha256.New()
	fmt.Fprintln(digest, g.BaseCommit, g.BaseMode)
	for _, s := range g.Subtasks {
		if s.Phase != Succeeded {
			return ""
		}
		fmt.Fprintln(digest, s.ID.SubtaskID, s.Record.Round, s.Record.ImplementationCommit)
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// CurrentIntegration returns the integration of the subtasks' work as it
// stands, or nil if there is none or they have changed since.
func (g *Graph) CurrentIntegration() *schemas.Integration {
	if g.Integration == nil || g.Integration.SourceFingerprint != g.fingerprint() {
		return nil
	}
	return g.Integration
}

// Built returns the current integration if it has ended with a commit, which may have failed its checks.
func (g *Graph) Built() *schemas.Integration {
	if i := g.CurrentIntegration(); i != nil && (i.State == schemas.IntegrationStateSucceeded || g.FailedChecks() != nil) {
		return i
	}
	return nil
}

// AsReviewed reports whether a subtask's work is still as the latest review saw it.
func (g *Graph) AsReviewed(w *Work) bool {
	return g.Review != nil && w.Phase == Succeeded && slices.ContainsFunc(g.Integration.SourceRefs, func(ref schemas.SourceRef) bool {
		return ref.SubtaskID == w.ID.SubtaskID && ref.Round == w.Record.Round
	})
}

func (g *Graph) foldIntegration(e schemas.Event) bool {
	var next schemas.Integration
	if g.Integration != nil {
		next = *g.Integration
	} else if _, starts := e.Data.(schemas.IntegrationStarted); !starts {
		return false
	}
	switch d := e.Data.(type) {
	case schemas.IntegrationStarted:
		if d.ByHand != "" && g.Merged != "" {
			g.Merged = d.ByHand
		}
		next.ByHand = cmp.Or(d.ByHand, next.ByHand)
		if !d.Continued {
			if g.Merged == "" && next.ByHand != "" {
				next.ByHand, next.LostByHand = "", next.ByHand
			}
			next, g.Checkpoint = schemas.Integration{BaseCommit: g.BaseCommit, StartedAt: e.Timestamp, HandMade: next.HandMade}, ""
		}
		next.LostByHand = cmp.Or(d.LostByHand, next.LostByHand)
		next.State, next.SourceFingerprint, next.SourceRefs = schemas.IntegrationStateRunning, d.SourceFingerprint, d.SourceRefs
		next.LastError, next.FinishedAt, next.Checks, g.Review, g.IntegrationSequence = nil, "", nil, nil, e.Sequence
	case schemas.IntegrationResolved:
		next.Applied, next.Conflict, g.Checkpoint = d.Applied, nil, d.Head
		g.noteMerged(d.Head)
	case schemas.IntegrationBuilt:
		next.Applied, next.AggregateCommit, next.Checks = d.Applied, d.AggregateCommit, due(e, d.AggregateCommit, d.Checks)
		next.Conflict, g.Checkpoint = nil, ""
		g.noteMerged(d.AggregateCommit)
	case schemas.IntegrationSucceeded:
		next.State, next.Applied, next.AggregateCommit = schemas.IntegrationStateSucceeded, d.Applied, d.AggregateCommit
		next.Conflict, next.FinishedAt, g.Checkpoint = nil, e.Timestamp, ""
		g.noteMerged(d.AggregateCommit)
	case schemas.IntegrationFailed:
		next.State, next.LastError, next.FinishedAt = schemas.IntegrationStateFailed, g.integrationFailure(d.Error), e.Timestamp
		next.Checks = cancelled(next.Checks, e)
		if d.Conflict != nil {
			next.Applied, next.Conflict, g.Checkpoint = d.Applied, d.Conflict, d.Conflict.Onto
		}
	}
	g.Integration = &next
	return true
}

func (g *Graph) noteMerged(commit schemas.Commit) {
	if g.BaseMode == schemas.BaseDependencies {
		g.Merged = commit
	}
}
