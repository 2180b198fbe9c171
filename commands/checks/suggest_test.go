//go:build unix

package checks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/schemas"
)

type files = map[string]string

func TestSuggestions(t *testing.T) {
	const scripts = `"scripts":{"test":"jest","//":["a comment"]}`
	const venv = `sh -c python3 -m venv .venv && echo "*" > .venv/.gitignore && .venv/bin/pip install `
	const pytest = "[tool.pytest.ini_options]\n"
	for name, c := range map[string]struct {
		files         files
		checks, setup string
	}{
		"nothing":            {files{"README": "test:"}, "", ""},
		"go":                 {files{"go.mod": "// a\nmodule a\n"}, "test: go test ./...; vet: go vet ./...", ""},
		"npm":                {files{"package.json": `{"scripts":{"lint":"x","test":"x","type-check":"x"}}`, "package-lock.json": ""}, "test: npm run test; lint: npm run lint; typecheck: npm run type-check", "npm ci"},
		"npm's placeholder":  {files{"package.json": `{"scripts":{"test":"echo \"Error: no test specified\" && exit 1","lint":" "}}`}, "", ""},
		"npm with no lock":   {files{"package.json": `{"devDependencies":{"a":"1"}}`}, "", "npm install --no-package-lock"},
		"pnpm, a stray lock": {files{"package.json": "{" + scripts + "}", "pnpm-lock.yaml": "", "package-lock.json": ""}, "test: pnpm run test", "pnpm install --frozen-lockfile"},
		"yarn 1":             {files{"package.json": `{"packageManager":"yarn@1.22.0"}`, "yarn.lock": ""}, "", "yarn install --frozen-lockfile"},
		"yarn 4, named":      {files{"package.json": `{"packageManager":"yarn@4.1.0",` + scripts + "}", "yarn.lock": "", "pnpm-lock.yaml": ""}, "test: yarn run test", "yarn install --immutable"},
		"an unknown manager": {files{"package.json": `{"packageManager":"rm@1",` + scripts + "}", "bun.lock": ""}, "test: bun run test", "bun install --frozen-lockfile"},
		"cargo":              {files{"Cargo.toml": "[workspace]\n"}, "test: cargo test", ""},
		"uv":                 {files{"pyproject.toml": pytest, "uv.lock": ""}, "test: uv run pytest", "uv sync --locked"},
		"flat pytest": {files{"test_calc.py": ""}, "test: python3 -m pytest",
			`sh -c python3 -m venv .venv && echo "*" > .venv/.gitignore && .venv/bin/pip install pytest`},
		"poetry":            {files{"pyproject.toml": "[tool.poetry]\n", "poetry.lock": "", "tests/conftest.py": ""}, "test: poetry run pytest", "poetry install --no-interaction"},
		"pip":               {files{"requirements-dev.txt": "pytest==8\n"}, "test: python3 -m pytest", venv + "-r requirements-dev.txt pytest"},
		"pip, a package":    {files{"pyproject.toml": "[project]\nname = 'a'\n[project.optional-dependencies]\ndev = []\n"}, "", venv + `-e ".[dev]"`},
		"python, no pytest": {files{"pyproject.toml": "[project]\n"}, "", ""},
		"maven":             {files{"pom.xml": "<project>", "mvnw": "not executable"}, "test: mvn --batch-mode test", ""},
		"gradle":            {files{"build.gradle.kts": "plugins {}", "gradlew": "#!/bin/sh"}, "test: ./gradlew --no-daemon test", ""},
		"mix":               {files{"mix.exs": "use Mix.Project", "mix.lock": ""}, "test: mix test", "mix deps.get --check-locked"},
		"swift, zig, ruby":  {files{"Package.swift": ".testTarget(", "build.zig": `b.step("test", "")`, "Gemfile": "gem", ".rspec": ""}, "test: swift test; zig-test: zig build test; ruby-test: bundle exec rspec", ""},
		"make":              {files{"Makefile": "all lint:: x # a=b\r\ntest: ; A=1 run\r\ncheck:\n"}, "test: make test; lint: make lint; check: make check", ""},
		"make, no targets":  {files{"Makefile": ".PHONY: test\ntest := 1\nlint: A=1\n# check:\nunit-test:\n\techo check: x\nA = test: b\n"}, "", ""},
		"several": {
			files{"Makefile": "test:\nlint:\n", "package.json": "{" + scripts + "}", "package-lock.json": "", "pyproject.toml": pytest, "uv.lock": ""},
			"test: npm run test; python-test: uv run pytest; make-test: make test; lint: make lint", "sh -c npm ci && uv sync --locked",
		},
		"broken": {files{"go.mod": "?", "package.json": "{" + scripts, "package-lock.json": "", "pyproject.toml": "[pytest", "uv.lock": "", "Cargo.toml": "", "pom.xml": "\x00<project>"}, "", ""},
		"odd":    {files{"package.json": "\x00{" + scripts + "}", "Makefile": "test:\n" + strings.Repeat("#", manifestBytesMax), "go.mod/a": ""}, "", ""},
	} {
		root := folderWith(t, c.files)
		var got []string
		for _, s := range Suggest(root) {
			got = append(got, s.Name+": "+strings.Join(s.Command, " "))
			if !regexp.MustCompile(schemas.NamePattern).MatchString(s.Name) || s.Because == "" {
				t.Errorf("%s: %+v", name, s)
			}
		}
		if checks, setup := strings.Join(got, "; "), strings.Join(SuggestSetup(root), " "); checks != c.checks || setup != c.setup {
			t.Errorf("%s: the checks are %q, and the set-up is %q", name, checks, setup)
		}
	}
}

func TestWhatIsNoFileSuggestsNothing(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"package.json", "package-lock.json", "Makefile", "pytest.ini"} {
		must(t, syscall.Mkfifo(filepath.Join(root, name), 0o600))
	}
	must(t, os.Symlink("/dev/zero", filepath.Join(root, "go.mod")))
	must(t, os.Symlink("Cargo.toml", filepath.Join(root, "Cargo.toml")))
	for _, root := range []string{root, filepath.Join(root, "gone")} {
		if checks, setup := Suggest(root), SuggestSetup(root); checks != nil || setup != nil {
			t.Errorf("%v and %q", checks, setup)
		}
	}
}
