//go:build unix

// Package repositories_test takes tasks and graphs through awkward Git repositories.
package repositories_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
