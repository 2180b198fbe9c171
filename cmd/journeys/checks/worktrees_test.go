//go:build unix

package checks_test

import (
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func setUp(r *apptest.Repo, script string) {
	r.T.Helper()
	command, err := schemas.Marshal([]string{"sh", "-c", script})
	r.Must(err)
	r.Do("config", "set", "worktrees.setup", string(command))
	r.AllowScratch()
}

func TestListedIgnoredFilesAreCopiedAndNeverCommitted(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit(".gitignore", ".env\nnode_modules/\nunlisted\n")
	r.Commit(".worktreeinclude", ".env\nnode_modules/\ndraft\n")
	files := map[string]string{".env": "MODE=test\n", "node_modules/pad/index.js": "code\n", "unlisted": "x", "draft": "not ignored"}
	for name, content := range files {
		r.Write(name, content)
	}
	const looks = "cat .env node_modules/pad/index.js > $SCRATCH/seen-$WORK; ls -A >> $SCRATCH/seen-$WORK; : > .env; : > node_modules/pad/index.js; rm -r node_modules/*; "
	r.Plans(apptest.Sub("a", looks+"echo a > a.txt; report"))
	r.Teach(schemas.ReviewerID, looks+"approve; exit")
	r.AddCheck("test", "grep MODE .env && grep code node_modules/pad/index.js")

	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	apptest.Same(t, "what the implementer saw", r.Read(r.Scratch+"/seen-a"), "MODE=test\ncode\n.env\n.git\n.gitignore\n.worktreeinclude\nREADME.md\nnode_modules\n")
	apptest.Contains(t, "what the reviewer saw", r.Read(r.Scratch+"/seen-__reviewer__"), "MODE=test\ncode\n")
	r.Do("graph", "cleanup", apptest.GoalID)
	apptest.Same(t, "the committed files", r.Git("diff", "--name-only", "main", string(graph.Integration.AggregateCommit)), "a.txt")
	apptest.Same(t, "commits with a provided file", r.Git("log", "--all", "--oneline", "--", ".env", "node_modules"), "")
	for name, content := range files {
		apptest.Same(t, "the user's "+name, r.Read(name), content)
	}
}

func TestAProvidedFileStaysOutOfACommitThatStopsIgnoringIt(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit(".gitignore", ".env\n")
	r.Commit(".worktreeinclude", ".env\n")
	r.Write(".env", "MODE=test\n")
	createTask(r, "echo build > .gitignore; report; exit", "--worktree")
	r.Do(dispatch...)
	apptest.Same(t, "the committed files", r.Git("diff", "--name-only", "main", string(task(r).ImplementationCommit)), ".gitignore")
	apptest.Same(t, "commits with the provided file", r.Git("log", "--branches", "--oneline", "--", ".env"), "")
}

func TestTheSetUpCommandRunsBeforeTheAgentAndTheChecks(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit(".gitignore", ".env\nbuilt\n")
	r.Commit(".worktreeinclude", ".env\n")
	r.Write(".env", "MODE=test\n")
	setUp(r, "cat .env >> built")
	r.AddCheck("test", "cat built")
	createTask(r, "cp built $ROUND.txt; report", "--worktree")
	r.Do(dispatch...)
	r.Do("task", "review", taskID, "--decision", "CHANGES_REQUESTED", "--feedback", "More.")
	r.Do(dispatch...)
	done := task(r)
	apptest.Same(t, "what the agent found in round 2", r.Git("show", string(done.ImplementationCommit)+":2.txt"), "MODE=test")
	apptest.Same(t, "what the check found", checksOf(r, done.Work).Results[0].Output, "MODE=test\n")
	apptest.Same(t, "set up in the checkout", r.Exists("built"), false)
}

func TestWhatOnlyTheSetUpCommandWroteIsNotCommitted(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Sh("echo old > a.lock; cp a.lock b.lock; git add .; git commit -qm Locks")
	setUp(r, "for name in a.lock b.lock made used; do echo new > $name; done")
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-graph", apptest.Sub("a", "echo mine >> b.lock; echo mine >> used; report; exit"))))
	r.Do("graph", "dispatch", "task-graph", "a")
	done := r.SubtaskOf("task-graph", "a")
	apptest.Same(t, "the committed files", r.Git("diff", "--name-only", "main", string(done.ImplementationCommit)), "b.lock\nused")
	apptest.Same(t, "what is left uncommitted", len(done.Evidence[0].UncommittedPaths), 0)
}

func TestASetUpThatFailsOrHangsStartsNoAgent(t *testing.T) {
	t.Parallel()
	for ending, script := range map[string]string{"exited with code 4": "exit 4", "time limit": "wait"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			setUp(r, notesChild+"echo no network; "+script)
			r.Do("config", "set", "worktrees.setupTimeLimit", "2s")
			createTask(r, "echo a > a.txt; report", "--worktree")
			failure := r.Fails(schemas.CodeSetupFailed, dispatch...)
			apptest.Contains(t, "the failure", failure.Message+failure.Details, ending, "no network")
			wantChildGone(r)
			r.WantLaunches()
			apptest.Same(t, "the waiting host's folder goes", apptest.Eventually(func() bool {
				left, _ := os.ReadDir(r.Path(".git/agent-bus/sessions"))
				return len(left) == 0
			}), true)

			r.Do("config", "set", "worktrees.setup", "[]")
			r.Do("task", "resume", taskID)
			r.Do(dispatch...)
			r.Do(approve...)
		})
	}
}

