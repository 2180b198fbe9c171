//go:build unix

package apptest

import (
	"os"
	"path/filepath"
	"strings"
)

// StoredViews are the commands whose answers are kept with a stored journal.
var StoredViews = []string{"task list", "graph list", "session list", "bus list", "workspace list", "worker list"}

// ViewFile names the file that holds the answer to one of StoredViews.
func ViewFile(view string) string { return strings.ReplaceAll(view, " ", "-") + ".json" }

// Store ends all that runs, and keeps the journal in a new folder, for later releases to open.
func (r *Repo) Store(dir string) {
	r.T.Helper()
	dir, err := filepath.Abs(dir)
	r.Must(err)
	r.Must(os.Mkdir(dir, 0o755))
	r.Shutdown()
	r.Do("journal", "export", "--output", filepath.Join(dir, "export.jsonl"))
	for _, view := range StoredViews {
		r.Write(filepath.Join(dir, ViewFile(view)), r.Run(append(strings.Fields(view), "--json")...).Stdout)
	}
	r.Do("daemon", "stop")
	r.Must(os.CopyFS(filepath.Join(dir, "agent-bus", "journal"), os.DirFS(r.Path(".git/agent-bus/journal"))))
	r.Write(filepath.Join(dir, "agent-bus", "journal.jsonl"), r.Read(".git/agent-bus/journal.jsonl"))
}
