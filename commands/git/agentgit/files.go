package agentgit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/schemas"
)

// updateFiles brings the private repository's files, other than its refs, up to date.
func (w *mirror) updateFiles(ctx context.Context) error {
	users, _ := os.ReadFile(filepath.Join(w.real.Repo.Common, "config"))
	if origin := fmt.Sprintf("%x %s", sha256.Sum256(users), w.SaveTo); origin != w.seen.Origin {
		if err := w.copySettings(ctx); err != nil {
			return err
		}
		w.seen.Origin = origin
	}
	return errors.Join(w.enforceSettings(), w.linkShared())
}

// copySettings copies the user's configuration and hooks, except over a file that the agent has changed.
func (w *mirror) copySettings(ctx context.Context) (err error) {
	s := w.real.Script(ctx)
	files := w.configFiles(s.Configuration("--no-includes"))
	if s.Err() != nil {
		return s.Err()
	}
	common := w.real.Repo.Common
	for _, name := range []string{"shallow", "info/exclude", "info/attributes", "info/grafts"} {
		if data, err := os.ReadFile(filepath.Join(common, name)); err == nil {
			files[name] = string(data)
		}
	}
	// A hook may find its helpers by its own path, so it is run where it is.
	for _, hook := range disk.Names(filepath.Join(common, "hooks")) {
		if path := filepath.Join(common, "hooks", hook); filepath.Ext(path) == "" {
			files["hooks/"+hook] = fmt.Sprintf("#!/bin/sh\n[ ! -x %s ] || exec %[1]s \"$@\"\n", schemas.ShellLine(path))
		}
	}
	for _, folder := range []string{"refs", "info", "hooks"} {
		err = errors.Join(err, os.MkdirAll(w.path(folder), 0o700))
	}
	for name, text := range files {
		if now := disk.Text(w.path(name)); now == w.seen.Copied[name] && now != text {
			err = errors.Join(err, disk.WriteWithMode(w.path(name), []byte(text), 0o700, false))
			w.seen.Copied[name] = text
		}
	}
	return err
}

// configFiles words the user's settings as the files "system", "global" and "config".
func (w *mirror) configFiles(settings []git.Setting) map[string]string {
	files := map[string]string{"config": git.Setting{Key: "core.repositoryformatversion", Value: "1"}.String()}
	ofTheReal := regexp.MustCompile(`^core\.(repositoryformatversion|bare|worktree)$|^extensions\.(refstorage|relativeworktrees|worktreeconfig)$`)
	include := regexp.MustCompile(`^include(if\..*)?\.path$`)
	for _, s := range settings {
		if include.MatchString(s.Key) && !strings.HasPrefix(s.Value, "~") && !filepath.IsAbs(s.Value) {
			s.Value = filepath.Join(filepath.Dir(s.File), s.Value)
		}
		switch {
		case s.Scope == "system", s.Scope == "global":
			files[s.Scope] += s.String()
		case (s.Scope == "local" || s.Scope == "worktree") && !ofTheReal.MatchString(s.Key):
			files["config"] += s.String()
		}
	}
	files["config"] += w.requiredSettings()
	return files
}

// requiredSettings words the settings without which the private repository would harm the real one.
func (w *mirror) requiredSettings() (text string) {
	for _, s := range []git.Setting{
		// Its refs do not hold all that the user needs of the objects, so it must never delete any.
		{Key: "extensions.preciousObjects", Value: "true"},
		{Key: "gc.auto", Value: "0"}, {Key: "maintenance.auto", Value: "false"}, {Key: "gc.writeCommitGraph", Value: "false"},
		{Key: "core.bare", Value: "false"}, {Key: "core.worktree", Value: w.Dir}, {Key: "core.fsmonitor", Value: "false"}, {Key: "core.splitIndex", Value: "false"},
		{Key: "lfs.storage", Value: filepath.Join(w.real.Repo.Common, "lfs")},
	} {
		text += s.String()
	}
	return text
}

// enforceSettings repeats those settings if the agent has taken one away, or the repository has moved.
func (w *mirror) enforceSettings() error {
	config, err := os.ReadFile(w.path("config"))
	needs := w.requiredSettings()
	lacks := func(line string) bool { return !strings.Contains(string(config), line) }
	if cmp.Or(w.seen.Needs, needs) != needs || slices.ContainsFunc(slices.Collect(strings.Lines(needs)), lacks) {
		err = platform.WriteFile(w.path("config"), append(config, needs...), false)
	}
	if err == nil {
		w.seen.Needs = needs
	}
	return err
}

// linkShared links to what the two repositories must have in common. Git writes through a link.
func (w *mirror) linkShared() error {
	targets := map[string]string{"objects": filepath.Join(w.real.Repo.Common, "objects"), "index": filepath.Join(w.realGitDir, "index")}
	for _, pattern := range []string{"modules", "info/sparse-checkout", "sharedindex.*", git.GitCryptFolder} {
		names, _ := fs.Glob(os.DirFS(w.realGitDir), pattern)
		for _, name := range names {
			targets[name] = filepath.Join(w.realGitDir, name)
		}
	}
	var err error
	for name, target := range targets {
		if disk.Missing(w.path(name)) || name == "index" && !disk.IsLink(w.path(name)) {
			relative, _ := filepath.Rel(platform.RealPath(filepath.Dir(w.path(name))), target)
			_ = os.Remove(w.path(name))
			err = errors.Join(err, os.Symlink(relative, w.path(name)))
		}
	}
	return err
}

// These variables say where Git finds the settings of a scope.
var (
	globalPlaces = []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"}
	systemPlaces = []string{"GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}
)

func isConfigVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains(globalPlaces, name) || slices.Contains(systemPlaces, name)
}

// ConfigVariables picks those variables from env.
func ConfigVariables(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !isConfigVariable(entry) })
}

// withOwnSettings puts the agent's copy in the place of the user's settings, for each scope in which env leads to those.
func (w *mirror) withOwnSettings(env []string) []string {
	differs := func(name string) bool { return adapters.Getenv(env, name) != adapters.Getenv(w.real.Env, name) }
	if !slices.ContainsFunc(globalPlaces, differs) {
		env = append(env, "GIT_CONFIG_GLOBAL="+w.path("global"))
	}
	if !slices.ContainsFunc(systemPlaces, differs) {
		env = append(env, "GIT_CONFIG_SYSTEM="+w.path("system"))
	}
	return env
}
