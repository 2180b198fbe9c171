//go:build unix

// Package fair_test holds that an agent is blamed only for its own failures, and cannot pass by changing the tests.
package fair_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const goalID = apptest.GoalID

var authorize = []string{"release", "approve", goalID, "--confirm", "RELEASE_APPROVED"}

// shown is what a command prints, with its lines joined, since they are wrapped.
func shown(r *apptest.Repo, args ...string) string {
	result := r.Run(args...)
	return strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
}

// wantTold requires a person to read the parts in each view of the approved goal.
func wantTold(r *apptest.Repo, parts ...string) {
	r.T.Helper()
	for _, view := range [][]string{{"status"}, {"graph", "status", goalID}, {"report", goalID}, {"release", "approve", goalID}} {
		apptest.Contains(r.T, strings.Join(view, " "), shown(r, view...), parts...)
	}
}
