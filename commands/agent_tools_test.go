package commands

import (
	"slices"
	"strings"
	"testing"

	"coordinate-agents/commands/work/venue"
)

func TestAgentToolsAreThoseOfTheTable(t *testing.T) {
	for _, op := range Operations() {
		if op.AgentSide != slices.Contains(venue.AgentTools, op.Name) {
			t.Errorf("venue.AgentTools and the table disagree about %s", op.Name)
		}
		if op.PairSide != slices.Contains(venue.PairTools, strings.ReplaceAll(op.Name, ".", "_")) {
			t.Errorf("venue.PairTools and the table disagree about %s", op.Name)
		}
	}
}
