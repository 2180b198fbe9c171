//go:build unix

// Package graphs_test uses task graphs from outside, as people and agents do.
package graphs_test

import (
	"os"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == measureVerb {
		os.Exit(measure(os.Args[2], os.Args[3:]))
	}
	apptest.Main(m)
}
