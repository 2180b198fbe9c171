package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"coordinate-agents/schemas"
)

const script = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}"

// layouts are the files that hold only tests, their data, or the settings of what runs the checks.
var layouts = []string{
	// Any language
	"**/{test,tests,Tests,testdata,e2e,__tests__,__mocks__,__fixtures__,__snapshots__}/**",
	"**/*.{snap,golden}",
	"**/{Makefile,makefile,GNUmakefile,*.mk,justfile,Justfile,Taskfile.yml,Taskfile.yaml}",
	// Go
	"**/*_test.go", "**/.golangci.*", "**/go.work",
	// Node
	"**/*.{test,spec,test-d,cy}." + script, "**/{test,tests,setupTests}." + script, "**/spec/**/*{Spec,-spec,_spec}." + script,
	"**/{jest,vitest,vite,playwright,cypress,karma,ava,babel,eslint}.{config,conf,setup,workspace}.*", "**/{cypress,spec/support}/**",
	"**/{.mocharc*,.taprc,.c8rc*,.nycrc*,.eslintrc*,.eslintignore,.npmrc,.yarnrc,.yarnrc.yml,tsconfig*.json,biome.json,biome.jsonc,bunfig.toml}",
	// Python. A module in the top folder would be imported in place of the runner's.
	"**/{test_*,*_test,tests,conftest,noxfile,sitecustomize,usercustomize}.py", "{pytest,unittest}{.py,/**}",
	"**/{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,tox.toml,.coveragerc,mypy.ini,.flake8,ruff.toml,.ruff.toml}",
	// Cargo
	"**/{tests,*_test,*_tests}.rs", "**/.cargo/config{,.toml}", "**/.config/nextest.toml",
	// Maven and Gradle
	"**/src/{*Test,testFixtures}/**", "**/{mvnw,mvnw.cmd,gradlew,gradlew.bat}", "**/.mvn/*.config",
	// Mix, Zig and Ruby
	"**/*_test.{exs,zig,rb}", "**/config/test.exs", "**/spec/**/*.rb", "**/spec/fixtures/**", "**/{.rspec,Rakefile}",
}

// doubtfulLayouts are the files that mostly hold tests or what they need, and at times the project's own code.
var doubtfulLayouts = []string{
	"**/{test-*,*-test,*_test}." + script,
	"**/{fixture,fixtures,snapshots,golden,mocks,testing,testutil,testutils,test-utils,test_utils,testhelpers}/**",
}

func matchesAny(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

var (
	mayDrive    = regexp.MustCompile(`(?i)(^|[/_.-])(run|re)?(tests?|specs?|checks?|lint|verify|ci)([/_.-]|$)|\.sh$`)
	interpreter = regexp.MustCompile(`^((ba|z)?sh|python[\d.]*|node|ruby|perl)$`)
	fileWord    = regexp.MustCompile(`[\w./-]+`)
)

// scriptsOf returns a test for the base's scripts that the checks run: the program of a check, the script that it gives to an interpreter,
// and a shell script or a file with a name such as "run-tests.js" that those, the Makefile or a package.json above the file mention.
func (r *reader) scriptsOf(checks []schemas.Check) func(file string) bool {
	programs := map[string]bool{}
	for _, check := range checks {
		words := check.Command
		if len(words) > 1 && interpreter.MatchString(path.Base(words[0])) {
			words = words[1:]
		}
		programs[path.Join(check.Dir, words[0])] = true
	}
	mentioned := sync.OnceValue(func() map[string]bool {
		files := map[string]bool{}
		for _, check := range checks {
			r.collectMentions(files, check.Dir, strings.Join(check.Command, " "))
			r.collectMentions(files, check.Dir, r.onBase(path.Join(check.Dir, "Makefile")))
		}
		return files
	})
	read := map[string]bool{}
	return func(file string) bool {
		if programs[file] || !mayDrive.MatchString(file) {
			return programs[file]
		}
		for dir := path.Dir(file); !read[dir]; dir = path.Dir(dir) {
			read[dir] = true
			r.collectMentions(mentioned(), dir, packageScripts(r.onBase(path.Join(dir, "package.json"))))
		}
		return mentioned()[file]
	}
}

// collectMentions adds the files that text names, and those that the shell scripts among them name.
func (r *reader) collectMentions(files map[string]bool, dir, text string) {
	for _, word := range fileWord.FindAllString(text, -1) {
		file := path.Join(dir, word)
		if files[file] {
			continue
		}
		files[file] = true
		if path.Ext(file) == ".sh" {
			r.collectMentions(files, dir, r.onBase(file))
		}
	}
}
