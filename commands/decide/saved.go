package decide

import (
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// DropSavedWork records, for each worktree that names one of refs, that this is being deleted.
func DropSavedWork(s *projections.State, refs []string) (events Events) {
	for _, id := range s.Worktrees(func(w *projections.Worktree) bool { return w.SavedRef != "" || w.ReplacedRef != "" }) {
		w := s.Worktree(id)
		for _, ref := range []string{w.SavedRef, w.ReplacedRef} {
			if slices.Contains(refs, ref) {
				events = append(events, On(id, schemas.SavedWorkDropped{Ref: ref}))
			}
		}
	}
	return events
}
