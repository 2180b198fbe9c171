// Package windows_test runs the program where there is no POSIX shell.
package windows_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/cli"
	"coordinate-agents/cmd/internal/demo"
	"coordinate-agents/schemas"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(cli.Main(cli.Process()))
	}
	os.Exit(m.Run())
}

func TestTheDemoReachesARelease(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	scratch := t.TempDir()
	cmd := exec.CommandContext(t.Context(), self, "demo", "--json")
	cmd.Env, cmd.Stderr = append(os.Environ(), "TMPDIR="+scratch), t.Output()
	output, err := cmd.Output()
	var result demo.Result
	if err != nil || schemas.Unmarshal(output, &result) != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if len(result.Graph.Subtasks) != 4 || !strings.Contains(result.Report, "Long bars are whole now") {
		t.Errorf("the demo came to %s", output)
	}
	if left, err := os.ReadDir(scratch); len(left) > 0 || err != nil {
		t.Errorf("it left %v, %v", left, err)
	}
}
