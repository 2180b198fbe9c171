package api

// JournalMoveInput says where a journal is to be.
type JournalMoveInput struct {
	To       string `json:"to" cli:"arg" help:"cluster, which is the one that journal.url names, or local."`
	TakeOver bool   `json:"takeOver,omitzero" help:"Make this the coordinator although another checkout has agents at work, or another history. Their work is interrupted."`
	FromCopy bool   `json:"fromCopy,omitzero" help:"Move to local without asking the cluster, from the safety copy. What others have appended since is left behind."`
}

// JournalMoveResult is a journal that was found whole in its new place.
type JournalMoveResult struct {
	JournalResult
	To string `json:"to"`
}
