//go:build unix

package worktrees_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

func TestEditsAreKeptWhenTheRepositoryMoves(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]struct{ script, root, folder string }{
		"renamed":            {"mv src/repo src/new; git -C src/new worktree prune", "src/new", "src/repo.worktrees"},
		"to-another-disk":    {"cp -a src/repo scratch/new; rm -rf src/repo", "scratch/new", "src/repo.worktrees"},
		"and-replaced":       {"mv src/repo src/new; git clone -q src/new src/repo", "src/new", "src/repo.worktrees"},
		"with-its-parent":    {"mv src code", "code/repo", "code/repo.worktrees"},
		"and-pruned":         {"mv src code; git -C code/repo worktree prune", "code/repo", "code/repo.worktrees"},
		"without-the-folder": {"mv src/repo src/new; rm -r src/repo.worktrees", "src/new", "src/new.worktrees"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.Named(t, "src/repo")
			worktree := leaveDraft(r)
			r.Shutdown()
			want := "edit"
			if name != "without-the-folder" {
				want = "later than any save"
				r.Write(worktree+"/draft", want)
				r.Write(worktree+"/cache/.gitignore", "*")
			}
			top := r.In("../..")
			shell(top, move.script)
			moved := top.In(move.root)

			apptest.Same(t, "the draft", moved.Git("show", finish(moved)+":draft"), want)
			apptest.Same(t, "the worktree", string(moved.SubtaskOf(id, "a").WorktreePath), top.Path(move.folder+"/"+id+"/a"))
			apptest.Same(t, "the ignored files stay", top.Exists(move.folder+"/"+id+"/a/cache"), name != "without-the-folder")
		})
	}
}

func TestNoTwoAgentsShareAWorktreeAfterARename(t *testing.T) {
	r := begin(t)
	gate := r.Gate("work")
	start(r, "[ $ROUND = 1 ] && echo edit > draft && gate work; report; exit")
	gate.Reached()
	first := *apptest.Get[api.SessionListResult](r, "session", "list").Sessions[0].PID
	shell(r.In(".."), "mv repo new; git -C new worktree prune")
	moved := r.In("../new")

	apptest.Same(t, "the draft", moved.Git("show", finish(moved)+":draft"), "edit")
	apptest.Same(t, "the first agent lives", apptest.Alive(first), false)
	apptest.Same(t, "something is at the old path", r.Exists("."), false)
}

func TestCleanupSavesEditsInAChosenFolderAfterARename(t *testing.T) {
	r := begin(t)
	r.Do("config", "set", "worktrees.dir", r.Scratch)
	worktree := leaveDraft(r)
	r.Shutdown()
	r.Write(worktree+"/draft", "later than any save")
	shell(r.In(".."), "mv repo new")
	moved := r.In("../new")

	saved := apptest.Get[api.GraphRecoveryResult](moved, "graph", "cleanup", id).Outcomes[0].SavedRef
	apptest.Same(t, "the saved draft", moved.Git("show", saved+":draft"), "later than any save")
}

func TestWorkLandsInARenamedRepository(t *testing.T) {
	r := begin(t)
	r.AddCheck("test", "true")
	leaveDraft(r)
	r.Shutdown()
	shell(r.In(".."), "mv repo new")
	moved := r.In("../new")

	finish(moved)
	land(moved)
	apptest.Same(t, "the draft", moved.Read("draft"), "edit\n")
}
