package git

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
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
func (t Tree) Added(ctx context.Context, base, commit schemas.Commit) (added Additions, err error) {
	if base == commit {
		return added, nil
	}
	changes, err := t.changesWithLine(ctx, `<+([[:space:]]|$)|`+linkLine, "diff-tree", string(base), string(commit))
	if err != nil {
		return added, err
	}
	for _, c := range changes {
		if t.addsMarkers(ctx, markerSets, c, c.oldID) {
			added.Marked = append(added.Marked, c.path)
		}
	}
	added.StrayLinks = t.strayLinks(ctx, changes, "--blob="+string(commit)+":.gitmodules")
	return added, nil
}

// strayLinks picks the new links for which the given .gitmodules names no place to clone from.
func (t Tree) strayLinks(ctx context.Context, changes []change, gitmodules string) []string {
	var stray []string
	for _, c := range changes {
		if c.newMode == modeGitlink && c.oldMode != modeGitlink {
			stray = append(stray, c.path)
		}
	}
	if stray == nil {
		return nil
	}
	sections, _ := t.submoduleSections(ctx, gitmodules) // a file that is missing or broken names none
	return slices.DeleteFunc(stray, func(link string) bool {
		if sections[link] == "" {
			return false
		}
		// "git submodule add ./app" names the nested repository as its own source.
		url, _ := t.git(ctx, "config", gitmodules, "--get", sections[link]+"url")
		itself := path.Clean(url) == link || (filepath.IsAbs(url) && platform.Inside(t.Dir, url))
		return url != "" && !itself
	})
}

// StagedLinks lists the stray links that the index has and base lacks. Those whose
// folder is no longer a repository are stale: they only keep Git from seeing its files.
func (t Tree) StagedLinks(ctx context.Context, base schemas.Commit, keep func(path string) bool) (nested, stale []string, err error) {
	changes, err := t.changesWithLine(ctx, linkLine, "diff-index", "--cached", string(base))
	for _, link := range t.strayLinks(ctx, changes, gitmodulesFile) {
		switch {
		case !keep(link):
		case populated(filepath.Join(t.Dir, link)):
			nested = append(nested, link)
		default:
			stale = append(stale, link)
		}
	}
	return nested, stale, err
}

// Untrack takes paths out of the index, and leaves their files.
func (t Tree) Untrack(ctx context.Context, paths []string) error {
	return t.updateIndex(ctx, paths, "--force-remove")
}

// LinksInto lists the symbolic links that commit has gained since base, and that lead into one of tops from the tree.
func (t Tree) LinksInto(ctx context.Context, base, commit schemas.Commit, tops []string) (links []string, err error) {
	changes, err := t.changes(ctx, base, commit)
	for _, c := range changes {
		if c.newMode != modeLink {
			continue
		}
		end := t.text(ctx, c.newID)
		if !filepath.IsAbs(end) {
			end = filepath.Join(t.Dir, filepath.Dir(c.path), end)
			if platform.Inside(t.Dir, end) {
				continue
			}
		}
		if slices.ContainsFunc(tops, func(top string) bool { return platform.Inside(top, platform.RealPath(end)) }) {
			links = append(links, c.path)
		}
	}
	return links, err
}

// Mentions reports whether a file of commit has word.
func (c *Client) Mentions(ctx context.Context, commit schemas.Commit, word string) bool {
	_, err := c.home().git(ctx, "grep", "--quiet", "-I", "--word-regexp", "--fixed-strings", "-e", word, string(commit), "--")
	return err == nil
}
