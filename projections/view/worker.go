package view

import (
	"maps"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas/api"
)

// Workers lists the workers by name.
func Workers(s *projections.State) (records []api.Worker) {
	work := s.WorkOn()
	for _, id := range slices.Sorted(maps.Keys(s.Workers)) {
		w := s.Workers[id]
		records = append(records, api.Worker{ID: id, State: w.State, Slots: w.Slots, Agents: w.Agents, Work: work[id], Since: w.Since, Reason: w.Reason})
	}
	return records
}
