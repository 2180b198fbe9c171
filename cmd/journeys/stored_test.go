//go:build unix

package journeys_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// storedDir has a folder for each stored format, as that release wrote it. A
// folder is never changed or removed: a release that stores anything new adds
// one, with "go test ./cmd/journeys -run TestStored -store NAME", or for
// the events of a cluster, with the same flags in ./cmd/journeys/cluster.
const storedDir = "testdata/stored"

// viewsSince gives the first release that had a view, where an earlier one had not.
var viewsSince = map[string]string{"bus list": "v2", "workspace list": "v4", "worker list": "v5"}

func TestStoredJournalsOpenWhole(t *testing.T) {
	if *storeAs != "" {
		writeFixture(t, filepath.Join(storedDir, *storeAs))
	}
	versions, err := os.ReadDir(storedDir)
	if err != nil || len(versions) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, version := range versions {
		dir, _ := filepath.Abs(filepath.Join(storedDir, version.Name()))
		for name, load := range map[string]func(*apptest.Repo){
			"store": func(r *apptest.Repo) {
				r.Must(os.CopyFS(r.Path(".git/agent-bus"), os.DirFS(filepath.Join(dir, "agent-bus"))))
			},
			"export": func(r *apptest.Repo) { r.Do("journal", "import", "--input", filepath.Join(dir, "export.jsonl")) },
		} {
			t.Run(version.Name()+"/"+name, func(t *testing.T) {
				t.Parallel()
				r := apptest.Empty(t, "repo")
				r.Git("init", "--quiet")
				load(r)
				requireAsStored(r, dir)
			})
		}
	}
}

func requireAsStored(r *apptest.Repo, dir string) {
	export := filepath.Join(dir, "export.jsonl")
	stored := apptest.Get[api.JournalResult](r, "journal", "verify", "--input", export)
	if live := apptest.Get[api.JournalResult](r, "journal", "verify"); live.HeadHash != stored.HeadHash {
		r.T.Errorf("the journal ends at %+v, and was stored at %+v", live, stored)
	}
	var events []any
	for _, line := range strings.Split(strings.TrimSpace(r.Read(export)), "\n")[1:] {
		events = append(events, parsed(r, line)["event"])
	}
	requireKept(r, "events", events, parsed(r, r.Run("journal", "tail", "--limit", "10000", "--json").Stdout)["events"])
	for _, view := range apptest.StoredViews {
		if filepath.Base(dir) < viewsSince[view] {
			continue
		}
		then := parsed(r, r.Read(filepath.Join(dir, apptest.ViewFile(view))))
		delete(then, "root")
		requireKept(r, view, then, parsed(r, r.Run(append(strings.Fields(view), "--json")...).Stdout))
	}
	// It takes new events, under the configuration that it holds, and knows its request IDs.
	r.Do("task", "create", "A later task", "--implementer", "fake")
	r.Fails(schemas.CodeRequestIDReused, "task", "create", "Another", "--request-id", "first")
	if !apptest.Get[api.JournalReplayResult](r, "journal", "replay").MatchesLive {
		r.T.Error("the replay differs from the live state")
	}
}

func parsed(r *apptest.Repo, text string) (object map[string]any) {
	r.Must(json.Unmarshal([]byte(text), &object))
	return object
}

// requireKept requires now to hold all that then did. It may have more fields,
// and may word its advice differently.
func requireKept(r *apptest.Repo, place string, then, now any) {
	switch then := then.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, value := range then {
			if _, present := object[key]; !present {
				r.T.Errorf("%s.%s is gone", place, key)
			} else if advice := key == "next" || key == "reason" || key == "reasons" || key == "body" || key == "caveats"; !advice || strings.HasPrefix(place, "events") {
				requireKept(r, place+"."+key, value, object[key])
			}
		}
	case []any:
		list, _ := now.([]any)
		if len(list) != len(then) {
			r.T.Fatalf("%s had %d entries, and has %d", place, len(then), len(list))
		}
		for i := range then {
			requireKept(r, place+"[]", then[i], list[i])
		}
	default:
		if then != now {
			r.T.Errorf("%s was %v, and is %v", place, then, now)
		}
	}
}
