//go:build unix

package faults_test

import (
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// startPair gives a pair once its start has ended, well or badly.
func startPair(r *apptest.Repo, args ...string) api.Workspace {
	_, result := apptest.Decode[api.WorkspaceResult](r, r.Run(slices.Concat([]string{"workspace"}, args, []string{"--session-wait-ms", "90000", "--json"})...))
	requireEqual(r, "pairs", apptest.Get[api.WorkspaceListResult](r, "workspace", "list").Total, 1)
	return result.Workspace
}

func liveSessions(r *apptest.Repo) int {
	return len(apptest.Get[api.StatusResult](r, "status").Sessions)
}

func crashPair(r *apptest.Repo, p point) {
	heard := addListener(r)
	var pair api.Workspace
	p.during(r, func() {
		pair = startPair(r, "create", "--planner", "listener", "--implementer", "listener")
		if p == after(schemas.WorkspaceOpened{}) {
			// No agent had been started, and the next daemon starts none unasked.
			requireEqual(r, "the cut start", []any{pair.Status, liveSessions(r), r.Read(heard)}, []any{schemas.WorkspaceStatusError, 0, ""})
			pair = startPair(r, "restart", string(pair.ID))
		}
		requireEqual(r, "the pair", []any{pair.Status, liveSessions(r)}, []any{schemas.WorkspaceStatusRunning, 2})
		r.Do("workspace", "send", string(pair.ID), "a landmark")
		apptest.Eventually(func() bool { return strings.Contains(r.Read(heard), "a landmark") })
		r.Do("workspace", "close", string(pair.ID))
	})
	requireEqual(r, "messages typed", strings.Count(r.Read(heard), "a landmark"), 1)
	for _, session := range pair.Sessions {
		requireEnded(r, session)
	}
}

func crashFailingPair(r *apptest.Repo, p point) {
	addListener(r)
	r.Do("agent", "add", "broken", "--command", r.Write(r.Bin+"/broken", "#!/bin/sh\n[ \"$1\" = --version ] && exit\nexit 3\n"))
	var pair api.Workspace
	p.during(r, func() { pair = startPair(r, "create", "--planner", "listener", "--implementer", "broken") })
	requireEqual(r, "the pair", []any{pair.Status, liveSessions(r)}, []any{schemas.WorkspaceStatusError, 0})
}
