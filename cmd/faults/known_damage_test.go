//go:build unix

package faults_test

import (
	"testing"

	"coordinate-agents/schemas"
)

// A daemon that started from the snapshot would take writes until its check of
// the older history came to the damage again.
func TestKnownDamageOutlastsARestart(t *testing.T) {
	t.Parallel()
	r := withSnapshot(t)
	daemon := r.Daemon()
	stopDaemon(r)
	flipInStore(r, daemon)
	_ = r.Fails(schemas.CodeJournalDamaged, "journal", "verify")
	stopDaemon(r)
	requireDamaged(r, "task", "list")
}
