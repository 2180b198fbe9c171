//go:build unix

package worktrees_test

import (
	"path/filepath"
	"testing"

	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/schemas"
)

func TestScratchIsDetachedAndFilled(t *testing.T) {
	f := gittest.New(t, gittest.WithSubmodule)
	f.Sh(`printf '#!/bin/sh\necho hook >ran\n' >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`)
	f.Equal(f.In(f.Scratch().Dir, "cat a lib/l; git branch --show-current; test -e ran || echo no hook"), "a\n1\nno hook")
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
			f := gittest.New(t, "")
			f.Sh("git worktree add -q ../test; rm -r ../test")
			tree := f.Scratch()
			f.In(tree.Dir, "E="+schemas.ShellLine(tree.GitDir)+"\n"+damage)
			f.OK(worktrees.RemoveScratch(f.Client, tree.Dir))
			f.OK(worktrees.RemoveScratch(f.Client, tree.Dir))
			f.Equal(f.Sh("find .agent-bus; ls .git/worktrees; git status --short"), ".agent-bus\n.agent-bus/worktrees\n.agent-bus/worktrees/t\ntest")
			f.Scratch()
		})
	}
}

func TestRemoveScratchLeavesOtherTrees(t *testing.T) {
	f := gittest.New(t, "")
	kept := f.Scratch()
	other, err := worktrees.AddScratch(t.Context(), f.Client, kept.Dir+" 2", f.Rev("main"), f.Dir)
	f.OK(err)
	f.OK(worktrees.RemoveScratch(f.Client, other.Dir))
	f.Equal(f.In(kept.Dir, "cat a; ls $HOME/home/.git/worktrees"), "a\ntest")
	f.Sh("git worktree add -q ../mine")
	f.Fails(worktrees.RemoveScratch(f.Client, filepath.Join(f.Top, "mine")), schemas.CodeWorktreeConflict)
	f.Fails(worktrees.RemoveScratch(f.Client, f.Dir), schemas.CodeWorktreeConflict)
}
