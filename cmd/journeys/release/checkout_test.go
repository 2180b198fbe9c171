//go:build unix

package release_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// usersState is what is staged, what is not, and what is untracked, with its content.
func usersState(r *apptest.Repo) string {
	state := r.Git("diff", "--cached") + "\n--\n" + r.Git("diff")
	for name := range strings.FieldsSeq(r.Git("ls-files", "--others", "--exclude-standard")) {
		state += "\n" + name + ": " + r.Read(name)
	}
	return state
}

// inEachPlace runs a test with main checked out where the commands run, and in another worktree.
func inEachPlace(t *testing.T, test func(t *testing.T, r, holder *apptest.Repo)) {
	t.Parallel()
	for _, place := range []string{"here", "elsewhere"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.Commit("notes", "one\n")
			holder := r
			if place == "elsewhere" {
				r.Git("switch", "--quiet", "--create", "side")
				r.Git("worktree", "add", "--quiet", r.Scratch+"/other", "main")
				holder = r.In(r.Scratch + "/other")
			}
			test(t, r, holder)
		})
	}
}

func TestUncommittedWorkSurvivesAGoalAndItsLanding(t *testing.T) {
	for _, moved := range []bool{false, true} {
		t.Run(fmt.Sprint("moved=", moved), func(t *testing.T) {
			inEachPlace(t, func(t *testing.T, r, holder *apptest.Repo) {
				holder.Write("notes", "staged\n")
				holder.Write("new", "staged\n")
				holder.Git("add", "notes", "new")
				holder.Write("notes", "unstaged\n")
				holder.Write("untracked", "mine\n")
				before := usersState(holder)
				r.AddCheck("test", "! [ -e untracked ]")
				commit, _ := approvedGoal(r)
				r.Do(authorize...)
				if moved {
					addCommit(r, "main")
				}
				apptest.Same(t, "merged", landed(r, "--into", "main").Landing.Merged, moved)
				holder.Git("merge-base", "--is-ancestor", commit, "HEAD")
				apptest.Same(t, "the user's changes", usersState(holder), before)
				apptest.Same(t, "the work in the checkout", holder.Read("README.md")+holder.Read("a.txt"), "edited\na\n")
				apptest.Same(t, "the work is where the command ran", r.Exists("a.txt"), r == holder)
				apptest.Same(t, "stashes", r.Git("stash", "list"), "")
			})
		})
	}
}

func TestALandingNamesTheUncommittedWorkInItsWay(t *testing.T) {
	inEachPlace(t, func(t *testing.T, r, holder *apptest.Repo) {
		commit, _ := authorizedTask(r)
		refused := func(path string) {
			t.Helper()
			before := tip(r) + usersState(holder)
			apptest.Contains(t, "the refusal", r.Fails(schemas.CodeDirtyWorktree, "release", "land", id, "--into", "main").Message, path)
			apptest.Same(t, "the branch and the checkout", tip(r)+usersState(holder), before)
			apptest.Same(t, path, holder.Read(path), "mine\n")
		}
		holder.Write("README.md", "mine\n")
		refused("README.md")
		holder.Git("add", "README.md")
		refused("README.md")
		holder.Git("reset", "--quiet", "--hard")
		holder.Write("a.txt", "mine\n")
		refused("a.txt")
		r.Write(".git/info/exclude", r.Read(".git/info/exclude")+"\na.txt\n")
		refused("a.txt")

		r.Must(os.Remove(holder.Path("a.txt")))
		landed(r, "--into", "main")
		apptest.Same(t, "the branch", tip(r), commit)
	})
}
