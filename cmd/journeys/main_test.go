//go:build unix

// Package journeys_test uses the program as people and agents do, from outside.
package journeys_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
