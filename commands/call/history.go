package call

import (
	"slices"

	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// LatestEvents returns the last limit events about a task or session, through
// a sequence, that match, oldest first.
func (c *Call) LatestEvents(id string, through uint64, limit int, matches func(schemas.Event) bool) ([]schemas.Event, error) {
	before, err := c.Journal.HeadAt(c.Ctx, through)
	if err != nil {
		return nil, err
	}
	var found []schemas.Event
	messages := store.View(c.Store, func(s *projections.State) []uint64 { return slices.Clone(s.MessagesAbout(id)) })
	for _, number := range slices.Backward(messages) {
		if number > before.Message+1 {
			continue
		}
		events, err := c.Journal.Message(c.Ctx, number)
		if err != nil {
			return nil, err
		}
		for _, e := range slices.Backward(events) {
			if e.Sequence <= through && matches(e) && len(found) < limit {
				found = append(found, e)
			}
		}
		if len(found) == limit {
			break
		}
	}
	slices.Reverse(found)
	return found, nil
}
