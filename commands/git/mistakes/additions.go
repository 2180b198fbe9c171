// Package mistakes finds what an agent's commits add that is seldom meant: conflict markers,
// nested repositories, links out of the worktree and provided files.
package mistakes

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/schemas"
)

// Additions are what commits add that is seldom meant.
type Additions struct {
	// StrayLinks are links to commits of nested repositories that are no
	// submodules. In any other checkout, each is an empty folder.
	StrayLinks []string
	// Marked are the files that gain a whole set of conflict markers.
	Marked []string
}

// linkLine is how a diff shows a link.
const linkLine = "Subproject commit "

// Added compares a commit with the one that it builds on.
func Added(ctx context.Context, t git.Tree, base, commit schemas.Commit) (added Additions, err error) {
	if base == commit {
		return added, nil
	}
	changes, err := t.ChangesWithLine(ctx, `<+([[:space:]]|$)|`+linkLine, "diff-tree", string(base), string(commit))
	if err != nil {
		return added, err
	}
	for _, c := range changes {
		if addsMarkers(ctx, t, markerSets, c, c.OldID) {
			added.Marked = append(added.Marked, c.Path)
		}
	}
	added.StrayLinks = strayLinks(ctx, t, changes, "--blob="+string(commit)+":.gitmodules")
	return added, nil
}

// strayLinks picks the new links for which the given .gitmodules names no place to clone from.
func strayLinks(ctx context.Context, t git.Tree, changes []git.Change, gitmodules string) []string {
	var stray []string
	for _, c := range changes {
		if c.NewMode == git.ModeGitlink && c.OldMode != git.ModeGitlink {
			stray = append(stray, c.Path)
		}
	}
	if stray == nil {
		return nil
	}
	sections := submodule.Sections(t.Script(ctx), gitmodules) // a file that is missing or broken names none
	return slices.DeleteFunc(stray, func(link string) bool {
		if sections[link] == "" {
			return false
		}
		// "git submodule add ./app" names the nested repository as its own source.
		url, _ := t.Git(ctx, "config", gitmodules, "--get", sections[link]+"url")
		itself := path.Clean(url) == link || (filepath.IsAbs(url) && platform.Inside(t.Dir, url))
		return url != "" && !itself
	})
}

// StagedLinks lists the stray links that the index has and base lacks. Those whose
// folder is no longer a repository are stale: they only keep Git from seeing its files.
func StagedLinks(ctx context.Context, t git.Tree, base schemas.Commit, keep func(path string) bool) (nested, stale []string, err error) {
	changes, err := t.ChangesWithLine(ctx, linkLine, "diff-index", "--cached", string(base))
	for _, link := range strayLinks(ctx, t, changes, submodule.GitmodulesFile) {
		switch {
		case !keep(link):
		case submodule.Populated(filepath.Join(t.Dir, link)):
			nested = append(nested, link)
		default:
			stale = append(stale, link)
		}
	}
	return nested, stale, err
}

// LinksInto lists the symbolic links that commit has gained since base, and that lead into one of tops from the tree.
func LinksInto(ctx context.Context, t git.Tree, base, commit schemas.Commit, tops []string) (links []string, err error) {
	s := t.Script(ctx)
	for _, c := range s.RawChanges(base, commit) {
		if c.NewMode != git.ModeLink {
			continue
		}
		end := text(ctx, t, c.NewID)
		if !filepath.IsAbs(end) {
			end = filepath.Join(t.Dir, filepath.Dir(c.Path), end)
			if platform.Inside(t.Dir, end) {
				continue
			}
		}
		if slices.ContainsFunc(tops, func(top string) bool { return platform.Inside(top, platform.RealPath(end)) }) {
			links = append(links, c.Path)
		}
	}
	return links, s.Err()
}

// CommittedProvided lists the provided files that any commit in from..to adds,
// even if a later one removes them.
func CommittedProvided(ctx context.Context, t git.Tree, from, to schemas.Commit) ([]string, error) {
	provided, err := t.Provided()
	if err != nil || len(provided) == 0 {
		return nil, err
	}
	s, added := t.Script(ctx), pathset.Set{}
	for _, commit := range s.Log(to, from) {
		for _, c := range commit.Changes {
			// A merge adds what none of its parents has.
			if strings.Trim(c.Status, "A") == "" && provided.Covers(c.Path) {
				added[c.Path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(added)), s.Err()
}
