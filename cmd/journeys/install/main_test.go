//go:build unix

package install_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	codexConfig       = ".codex/config.toml"
	claudeConfig      = ".claude.json"
	geminiConfig      = ".gemini/settings.json"
	antigravityConfig = ".gemini/config/mcp_config.json"
	taskSkill         = ".codex/skills/coordinate-task/SKILL.md"
)

// atHome runs commands in a home folder, which is no repository.
func atHome(t *testing.T) *apptest.Repo {
	t.Parallel()
	r := apptest.Empty(t, "folder")
	return r.In(r.Home)
}

// snapshot describes all that is under a folder: modes, contents and links.
func snapshot(r *apptest.Repo, dir string) map[string]string {
	r.T.Helper()
	all := map[string]string{}
	r.Must(filepath.WalkDir(r.Path(dir), func(path string, entry fs.DirEntry, err error) error {
		r.Must(err)
		info, err := entry.Info()
		content, _ := os.ReadFile(path)
		link, _ := os.Readlink(path)
		all[path] = info.Mode().String() + link + " " + string(content)
		return err
	}))
	return all
}

func same[T any](r *apptest.Repo, what string, got, want T) {
	r.T.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.T.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(r *apptest.Repo, text string, parts ...string) {
	r.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.T.Errorf("%q is not in %s", part, text)
		}
	}
}

// assistants runs a command, and returns the IDs of those that it covered.
func assistants(r *apptest.Repo, args ...string) string {
	r.T.Helper()
	var ids []string
	for _, a := range apptest.Get[api.InstallResult](r, args...).Assistants {
		ids = append(ids, a.ID)
	}
	return strings.Join(ids, " ")
}

// items runs a command, and returns those of its items that met with the action.
func items(r *apptest.Repo, action api.InstallAction, args ...string) (found []api.InstallItem) {
	r.T.Helper()
	for _, a := range apptest.Get[api.InstallResult](r, args...).Assistants {
		for _, item := range a.Items {
			if item.Action == action {
				found = append(found, item)
			}
		}
	}
	return found
}

// finding returns what the doctor says of one assistant.
func finding(r *apptest.Repo, id string, flags ...string) api.HealthCheck {
	r.T.Helper()
	_, result := apptest.Decode[api.DoctorResult](r, r.Run(append([]string{"doctor", "--json"}, flags...)...))
	for _, check := range result.Checks {
		if check.Name == "assistant "+id {
			return check
		}
	}
	r.T.Fatalf("the doctor says nothing of %s: %+v", id, result.Checks)
	return api.HealthCheck{}
}

func wantSound(r *apptest.Repo, id string, flags ...string) {
	r.T.Helper()
	if check := finding(r, id, flags...); !check.OK || check.Hint != "" {
		r.T.Errorf("the doctor finds %+v", check)
	}
}

func replace(r *apptest.Repo, name, old, with string) {
	r.T.Helper()
	contains(r, r.Read(name), old)
	r.Write(name, strings.Replace(r.Read(name), old, with, 1))
}
