//go:build gc && !go1.27 && unix

package skipinit_test

import (
	"os/exec"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

const validator = "github.com/santhosh-tekuri/jsonschema/v6"

func TestMain(m *testing.M) { apptest.Main(m) }

func TestOnlyTheMCPCommandInitializesTheValidator(t *testing.T) {
	r := apptest.New(t).With("GODEBUG=inittrace=1")
	for line, want := range map[string]bool{"--version": false, "daemon status": false, "mcp": true, "--root . mcp": true} {
		ran := r.Run(strings.Fields(line)...)
		apptest.Same(t, line+": exit code", ran.Code, 0)
		apptest.Contains(t, line, ran.Stderr, "init coordinate-agents/")
		apptest.Same(t, line+": the validator is initialized", strings.Contains(ran.Stderr, "init "+validator+" @"), want)
	}
}

// Any other user of the validator would find it half made.
func TestOnlyTheMCPDoorReachesTheValidator(t *testing.T) {
	const server = "github.com/mark3labs/mcp-go/server"
	out, err := exec.Command("go", "list", "-deps", "-f", `{{range .Imports}}{{.}} {{$.ImportPath}}{{"\n"}}{{end}}`, "coordinate-agents/cmd/coordinate-agents").Output()
	if err != nil {
		t.Fatal(err)
	}
	importers := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if imported, by, found := strings.Cut(strings.TrimSpace(line), " "); found {
			importers[imported] = append(importers[imported], by)
		}
	}
	apptest.Same(t, "importers of the validator", strings.Join(importers[validator], " "), server)
	apptest.Same(t, "importers of the server", strings.Join(importers[server], " "), "coordinate-agents/cmd/internal/mcp")
}
