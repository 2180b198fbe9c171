//go:build unix

// Package apptest runs the real program in tests: real processes, Git, PTYs and
// JetStream, in a repository and a home of the test's own.
//
// The test binary is the program. Its TestMain calls Main, so that under -race
// the daemon and the hosts are checked too.
package apptest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/cli"
)

// noLandlock is the variable that makes the program run as on a kernel without Landlock.
const noLandlock = "APPTEST_NO_LANDLOCK"

// Main acts as coordinate-agents when the binary is run as such, and runs the
// tests otherwise. adjust, if given, may change the program's World.
func Main(m *testing.M, adjust ...func(*cli.World)) {
	asProgram := filepath.Base(os.Args[0]) == "coordinate-agents" || (len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test."))
	if !asProgram {
		os.Exit(m.Run())
	}
	if os.Getenv(noLandlock) != "" {
		refuseLandlock()
	}
	world := cli.Process()
	for _, change := range adjust {
		change(&world)
	}
	os.Exit(cli.Main(world))
}
