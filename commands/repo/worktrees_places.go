package repo

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
)

// usersFolder, in the user's home, holds the worktrees of repositories that have no room beside them.
const usersFolder = "coordinate-agents-worktrees"

// projectFiles make a folder part of a project, for the tools that look for them in parent folders.
var projectFiles = []string{
	".git", ".hg", ".jj", ".svn",
	"package.json", "node_modules", "pnpm-workspace.yaml", "tsconfig.json", "deno.json",
	"go.work", "go.mod", "Cargo.toml",
	"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py",
	"Gemfile", "composer.json", "pom.xml", "settings.gradle", "settings.gradle.kts", "Directory.Build.props", "MODULE.bazel",
}

// UniqueName names a folder of this repository's among those of others.
func (r Repo) UniqueName() string {
	return fmt.Sprintf("%s-%.4x", r.folderName(), sha256.Sum256([]byte(r.Common)))
}

// worktreePlaces lists where the folder for worktrees could be, best first. None
// is inside the repository. home is the user's.
func (r Repo) worktreePlaces(home string) []string {
	// Names are numbered, since a repository that was at this path before may have left worktrees.
	const numbersMax = 20
	parent := filepath.Dir(r.Home)
	unique := r.UniqueName()
	sibling := filepath.Join(parent, r.folderName()+".worktrees")

	var places []string
	addNumbered := func(place string) {
		places = append(places, place)
		for number := 2; number <= numbersMax; number++ {
			places = append(places, fmt.Sprint(place, "-", number))
		}
	}
	if platform.MountOf(parent) == platform.MountOf(r.Home) && !inProject(parent) {
		places = append(places, sibling)
	}
	if users := platform.RealPath(filepath.Join(home, usersFolder)); filepath.IsAbs(home) && platform.Exists(home) && !r.holds(users) {
		addNumbered(filepath.Join(users, unique))
	}
	if !r.holds(parent) {
		places = append(places, sibling)
	}
	addNumbered(filepath.Join(platform.RealPath(platform.LastingTempDir()), usersFolder+"-"+unique))
	return places
}

// folderName is the repository's name, without a leading dot: some agents fail below a hidden folder.
func (r Repo) folderName() string {
	const lettersMax = 50
	name := []rune(strings.Trim(strings.TrimSuffix(filepath.Base(r.Home), ".git"), `./\`))
	return cmp.Or(string(name[:min(len(name), lettersMax)]), "repository")
}

// holds reports whether path is in the repository, or in any of its working trees.
func (r Repo) holds(path string) bool {
	for dir := range upward(path) {
		if dir == r.Home || dir == r.Common {
			return true
		}
		if gitDir, found := GitDir(dir); found {
			if other, err := at(dir, gitDir); err == nil && other.Common == r.Common {
				return true
			}
		}
	}
	return false
}

func inProject(path string) bool {
	for dir := range upward(path) {
		if slices.ContainsFunc(projectFiles, func(name string) bool { return platform.Exists(filepath.Join(dir, name)) }) {
			return true
		}
	}
	return false
}

// upward yields path, and each folder above it.
func upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}
