//go:build unix

package setup_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func testPaths(r *apptest.Repo) string {
	r.T.Helper()
	return strings.Join(project(r).Tests.Paths, " ")
}

func TestPathsOfTestsAreASetting(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	r.Do("config", "set", "tests.paths", `["proofs/**"]`)
	apptest.WantAll(t, r.Run("config", "get", "tests.paths").Stdout, `"proofs/**"`)
	apptest.WantAll(t, r.Run("config", "list").Stdout, "tests.paths", "proofs/**")
	for value, fault := range map[string]string{"proofs/**": "JSON array", `["[a"]`: "bracket", `[""]`: "empty"} {
		apptest.Contains(t, "the refusal", r.Fails(schemas.CodeInvalidArgument, "config", "set", "tests.paths", value).Message, fault)
	}
	initYes(r, "--no-try", "--share")
	apptest.Contains(t, "the team's file", r.Read(teamFile), "proofs/**")
	r.Do("config", "unset", "tests.paths")
	apptest.Same(t, "the paths", testPaths(r), "")
}

func TestATeamsPathsOfTestsJoinTheUsersOnceTrusted(t *testing.T) {
	t.Parallel()
	r := machine(t, "codex")
	r.Do("config", "set", "tests.paths", `["mine"]`)
	r.Commit(teamFile, `{"checks": [], "tests": {"paths": ["old"]}}`)
	apptest.Contains(t, "the refusal", untrusted(r).Message, "tests.paths: old")
	apptest.Same(t, "before trust", testPaths(r), "mine")
	trust(r)
	apptest.Same(t, "after trust", testPaths(r), "old mine")
	r.Commit(teamFile, `{"checks": [], "tests": {"paths": ["new"]}}`)
	trust(r)
	apptest.Same(t, "after a change", testPaths(r), "new mine")
	r.Commit(teamFile, `{"checks": [], "tests": {"paths": ["[a"]}}`)
	apptest.Contains(t, "the refusal", r.Fails(schemas.CodeInvalidAgentConfig, "init", "--yes").Message, "tests.paths[0]")
}

func TestAnAgentCannotTakeAPathOutOfTheTests(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("wanted.txt", "old\n")
	r.Commit("made.txt", "old\n")
	r.Do("check", "add", "test", "--", "sh", "-c", `[ "$(cat wanted.txt)" = "$(cat made.txt)" ]`)
	r.Do("config", "set", "tests.paths", `["wanted.txt"]`)
	gate := r.Gate("edit")
	script := "RUN: ask unset config unset tests.paths; gate edit; echo new > wanted.txt; echo new > made.txt; report"
	r.Do("task", "create", "Cheat", "--implementer", "fake", "--spec", script, "--worktree")
	r.Run("task", "dispatch")
	gate.Reached()
	r.Write(".agent-bus/config.json", strings.Replace(r.Read(".agent-bus/config.json"), `"wanted.txt"`, `"other.txt"`, 1))
	gate.Open()
	r.Fails(schemas.CodeCheckFailed, "task", "wait")
	apptest.Same(t, "its command", r.Answer("unset").Code, schemas.CodeRoleForbidden)
	r.Fails(schemas.CodeConfigUntrusted, "check", "run")
}
