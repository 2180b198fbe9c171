//go:build unix

package repositories_test

import (
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestKindsOfRepository(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]string{
		"shallow":          `git clone -q --depth=1 "file://$SCRATCH/up" .`,
		"sha256":           `git init -q --object-format=sha256; git commit -q --allow-empty -m Start`,
		"detached":         `git clone -q "$SCRATCH/up" .; git checkout -q --detach HEAD~`,
		"separate":         `git clone -q --separate-git-dir="$SCRATCH/store" "$SCRATCH/up" .`,
		"no-identity":      `git clone -q "$SCRATCH/up" .; rm ~/.gitconfig; git config user.useConfigOnly true`,
		"worktree-of-bare": `git clone -q --bare "$SCRATCH/up" ../bare.git; git -C ../bare.git worktree add -q ../repo main; git config --global safe.bareRepository explicit`,
	} {
		t.Run(name, func(t *testing.T) {
			p := blank(t)
			p.upstream("up").Commit("second.txt", "second\n")
			p.shell(setUp)
			p.AddFake("fake")
			p.works(schemas.BaseDependencies)
		})
	}
}

func TestOddRepositoryPaths(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"colon": "a:b/c:d", "quotes": `it's "x" $y \z`, "newline": "two\nlines", "glob": "-[a]*"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project{apptest.Named(t, path)}.works(schemas.BaseGraph)
		})
	}
}

func TestARepositoryBehindASymlink(t *testing.T) {
	p := begin(t)
	link := filepath.Join(p.Scratch, "link")
	p.Must(os.Symlink(p.Root, link))
	project{p.In(link).With("PWD=" + link)}.works(schemas.BaseGraph)
}

func TestALinkedWorktreeIsTheStartingPoint(t *testing.T) {
	main := begin(t)
	defer main.untouched()()
	main.Git("worktree", "add", "--quiet", "-b", "feature", "../feature")
	p := main.in("../feature")
	p.Commit("feature.txt", "feature\n")
	p.works(schemas.BaseGraph)
}

// The main working tree of these layouts is written nowhere in Git's directory.
func TestEveryWorktreeFindsTheSameProject(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]string{
		"separate": `git clone -q --separate-git-dir="$SCRATCH/store" "$SCRATCH/up" .`,
		"bare":     `git clone -q --bare "$SCRATCH/up" ../bare.git; git -C ../bare.git worktree add -q ../repo main`,
	} {
		t.Run(name, func(t *testing.T) {
			p := blank(t)
			p.upstream("up")
			p.shell(setUp + "; git worktree add -q ../other")
			p.AddFake("fake")
			p.create(schemas.BaseGraph, writes("a"), writes("b", "a"))
			first := string(graph[api.GraphDispatchResult](p, "dispatch", "a").Subtask.WorktreePath)
			for _, dir := range []string{first, "../other"} {
				p.Do("daemon", "stop")
				second := p.in(dir).advance().Subtasks[1].WorktreePath
				p.is("place", filepath.Dir(string(second)), filepath.Dir(first))
			}
			p.approve()
			p.clean()
		})
	}
}

func TestSparseCheckoutsStaySparse(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.Commit("in/old", "in\n")
		p.Commit("out/old", "out\n")
		p.Git("sparse-checkout", "set", "in")
		commit := p.journey(mode, does("a", "ls */old > in/seen; mkdir out; echo new > out/new"), writes("b"))
		p.is("changes", p.changed("HEAD", commit), "[b.txt in/seen out/new]")
		p.is("seen", p.Git("show", commit+":in/seen"), "in/old")
		p.task("mkdir out; echo t > out/t")
		p.is("the task's changes", p.changed("HEAD~", "HEAD"), "[out/t]")
	})
}

func TestCommandsInsideAHookIgnoreItsVariables(t *testing.T) {
	p := begin(t)
	project{p.With("GIT_DIR=.git", "GIT_INDEX_FILE="+p.Path(".git/index"), "GIT_PREFIX=", "GIT_ICASE_PATHSPECS=1")}.works(schemas.BaseGraph)
}

func TestNoRepositoryAndNoCommit(t *testing.T) {
	p := blank(t)
	input := p.input(schemas.BaseGraph, writes("a"))
	p.mentions("the hint", p.Fails(schemas.CodeNotARepository, "graph", "create", "--input", input).Hint, "git init")
	p.is("made", p.Exists(".agent-bus"), false)

	p.Git("init", "--quiet")
	p.AddFake("fake")
	p.mentions("graph", p.Fails(schemas.CodeGitFailed, "graph", "create", "--input", input).Message, "no commit yet")
	p.Do("task", "create", "Early", "--implementer", "fake", "--spec", "RUN: exit")
	p.mentions("task", p.Fails(schemas.CodeGitFailed, "task", "dispatch").Message, "no commit yet")
	p.nothingMade()
	p.is("launches", p.Launches(), "[]")
}

func TestABranchInTheWayIsNamedAndKept(t *testing.T) {
	p := begin(t)
	p.Git("branch", "coordinate-agents")
	err := p.Fails(schemas.CodeWorktreeConflict, "graph", "create", "--input", p.input(schemas.BaseGraph, writes("a")))
	p.mentions("the error", err.Message, "coordinate-agents")
	p.nothingMade()
	p.task("echo t > t.txt")

	p.Git("branch", "--move", "coordinate-agents", "mine")
	p.create(schemas.BaseGraph, writes("a"))
	const late = "coordinate-agents/" + id + "/a"
	p.Git("branch", late)
	project{p.With("LC_ALL=C.UTF-8", "LANGUAGE=ru")}.fails("a", schemas.CodeGitFailed, late)
	p.noWorktrees()
	p.is("the user's branch", p.Git("branch", "--list", late), late)
}

// move renames the repository's folder, with no daemon running.
func (p project) move() project {
	p.Shutdown()
	p.Must(os.Rename(p.Root, p.Root+"-moved"))
	return p.in(p.Root + "-moved")
}

func TestAGraphGoesOnInAMovedRepository(t *testing.T) {
	p := begin(t)
	p.addSubmodule(p.upstream("lib"), "lib")
	p.create(schemas.BaseDependencies, writes("a"), does("b", "[ $ROUND = 1 ] && cp lib/lib.txt draft && exit; cat draft lib/lib.txt > b.txt", "a"))
	graph[api.None](p, "dispatch", "a")
	p.fails("b", schemas.CodeAgentNoReport)

	p = p.move()
	p.is("saved", p.Git("show", p.clean()+":draft"), "lib")
	graph[api.None](p, "resume")
	p.advance()
	p.is("b.txt", p.Git("show", p.approve()+":b.txt"), "lib\nlib")
	p.clean()
}

func TestATaskWhoseWorktreeWasRemovedSaysSo(t *testing.T) {
	p := begin(t)
	p.Git("worktree", "add", "--quiet", "../feature")
	feature := p.in("../feature")
	feature.Do("task", "create", "Late", "--implementer", "fake", "--spec", "RUN: exit")
	p.Git("worktree", "remove", "../feature")
	p.mentions("the error", p.Fails(schemas.CodeNotARepository, "task", "dispatch").Message, feature.Root, "removed")
}
