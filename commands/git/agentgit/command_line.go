package agentgit

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
)

// commandLine is Git's arguments: its own options, and the command with those that it takes.
type commandLine struct {
	options []option
	rest    []string
}

type option struct {
	name, value string
	words       []string
}

func parseCommandLine(args []string) (line commandLine) {
	withValue := []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source", "--super-prefix", "--shallow-file"}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		o := option{words: args[:1]}
		o.name, o.value, _ = strings.Cut(args[0], "=")
		if slices.Contains(withValue, args[0]) && len(args) > 1 {
			o.value, o.words = args[1], args[:2]
		}
		line.options = append(line.options, o)
		args = args[len(o.words):]
	}
	line.rest = args
	return line
}

func (l commandLine) words() (words []string) {
	for _, o := range l.options {
		words = append(words, o.words...)
	}
	return append(words, l.rest...)
}

func (l commandLine) command() string {
	if len(l.rest) == 0 {
		return ""
	}
	return l.rest[0]
}

// gitDir finds the repository that the command would work on, if any.
func (l commandLine) gitDir(env []string) string {
	if slices.Contains([]string{"", "init", "clone", "version", "help"}, l.command()) {
		return ""
	}
	dir, _ := os.Getwd()
	from := func(path string) string { return platform.RealPath(repo.PathFrom(platform.RealPath(dir), path)) }
	named := adapters.Getenv(env, "GIT_DIR")
	for _, o := range l.options {
		switch o.name {
		case "-C":
			dir = from(o.value)
		case "--git-dir":
			named = o.value
		}
	}
	if named != "" {
		linked, _ := repo.ReadLink(from(named), "gitdir: ", filepath.Dir(from(named)))
		return cmp.Or(linked, from(named))
	}
	for dir = from("."); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if found, ok := repo.GitDir(dir); ok {
			return found
		}
		if git.IsGitDir(dir) {
			return dir
		}
	}
	return ""
}

// movesNoRef knows the commands after which there is nothing to write back.
func (l commandLine) movesNoRef() bool {
	return slices.Contains([]string{
		"add", "blame", "cat-file", "check-attr", "check-ignore", "config", "describe", "diff", "for-each-ref", "grep",
		"log", "ls-files", "ls-tree", "merge-base", "rev-list", "rev-parse", "show", "show-ref", "status",
	}, l.command())
}

// settings lists those of the option -c.
func (l commandLine) settings() (settings []string) {
	for _, o := range l.options {
		if o.name == "-c" {
			settings = append(settings, o.value)
		}
	}
	return settings
}

// withFullHistory makes a fetch bring all of a history. The note that one is cut off would be
// the private repository's alone, and the real one would take such commits for damaged.
func (l commandLine) withFullHistory() commandLine {
	var kept []string
	for i := 0; i < len(l.rest); i++ {
		name, _, hasValue := strings.Cut(l.rest[i], "=")
		switch {
		case slices.Contains([]string{"--depth", "--deepen", "--shallow-since", "--shallow-exclude", "--filter"}, name):
			if !hasValue {
				i++
			}
		case name != "--update-shallow":
			kept = append(kept, l.rest[i])
		}
	}
	l.rest = kept
	return l
}
