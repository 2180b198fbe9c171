//go:build unix

package attention_test

import (
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

// faults runs the doctor, and returns the names of the checks that failed.
func faults(r *apptest.Repo) string {
	r.T.Helper()
	envelope, result := apptest.Decode[api.DoctorResult](r, r.Run("doctor", "--json"))
	var names []string
	for _, check := range result.Checks {
		if !check.OK {
			names = append(names, check.Name)
			if check.Hint == "" || check.Code == "" {
				r.T.Errorf("no way to mend %+v", check)
			}
		}
	}
	if envelope.OK != (names == nil) || len(result.Checks) == 0 {
		r.T.Errorf("ok is %v with %+v", envelope.OK, result.Checks)
	}
	return strings.Join(names, ", ")
}

func TestDoctorNamesEachFault(t *testing.T) {
	t.Parallel()
	replaceGit := func(r *apptest.Repo) {
		git, err := os.Readlink(r.Bin + "/git")
		r.Must(err)
		r.Must(os.Remove(r.Bin + "/git"))
		r.Write(r.Bin+"/git", "#!/bin/sh\ncase \"$*\" in *version) echo git version 2.20.1;; *) exec "+git+" \"$@\";; esac\n")
	}
	for want, harm := range map[string]func(*apptest.Repo){
		"":                 func(*apptest.Repo) {},
		"git":              replaceGit,
		"agent fake":       func(r *apptest.Repo) { r.Must(os.Remove(r.Bin + "/fake-agent")) },
		"agent codex":      func(r *apptest.Repo) { r.Do("config", "set", "agent.codex.command", "/nowhere/codex") },
		"user settings":    func(r *apptest.Repo) { r.Write(r.Home+"/.coordinate-agents/config.json", "{") },
		"project settings": func(r *apptest.Repo) { r.Write(".agent-bus/config.json", `{"version": 1, "agnets": []}`) },
		"notify command": func(r *apptest.Repo) {
			r.Write(r.Home+"/.coordinate-agents/config.json", `{"version": 1, "notify": {"command": ["gone"]}}`)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			harm(r)
			if faults(r) != want {
				t.Errorf("want the faults %q:\n%s", want, r.Run("doctor").Stdout)
			}
		})
	}
}

func TestDoctorOutsideARepositoryMakesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "folder")
	if got := faults(r); got != "" || r.Exists(".agent-bus") {
		t.Errorf("faults: %s", got)
	}
	wantAll(t, r.Run("doctor").Stdout, "ok     git", "not in a Git repository")
}
