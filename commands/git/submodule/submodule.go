// Package submodule lists submodules, and checks them out from local copies, without the network.
package submodule

import (
	"context"
	"path/filepath"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/schemas"
)

// Link is a submodule's entry in the index. One in conflict has several.
type Link struct {
	Path, Commit string
	unmerged     bool
}

// Links lists the submodules in the tree's index.
func Links(s *git.Script) (links []Link) {
	for _, entry := range s.List("ls-files", "--stage", "-z") {
		if rest, ok := strings.CutPrefix(entry, "160000 "); ok {
			facts, path, _ := strings.Cut(rest, "\t")
			commit, stage, _ := strings.Cut(facts, " ")
			links = append(links, Link{Path: path, Commit: commit, unmerged: stage != "0"})
		}
	}
	return links
}

// Populated reports whether a repository is checked out in dir.
func Populated(dir string) bool { return !disk.Missing(filepath.Join(dir, ".git")) }

// CheckOut checks out, at every depth, the submodules that are checked
// out in the user's tree. They are cloned from there, so no network is needed
// and the repository's configuration is not written. A commit that an agent made
// in a submodule is fetched from that agent's worktree.
func CheckOut(s *git.Script, checkout string) { Update(s, s.Tree.CheckoutOrHome(checkout), "", true) }

// Update works on the tree that lies at prefix in its worktree.
// Without clone, it only moves the submodules that are already there.
func Update(s *git.Script, checkout, prefix string, clone bool) {
	ctx, t := s.Ctx, s.Tree
	if disk.Missing(filepath.Join(t.Dir, ".gitmodules")) {
		return
	}
	sections := Sections(s, GitmodulesFile)
	for _, link := range Links(s) {
		sub, place := t.Inner(link.Path), filepath.Join(prefix, link.Path)
		section, source := sections[link.Path], filepath.Join(checkout, place)
		if s.Err() != nil || section == "" || (!Populated(sub.Dir) && (!clone || link.unmerged || !Populated(source))) {
			continue
		}
		if link.unmerged {
			FetchLocally(ctx, sub, link.Commit, checkout, place) // whoever resolves it needs both sides
			continue
		}
		update := git.Command{
			Args:   []string{"submodule", "--quiet", "update", "--no-fetch", "--checkout", "--", ":(literal)" + link.Path},
			Config: []string{"protocol.file.allow=always", section + "url=" + source, section + "active=true"},
		}
		switch err := t.Do(ctx, update); {
		case err == nil || !Populated(sub.Dir):
			s.Fail(err)
		case FetchLocally(ctx, sub, link.Commit, checkout, place):
			s.Run(update)
		default:
			s.Fail(schemas.Errorf(schemas.CodeGitFailed, "the submodule %s is at commit %s, which your own copy lacks", place, schemas.Commit(link.Commit).Short()).
				Because(schemas.Cause{Kind: schemas.CauseSubmoduleBehind, Path: source}))
		}
		Update(s.In(sub), checkout, place, clone)
	}
}

// GitmodulesFile is the option with which "git config" reads the tree's .gitmodules.
const GitmodulesFile = "--file=.gitmodules"

// Sections gives each path's "submodule.NAME." in the .gitmodules that an option of "git config" names.
func Sections(s *git.Script, gitmodules string) map[string]string {
	sections := map[string]string{}
	for _, entry := range s.Ask("config", "-z", gitmodules, "--get-regexp", `^submodule\..*\.path$`) {
		key, path, _ := strings.Cut(entry, "\n")
		sections[path] = strings.TrimSuffix(key, "path")
	}
	return sections
}

// FetchLocally reports whether a submodule has commit, once it has asked its twins at
// place in the user's checkout and in our other worktrees.
func FetchLocally(ctx context.Context, t git.Tree, commit, checkout, place string) bool {
	if t.HasCommit(ctx, commit) {
		return true
	}
	for _, top := range append([]string{checkout}, t.LinkedTrees(git.MarkedOurs)...) {
		if twin := t.Checkout(filepath.Join(top, place)); Populated(twin.Dir) && twin.HasCommit(ctx, commit) {
			fetch := git.Command{
				Args:   []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", twin.Dir, commit},
				Config: []string{"protocol.file.allow=always", "protocol.version=2"},
			}
			if t.Do(ctx, fetch) == nil {
				return true
			}
		}
	}
	return false
}

// Each continues the script in the checked-out submodules at every depth, outer ones first.
func Each(s *git.Script, visit func(sub *git.Script)) {
	if disk.Missing(filepath.Join(s.Tree.Dir, ".gitmodules")) {
		return
	}
	for _, link := range Links(s) {
		if sub := s.Tree.Inner(link.Path); disk.IsFolder(sub.Dir) && Populated(sub.Dir) {
			visit(s.In(sub))
			Each(s.In(sub), visit)
		}
	}
}
