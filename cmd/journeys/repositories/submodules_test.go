//go:build unix

package repositories_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// movesLib commits inside the submodule, and movesDeep inside the nested one too.
	movesLib  = "(cd lib && echo moved > lib.txt && git commit -qam Moved)"
	movesDeep = "(cd lib/deep && echo moved > deep.txt && git commit -qam Moved) && " + movesLib
)

func (p project) addSubmodule(from project, path string) {
	p.T.Helper()
	p.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", from.Root, path)
	p.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive")
	p.Git("commit", "--quiet", "--message=Add "+path)
}

// addLib gives the project the submodule lib, which has the submodule deep.
func (p project) addLib() {
	p.T.Helper()
	lib := p.upstream("lib")
	lib.addSubmodule(p.upstream("deep"), "deep")
	p.addSubmodule(lib, "lib")
}

// followHints runs the commands that cleanup offers, until it refuses no more.
func (p project) followHints() {
	p.T.Helper()
	for range 4 {
		if err := p.refusal(); err != nil {
			_, command, _ := strings.Cut(err.Hint, "with: ")
			p.shell(command)
		}
	}
	p.clean()
}

func TestAgentsSeeSubmodulesAtEveryDepth(t *testing.T) {
	p := begin(t)
	p.addLib()
	commit := p.journey(schemas.BaseGraph, does("a", "cat lib/lib.txt lib/deep/deep.txt > seen"))
	p.is("seen", p.Git("show", commit+":seen"), "lib\ndeep")
	p.task(movesLib)
	p.is("the task's changes", p.changed("HEAD~", "HEAD"), "[lib]")
}

func TestCleanupKeepsWorkInASubmodule(t *testing.T) {
	t.Parallel()
	p := project{apptest.Named(t, "it's $HOME")}
	p.addLib()
	p.create(schemas.BaseGraph, sub("a", "echo edit > lib/deep/deep.txt; exit"))
	p.fails("a", schemas.CodeAgentNoReport)
	p.kept("lib/deep is a submodule with uncommitted changes")
	p.at("a").shell(movesDeep)
	commit := p.at("a").in("lib/deep").Git("rev-parse", "HEAD")
	p.kept("which your own copy lacks")
	p.followHints()
	p.mentions("the user's copy", p.in("lib/deep").Git("for-each-ref", "refs/heads"), commit)
}

func TestAMovedPointerReachesDependentsAndIntegration(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.addLib()
		p.set("submodule.recurse=true")
		check := p.untouched()
		p.create(mode, does("a", movesDeep), writes("b"), does("c", "cat lib/lib.txt lib/deep/deep.txt > seen", "a", "b"))
		p.advance()
		commit := p.approve()
		want := map[schemas.BaseMode]string{schemas.BaseGraph: "lib\ndeep", schemas.BaseDependencies: "moved\nmoved"}
		p.is("seen", p.Git("show", commit+":seen"), want[mode])
		p.is("integrated", p.at(schemas.IntegrationID).Read("lib/deep/deep.txt"), "moved\n")
		p.kept("which your own copy lacks")
		p.followHints()
		p.is("kept", p.in("lib").Git("show", p.Git("rev-parse", commit+":lib")+":lib.txt"), "moved")
		check()
	})
}

func TestAConflictElsewhereKeepsAMovedPointer(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.addSubmodule(p.upstream("lib"), "lib")
		p.create(mode, does("a", movesLib+" && echo a > README.md"), does("b", "echo b > README.md"))
		p.advance()
		p.is("paths", p.Fails(schemas.CodeIntegrationConflict, "graph", "integrate", id).Paths, "[README.md]")
		p.at(schemas.IntegrationID).shell("echo both > README.md; git add --all")
		p.is("pointer", p.Git("rev-parse", p.approve("--continue")+":lib"), p.at("a").Git("rev-parse", "HEAD:lib"))
	})
}

func TestTwoMovesOfOnePointerConflict(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.addSubmodule(p.upstream("lib"), "lib")
		p.create(mode, does("a", movesLib), does("b", "git -C lib commit -q --allow-empty -m Other"))
		p.advance()
		p.is("paths", p.Fails(schemas.CodeIntegrationConflict, "graph", "integrate", id).Paths, "[lib]")
		theirs := p.at("b").Git("rev-parse", "HEAD:lib")
		p.at(schemas.IntegrationID).shell("git -C lib checkout -q " + theirs + "; git add lib")
		p.is("pointer", p.Git("rev-parse", p.approve("--continue")+":lib"), theirs)
		p.followHints()
	})
}

func TestARemovedSubmoduleIntegrates(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.addSubmodule(p.upstream("lib"), "lib")
		commit := p.journey(mode, does("a", "git rm -q lib"), writes("b"))
		p.is("changes", p.changed("HEAD", commit), "[.gitmodules b.txt lib]")
	})
}

func TestAnUninitialisedSubmoduleStaysEmpty(t *testing.T) {
	p := begin(t)
	p.addSubmodule(p.upstream("lib"), "lib")
	p.Git("submodule", "--quiet", "deinit", "lib")
	defer p.untouched()()
	p.create(schemas.BaseGraph, does("a", "ls -A lib > seen; echo work > lib/new.txt"))
	p.advance()
	p.is("seen", p.Git("show", p.approve()+":seen"), "")
	p.kept("lib", "not checked out")
	p.at("a").shell("rm lib/new.txt")
	p.clean()
}

func TestASubmoduleThatLagsBehindIsNamed(t *testing.T) {
	p := begin(t)
	lib := p.upstream("lib")
	p.addSubmodule(lib, "lib")
	p.Git("update-index", "--cacheinfo", "160000,"+lib.Commit("new.txt", "new\n")+",lib")
	p.Git("commit", "--quiet", "--message=Move lib")
	p.create(schemas.BaseGraph, does("a", "cp lib/new.txt seen"))
	p.mentions("the hint", p.fails("a", schemas.CodeGitFailed, "submodule lib", "lacks"), "fetch")
	p.nothingMade()
	p.in("lib").Git("fetch", "--quiet")
	graph[api.None](p, "resume")
	p.advance()
}

func TestASubmoduleAsTheRepository(t *testing.T) {
	outer := begin(t)
	outer.addSubmodule(outer.upstream("lib"), "lib")
	p := outer.in("lib")
	t.Cleanup(p.Shutdown)
	p.AddFake("fake")
	p.works(schemas.BaseDependencies)
	p.is("the outer status", outer.Git("status", "--porcelain=v2")[:10], "1 .M SC.. ")
}
