//go:build unix

package git

import (
	"path/filepath"
	"testing"

	"coordinate-agents/schemas"
)

const scratchPlace = ".agent-bus/worktrees/t/__checks__/1/test"

func (f *fixture) scratch() Tree {
	f.Helper()
	tree, err := f.AddScratch(f.Context(), filepath.Join(f.dir, scratchPlace), f.rev("main"), f.dir)
	f.ok(err)
	return tree
}

func TestScratchIsDetachedAndFilled(t *testing.T) {
	f := newFixture(t, withSubmodule)
	f.sh(`printf '#!/bin/sh\necho hook >ran\n' >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`)
	f.equal(f.in(f.scratch().Dir, "cat a lib/l; git branch --show-current; test -e ran || echo no hook"), "a\n1\nno hook")
}

func TestRemoveScratchInAnyState(t *testing.T) {
	for name, damage := range map[string]string{
		"whole":          "",
		"read-only":      "chmod -R a-w .",
		"wrecked link":   "echo junk >.git",
		"own repository": "rm .git; git init -q",
		"folder gone":    `rm -r "$PWD"`,
		"now a link":     `p=$PWD; cd ..; rm -r "$p"; ln -s "$HOME/home" "$p"`,
		"not yet marked": `rm -r a b d "$E"/coordinate-agents*; echo initializing >"$E/locked"`,
		"not yet linked": `rm -r a b d .git "$E"/*; echo initializing >"$E/locked"`,
		"half removed":   `mv "$PWD" ../.test.removing`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			f.sh("git worktree add -q ../test; rm -r ../test")
			tree := f.scratch()
			f.in(tree.Dir, "E="+schemas.ShellLine(tree.gitDir)+"\n"+damage)
			f.ok(f.RemoveScratch(tree.Dir))
			f.ok(f.RemoveScratch(tree.Dir))
			f.equal(f.sh("find .agent-bus; ls .git/worktrees; git status --short"), ".agent-bus\n.agent-bus/worktrees\n.agent-bus/worktrees/t\ntest")
			f.scratch()
		})
	}
}

func TestRemoveScratchLeavesOtherTrees(t *testing.T) {
	f := newFixture(t, "")
	kept := f.scratch()
	other, err := f.AddScratch(t.Context(), kept.Dir+" 2", f.rev("main"), f.dir)
	f.ok(err)
	f.ok(f.RemoveScratch(other.Dir))
	f.equal(f.in(kept.Dir, "cat a; ls $HOME/home/.git/worktrees"), "a\ntest")
	f.sh("git worktree add -q ../mine")
	f.fails(f.RemoveScratch(filepath.Join(f.top, "mine")), schemas.CodeWorktreeConflict)
	f.fails(f.RemoveScratch(f.dir), schemas.CodeWorktreeConflict)
}