func TestStoppingAGoalEndsItsSetUp(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("setup")
	setUp(r, notesChild+"read -r _ < $SCRATCH/gate-setup")
	running := r.Start(apptest.Goal()...)
	gate.Reached()
	r.Do("graph", "stop", apptest.GoalID)
	apptest.Same(t, "the run succeeded", running.Wait().Code == 0, false)
	wantChildGone(r)
	r.WantLaunches()
	r.Await(apptest.Is[schemas.WorktreeSetupEnded])
	apptest.Same(t, "the report blames it", strings.Contains(r.Run("report", apptest.GoalID).Stdout, schemas.SetupName), false)
}

func TestACommitThatBreaksTheSetUpFailsItsChecks(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	setUp(r, apptest.NoBad)
	r.AddCheck("test", "true")
	createGraph(r, apptest.Sub("a", badAtFirst))
	r.RunsTo(schemas.StopReadyForReview, "run", graphID)
	apptest.Contains(t, "the second brief", r.Brief("a", 2), schemas.SetupName, "a.txt:BAD")
}

func TestASecretInAProvidedFileIsMasked(t *testing.T) {
	t.Parallel()
	const secret = "hunter2hunter2"
	r := apptest.New(t)
	r.Commit(".gitignore", ".env\n")
	r.Commit(".worktreeinclude", ".env\n")
	r.Write(".env", "MODE=test\nexport DB_PASSWORD='"+secret+"' # local\n")
	const logIn = `. ./.env; echo "login $DB_PASSWORD in $MODE"`
	r.AddCheck("test", logIn)
	createTask(r, logIn+`; echo a > a.txt; coordinate-agents done --commit-all --summary "used $DB_PASSWORD"`, "--worktree")
	r.Do(dispatch...)
	done := task(r)
	result := checksOf(r, done.Work).Results[0]
	const masked = "login [REDACTED] in test"
	apptest.Contains(t, "the check's output", result.Output, masked)
	apptest.Contains(t, "its log", r.Read(result.LogPath), masked)
	apptest.Contains(t, "the agent's output", r.Run("session", "read", string(done.SessionID)).Stdout, masked)
	apptest.Same(t, "the secret in the journal", strings.Contains(r.Read(".git/agent-bus/journal.jsonl"), secret), false)
}
