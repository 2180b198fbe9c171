//go:build unix

package mcp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

const sdkVersion = "1.32.3"

// installSDK returns the folder of the pinned SDK, in the project's cache. It
// appears only once it is complete, and no script of a package is run.
func installSDK(r *apptest.Repo) string {
	r.T.Helper()
	dir, err := filepath.Abs(filepath.Join("..", "..", "..", ".cache", "mcp-sdk-"+sdkVersion))
	r.Must(err)
	if r.Exists(dir) {
		return dir
	}
	r.Must(os.MkdirAll(filepath.Dir(dir), 0o755))
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	r.Must(err)
	defer os.RemoveAll(partial)
	npm := exec.Command("npm", "install", "--prefix", partial, "--ignore-scripts", "--no-save", "--no-package-lock", "--no-audit", "--no-fund",
		"@modelcontextprotocol/sdk@"+sdkVersion)
	if output, err := npm.CombinedOutput(); err != nil {
		r.T.Fatalf("install the MCP SDK: %v\n%s", err, output)
	}
	renameErr := os.Rename(partial, dir)
	if !r.Exists(dir) {
		r.Must(renameErr)
	}
	return dir
}

func TestTheOfficialClientCarriesATaskAndAGraph(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Need("node")
	r.Gate("first")
	// Reading the script here also makes the test's cached result depend on it.
	source, err := os.ReadFile("sdk_client.mjs")
	r.Must(err)
	script := r.Write(filepath.Join(r.Scratch, "client.mjs"), string(source))
	if result := r.Launch(r.Command("node", script, installSDK(r), r.Root)).Wait(); result.Code != 0 {
		t.Fatalf("%s%s", result.Stdout, result.Stderr)
	}
	want := []string{"task-greet 1", "task-greet 2", "task-pair first 1", "task-pair second 1", "task-pair second 2"}
	if got := r.Launches(); !slices.Equal(got, want) {
		t.Errorf("the agents began %q", got)
	}
	for _, id := range []string{"task-greet", "task-pair"} {
		if task := apptest.Get[api.TaskResult](r, "task", "status", id).Task; task.Status != "APPROVED" {
			t.Errorf("%s is %s", id, task.Status)
		}
	}
	if log := r.Git("log", "--oneline", "main"); log != r.Git("log", "--oneline", "--max-parents=0", "main") {
		t.Errorf("approval moved main: %s", log)
	}
}
