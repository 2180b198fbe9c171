package checks

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// Suggestion is a check that a project's files call for.
type Suggestion struct {
	Name    string
	Command []string
	// Because names the file that shows it.
	Because string
}

// toolchains are in the order in which they get the plain names, such as "test".
var toolchains = []struct {
	name    string
	suggest func(project) []Suggestion
}{
	{"go", byManifest("go.mod", `(?m)^\s*module\b`, "go test ./...", "go vet ./...")},
	{"node", nodeChecks},
	{"cargo", byManifest("Cargo.toml", `(?m)^\s*\[(package|workspace)[\].]`, "cargo test")},
	{"python", pythonChecks},
	{"maven", mavenChecks},
	{"gradle", gradleChecks},
	{"mix", byManifest("mix.exs", `Mix\.Project`, "mix test")},
	{"swift", byManifest("Package.swift", `\.testTarget\b`, "swift test")},
	{"zig", byManifest("build.zig", `\.step\(\s*"test"`, "zig build test")},
	{"ruby", rubyChecks},
	{"make", makeChecks},
}

// Suggest lists checks for the project at root, from its files alone. A file that
// is broken or odd suggests nothing. A name that is taken gets its toolchain's
// before it, as in "make-test".
func Suggest(root string) []Suggestion {
	var all []Suggestion
	for _, toolchain := range toolchains {
		for _, next := range toolchain.suggest(project(root)) {
			if slices.ContainsFunc(all, func(s Suggestion) bool { return s.Name == next.Name }) {
				next.Name = toolchain.name + "-" + next.Name
			}
			all = append(all, next)
		}
	}
	return all
}

// SuggestSetup gives the command that makes a fresh worktree of the project at root ready
// for checks at its top and in the given folders, or nil. It suggests only what writes no lock
// file, which would be committed with an agent's work. Several steps are joined in one for sh.
func SuggestSetup(root string, folders ...string) []string {
	steps := setupSteps(project(root))
	top, _ := readNodePackage(project(root))
	// The top of a workspace installs its members.
	isWorkspace := top.Workspaces != nil || project(root).has("pnpm-workspace.yaml")
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		inner := project(filepath.Join(root, folder))
		isMember := isWorkspace && inner.has("package.json")
		if own := setupSteps(inner); folder != "" && own != nil && !isMember {
			steps = append(steps, "(cd "+schemas.ShellLine(folder)+" && "+strings.Join(own, " && ")+")")
		}
	}
	switch line := strings.Join(steps, " && "); {
	case line == "":
		return nil
	case strings.Contains(line, " && "):
		return platform.ShellCommand(line)
	default:
		return strings.Fields(line)
	}
}

func setupSteps(p project) (steps []string) {
	for _, step := range []string{nodeSetup(p), pythonSetup(p)} {
		if step != "" {
			steps = append(steps, step)
		}
	}
	if p.has("mix.lock") && p.read("mix.exs") != "" {
		steps = append(steps, "mix deps.get --check-locked")
	}
	return steps
}

// byManifest suggests commands, each named after its last word that is no operand,
// where a file matches pattern.
func byManifest(file, pattern string, commands ...string) func(project) []Suggestion {
	return func(p project) (found []Suggestion) {
		if !regexp.MustCompile(pattern).MatchString(p.read(file)) {
			return nil
		}
		for _, command := range commands {
			words := strings.Fields(strings.TrimSuffix(command, " ./..."))
			found = append(found, Suggestion{words[len(words)-1], strings.Fields(command), "there is a " + file})
		}
		return found
	}
}

func mavenChecks(p project) []Suggestion {
	return byManifest("pom.xml", `<project\b`, p.wrapperOr("mvnw", "mvn")+" --batch-mode test")(p)
}

func gradleChecks(p project) []Suggestion {
	file := p.first("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle")
	// A Gradle daemon would be ended with the check, even while it serves another.
	return byManifest(file, `\S`, p.wrapperOr("gradlew", "gradle")+" --no-daemon test")(p)
}

func rubyChecks(p project) []Suggestion {
	if !p.has(".rspec") || p.read("Gemfile") == "" {
		return nil
	}
	return []Suggestion{{"test", []string{"bundle", "exec", "rspec"}, "there is a Gemfile and a .rspec"}}
}

func makeChecks(p project) (found []Suggestion) {
	file := p.first("GNUmakefile", "makefile", "Makefile")
	var targets []string
	for line := range strings.Lines(p.read(file)) {
		line, _, _ = strings.Cut(line, "#")
		names, rest, isRule := strings.Cut(line, ":")
		// Neither a recipe nor an assignment, to a variable or for a target, makes a target.
		rest, _, _ = strings.Cut(rest, ";")
		if isRule && !strings.HasPrefix(line, "\t") && !strings.ContainsAny(names, "=(") && !strings.Contains(rest, "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	for _, target := range []string{"test", "lint", "check"} {
		if slices.Contains(targets, target) {
			found = append(found, Suggestion{target, []string{"make", target}, file + " has the target " + target})
		}
	}
	return found
}

// manifestBytesMax bounds a file that is read for a suggestion.
const manifestBytesMax = 1 << 20

// project is the top folder of a repository.
type project string

// first gives the first of the names that is a regular file, or "".
func (p project) first(names ...string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(string(p), name)); err == nil && info.Mode().IsRegular() {
			return name
		}
	}
	return ""
}

func (p project) has(names ...string) bool { return p.first(names...) != "" }

// read gives a file's text. It is empty for one that is missing, too long, no
// regular file, or no text.
func (p project) read(name string) string {
	if !p.has(name) {
		return ""
	}
	// It may have become a FIFO since.
	file, err := os.OpenFile(filepath.Join(string(p), name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(document.AsUTF8(file), manifestBytesMax+1))
	text := string(data)
	if err != nil || len(text) > manifestBytesMax || strings.Contains(text, "\x00") {
		return ""
	}
	return text
}

// wrapperOr gives the project's own script for a build tool if it can run, or else the tool.
func (p project) wrapperOr(script, tool string) string {
	if info, err := os.Stat(filepath.Join(string(p), script)); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
		return "./" + script
	}
	return tool
}

// globAll lists the files that match any of the patterns.
func globAll(files fs.FS, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(files, pattern)
		names = append(names, matches...)
	}
	return names
}
