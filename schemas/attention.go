package schemas

// AttentionKind is why something needs a person.
type AttentionKind string

// The kinds, most pressing first.
const (
	// AttentionNeedsInput is an agent that asks a question.
	AttentionNeedsInput AttentionKind = "needs-input"
	// AttentionNoReport is an agent that has ended its turn without reporting on its assignment.
	AttentionNoReport AttentionKind = "no-report"
	AttentionFailed   AttentionKind = "failed"
	// AttentionPaused is a run that starts nothing new until a client rejoins it.
	AttentionPaused AttentionKind = "paused"
	AttentionPlan   AttentionKind = "plan-ready"
	AttentionReview AttentionKind = "ready-for-review"
	// AttentionRelease is a graph that is not landed, though a run's own reviewer approved it or a landing was begun.
	AttentionRelease AttentionKind = "ready-for-release"
)

// Values lists the kinds of attention.
func (AttentionKind) Values() []AttentionKind {
	return []AttentionKind{AttentionNeedsInput, AttentionNoReport, AttentionFailed, AttentionPaused, AttentionPlan, AttentionReview, AttentionRelease}
}
