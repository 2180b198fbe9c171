//go:build unix

package worktrees_test

import (
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestTheFolderSuitsTheRepository(t *testing.T) {
	t.Parallel()
	const inHome = "home/coordinate-agents-worktrees/repo-????????"
	for name, layout := range map[string]struct{ setUp, root, home, want string }{
		"plain":             {"true", "repo", "home", "repo.worktrees"},
		"hidden":            {"mv repo .repo", ".repo", "home", "repo.worktrees"},
		"in-a-node-project": {"mkdir node_modules", "repo", "home", inHome},
		"in-a-go-workspace": {"mkdir src; mv repo src; touch go.work", "src/repo", "home", inHome},
		"name-taken":        {"mkdir -p repo.worktrees/mine", "repo", "home", inHome},
		"name-is-a-link":    {"ln -s scratch repo.worktrees", "repo", "home", inHome},
		"linked":            {"git -C repo worktree add -q ../scratch/feature", "scratch/feature", "home", "repo.worktrees"},
		"bare":              {"git clone -q --bare repo store.git; git -C store.git worktree add -q ../scratch/main", "scratch/main", "home", "store.worktrees"},
		"submodule":         {"git init -q outer; git -C outer -c protocol.file.allow=always submodule -q add ../repo", "outer/repo", "home", inHome},
		"is-home":           {"cp home/.gitconfig repo; touch package.json", "repo", "repo", "repo.worktrees"},
		"holds-home":        {"cp -R home repo; touch package.json", "repo", "repo/home", "repo.worktrees"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := apptest.Empty(t, "repo")
			made.Git("init", "--quiet")
			made.Commit("README.md", "hello\n")
			top := made.In("..")
			shell(top, layout.setUp)
			r := top.In(layout.root).With("HOME=" + top.Path(layout.home))
			defer r.Shutdown()
			r.AddFake("fake")
			r.AddCheck("test", "true")

			folder := diagnosis(r, "worktrees").Details
			if matches, _ := filepath.Match(top.Path(layout.want), folder); !matches || r.Exists(folder) {
				t.Fatalf("want %s, not made yet, got %s", layout.want, folder)
			}
			apptest.Same(t, "the worktree", dispatchTask(r, "task-one"), filepath.Join(folder, "task-one"))
			apptest.Same(t, "the check's worktree", apptest.Recorded[schemas.ChecksStarted](r)[0].Directory, filepath.Join(folder, "__checks__/task-one/task"))
		})
	}
}

func TestTheFolderStaysTheSameForEveryCaller(t *testing.T) {
	r := begin(t)
	marker := r.Write("../package.json", "{}")
	folder := filepath.Dir(dispatchTask(r, "task-one"))
	r.Must(os.Remove(marker))
	r.Shutdown()
	r.Must(os.RemoveAll(filepath.Dir(folder)))

	other := r.With("COORDINATE_AGENTS_HOME=" + r.Scratch)
	other.Write(r.Scratch+"/.coordinate-agents/config.json", `{"version": 1}`)
	apptest.Same(t, "the folder", filepath.Dir(dispatchTask(other, "task-two")), folder)
}

func TestChecksStayOutsideWhereverAgentsWork(t *testing.T) {
	r := begin(t)
	r.Do("config", "set", "worktrees.dir", "trees")
	r.AddCheck("test", "true")
	apptest.Same(t, "the agent's worktree", dispatchTask(r, "task-one"), r.Path("trees/task-one"))
	apptest.Same(t, "the check's", apptest.Recorded[schemas.ChecksStarted](r)[0].Directory, r.Worktree("__checks__/task-one/task"))
	apptest.Contains(t, "the doctor's hint", diagnosis(r, "worktrees").Hint, "config unset worktrees.dir")
}

func TestTheDoctorNamesTheFolderThatGeminiHasToTrust(t *testing.T) {
	r := begin(t)
	r.Do("agent", "add", "gemini", "--adapter", "gemini-cli", "--command", "fake-agent")
	apptest.Contains(t, "the advice", diagnosis(r, "Gemini's trust").Details, "cd "+r.Worktree()+" && gemini")
	r.Must(os.Mkdir(r.Worktree(), 0o755))
	apptest.Same(t, "the worktree, once the advice is followed", dispatchTask(r, "task-one"), r.Worktree("task-one"))
}

func TestACopyLeavesTheOriginalsCheckRunning(t *testing.T) {
	r := begin(t)
	gate := r.Gate("check")
	r.AddCheck("test", `case $PWD in */repo.worktrees/*) gate check ;; esac; test -e "$PWD/a.txt"`)
	start(r, "echo a > a.txt; report; exit")
	gate.Reached()
	shell(r.In(".."), "cp -a repo copy")
	r.In("../copy").Do("graph", "status", id)
	apptest.Same(t, "the check's file exists", r.Exists(r.Worktree("__checks__", id, "a", "a.txt")), true)
	gate.Open()
}

func TestALaterCloneLeavesEarlierWorktreesAlone(t *testing.T) {
	r := begin(t)
	cloneAgain := func() {
		r.Shutdown()
		shell(r.In(".."), "git clone -q repo next; rm -rf repo; mv next repo")
		r.AddFake("fake")
	}
	folders := map[string]bool{}
	for range 3 {
		worktree := leaveDraft(r)
		folders[worktree] = true
		cloneAgain()
	}
	apptest.Same(t, "different worktrees", len(folders), 3)
	for worktree := range folders {
		apptest.Same(t, "an earlier draft", r.Read(worktree+"/draft"), "edit\n")
	}

	r.Must(os.RemoveAll(r.Worktree(id, "a")))
	apptest.Same(t, "the worktree, once the first folder holds none", dispatchTask(r, "task-one"), r.Worktree("task-one"))
}
