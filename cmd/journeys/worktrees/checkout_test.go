//go:build unix

package worktrees_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestTheUsersToolsSeeOnlyTheUsersFiles(t *testing.T) {
	r := begin(t)
	r.Need("node")
	r.Commit("test/mine.test.js", "require('node:test')('mine', () => {});\n")
	wantOneTest := func() {
		t.Helper()
		apptest.Contains(t, "what node --test prints", shell(r, "node --test --test-reporter=tap"), "# tests 1\n", "# fail 0\n")
	}
	gate := r.Gate("work")
	start(r, "echo 'not JavaScript' > test/agent.test.js; gate work; report; exit")
	gate.Reached()
	wantOneTest()

	gate.Open()
	r.RunsTo(schemas.StopReadyForReview, "run", id)
	wantOneTest()
	apptest.Same(t, "the tests in the checkout, hidden folders included", shell(r, "grep -rl --exclude-dir=.git -e JavaScript -e node:test ."), "./test/mine.test.js\n")
}

func TestLiveEditsSurviveGitClean(t *testing.T) {
	r := begin(t)
	gate := r.Gate("work")
	worktree := start(r, "echo edit > draft; echo more >> README.md; gate work; report; exit")
	gate.Reached()
	r.Git("clean", "-ffdx")
	apptest.Same(t, "the draft", r.Read(worktree+"/draft"), "edit\n")

	gate.Open()
	commit := finish(r)
	apptest.Same(t, "the work", r.Git("show", commit+":draft", commit+":README.md"), "edit\nhello\nmore")
	r.WantLaunches("a 1")
}
