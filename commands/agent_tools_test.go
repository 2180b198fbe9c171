package commands

import (
	"slices"
	"strings"
	"testing"
)

func TestAgentToolsAreThoseOfTheTable(t *testing.T) {
	for _, op := range Operations() {
		if op.AgentSide != slices.Contains(agentTools, op.Name) {
			t.Errorf("agentTools and the table disagree about %s", op.Name)
		}
		if op.PairSide != slices.Contains(pairTools, strings.ReplaceAll(op.Name, ".", "_")) {
			t.Errorf("pairTools and the table disagree about %s", op.Name)
		}
	}
}
