//go:build unix

package worktrees_test

import (
	"os"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// awaitAutosave waits until the autosave has a file with that content.
func awaitAutosave(r *apptest.Repo, file, content string) {
	r.T.Helper()
	if !apptest.Eventually(func() bool { return r.Launch(r.Command("git", "show", autosave+":"+file)).Wait().Stdout == content }) {
		r.T.Fatalf("%s never had %q in %s", autosave, content, file)
	}
}

func ownRefs(r *apptest.Repo) string {
	return r.Git("for-each-ref", "--format=%(refname)", "refs/coordinate-agents/autosave", "refs/coordinate-agents/saved")
}

// loseMachine ends the daemon and the agent with no time to save, and deletes the worktrees.
func loseMachine(r *apptest.Repo) {
	r.T.Helper()
	session := apptest.Get[api.SessionListResult](r, "session", "list").Sessions[0]
	r.KillDaemon()
	r.Must(os.RemoveAll(r.Worktree()))
	r.Kill(*session.PID)
	r.Await(apptest.Is[schemas.WorkFailed])
}

func TestEachTurnIsSavedWithoutDisturbingTheAgent(t *testing.T) {
	r := begin(t)
	r.Commit(".worktreeinclude", ".env\n")
	r.Write(".git/info/exclude", ".agent-bus/\n.env\n")
	r.Write(".env", "PASSWORD=secret\n")
	first, second, third := r.Gate("first"), r.Gate("second"), r.Gate("third")
	worktree := r.In(start(r, "echo '!.env' > .gitignore; echo staged > README.md; git add README.md .env; echo one > README.md; git init -q nested; "+
		"dd if=/dev/zero of=large bs=1 count=1 seek=20000000; gate first; echo two | cat > draft; echo again; gate second; "+
		"rm -rf nested large; git rm -qf .env; git add -A; git commit -qm Work; echo again; gate third"))
	first.Reached()
	index := worktree.Git("rev-parse", "--git-path", "index")
	state := func() string { return r.Read(index) + worktree.Git("rev-parse", "HEAD") }
	before := state()
	awaitAutosave(r, "README.md", "one\n")

	first.Open()
	awaitAutosave(r, "draft", "two\n")
	apptest.Same(t, "the saved files", r.Git("ls-tree", "--name-only", autosave), ".gitignore\n.worktreeinclude\nREADME.md\ndraft")
	apptest.Same(t, "our refs", ownRefs(r), autosave)
	apptest.Same(t, "the agent's index and HEAD", state(), before)

	second.Open()
	third.Reached()
	if !apptest.Eventually(func() bool { return ownRefs(r) == "" }) {
		t.Error("the autosave outlasted the commit")
	}
}

func TestEditsComeBackWhenTheFolderIsGone(t *testing.T) {
	t.Parallel()
	for name, first := range map[string][]string{"dispatch": {"status"}, "cleanup": {"graph", "cleanup", id}} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			gate := r.Gate("work")
			start(r, "[ $ROUND = 1 ] && rm README.md && echo edit > draft && gate work; report; exit")
			gate.Reached()
			awaitAutosave(r, "draft", "edit\n")
			loseMachine(r)

			r.Do(first...)
			apptest.Same(t, "the work", r.Git("diff", "--name-status", "main", finish(r)), "D\tREADME.md\nA\tdraft")
			apptest.Same(t, "the saved draft", r.Git("show", r.SubtaskOf(id, "a").SavedRef+":draft"), "edit")
		})
	}
}

func TestASessionThatEndsIsSaved(t *testing.T) {
	r := begin(t)
	leaveDraft(r)
	r.Must(os.RemoveAll(r.Worktree()))
	apptest.Same(t, "the draft", r.Git("show", finish(r)+":draft"), "edit")
}

func TestIgnoredSourceFilesAreSavedToo(t *testing.T) {
	r := begin(t)
	r.Commit(".gitignore", "lib/\n")
	start(r, "mkdir -p src/lib; echo code > src/lib/util.js; exit 1")
	awaitAutosave(r, "src/lib/util.js", "code\n")
}

func TestAStaleSaveDoesNotComeBack(t *testing.T) {
	r := begin(t)
	worktree := r.In(leaveDraft(r))
	apptest.Same(t, "our refs", ownRefs(r), autosave)
	worktree.Commit("draft", "final\n")
	r.Must(os.RemoveAll(r.Worktree()))

	apptest.Same(t, "the draft", r.Git("show", finish(r)+":draft"), "final")
	r.Do("graph", "cleanup", id)
	apptest.Same(t, "our refs at the end", ownRefs(r), "")
}
