//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestCheckNamesWhatWritingMends(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "schemas")
	r.Must(run(r.Root, false))
	r.Must(run(r.Root, true))
	task := r.Read("task.schema.json")
	r.Write("task.schema.json", "{}")
	r.Write("retired.schema.json", "")
	r.Write("task.go", "package schemas")
	r.Must(os.Remove(filepath.Join(r.Root, "event.schema.json")))

	err := run(r.Root, true)
	for _, name := range []string{"task.schema.json", "retired.schema.json", "event.schema.json"} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("the check does not name %s: %v", name, err)
		}
	}
	if r.Read("task.schema.json") != "{}" || !r.Exists("retired.schema.json") || r.Exists("event.schema.json") {
		t.Error("the check changed a file")
	}

	r.Must(run(r.Root, false))
	if r.Read("task.schema.json") != task || r.Exists("retired.schema.json") || !r.Exists("event.schema.json") || !r.Exists("task.go") {
		t.Error("writing did not restore the folder")
	}
}

func TestTheToolsPageIsHeldCurrent(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "docs")
	path := r.Write("mcp-tools.md", "stale")
	if err := keepCurrent(path, []byte(toolsPage()), true); err == nil || r.Read(path) != "stale" {
		t.Errorf("the check gives %v, and leaves %.20q", err, r.Read(path))
	}
	r.Must(keepCurrent(path, []byte(toolsPage()), false))
	r.Must(keepCurrent(path, []byte(toolsPage()), true))
	if page := r.Read(path); !strings.Contains(page, "\n## task_graph_advance\n") || !strings.Contains(page, "| `maxWaves` | integer, required |") {
		t.Errorf("the page is %s", page)
	}
}

// A schema and the TypeScript name a type without its package, so two of one name would silently become one.
func TestStoredAndPublicTypesHaveDifferentNames(t *testing.T) {
	t.Parallel()
	declaration := regexp.MustCompile(`(?m)^type (\w+) struct`)
	declaredIn := map[string]string{}
	for _, dir := range []string{"../../schemas", "../../schemas/api"} {
		files, _ := filepath.Glob(dir + "/*.go")
		if len(files) == 0 {
			t.Fatalf("%s has no source", dir)
		}
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
				if other := declaredIn[match[1]]; other != "" {
					t.Errorf("%s and %s both declare %s", other, file, match[1])
				}
				declaredIn[match[1]] = file
			}
		}
	}
}
