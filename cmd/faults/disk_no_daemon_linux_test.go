package faults_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestFullDiskAfterStop(t *testing.T) { fillDiskBesideAgent(t, stopDaemon) }

func TestFullDiskAfterKill(t *testing.T) { fillDiskBesideAgent(t, (*apptest.Repo).KillDaemon) }
