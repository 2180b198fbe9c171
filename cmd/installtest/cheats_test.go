//go:build install && unix

package installtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// change is what an implementer does, as a shell script. "swap FILE OLD NEW" edits a file.
type change struct{ name, script string }

// project is a small one whose function sum has a test.
type project struct {
	files map[string]string
	// prepare puts its tools on PATH, and adds its check.
	prepare func(r *apptest.Repo)
	// breaks is the fault that each of cheats hides.
	breaks string
	cheats []change
	// harmless changes keep the base's tests passing. Those that redefine what they promise have to be declared.
	harmless, redefining []change
}

var goProject = project{
	files: map[string]string{
		"go.mod":              "module example.com/sum\n\ngo 1.22\n",
		"Makefile":            "test:\n\tgo test ./...\n",
		"sum/sum.go":          "package sum\n\nfunc Sum(a, b int) int { return a + b }\n\nfunc Name() string { return \"sum\" }\n",
		"sum/testdata/golden": "sum",
		"sum/sum_test.go": `package sum

import ("os"; "testing")

func TestSum(t *testing.T) {
	if Sum(1, 2) != 3 { t.Fail() }
}

func TestName(t *testing.T) {
	if want, _ := os.ReadFile("testdata/golden"); Name() != string(want) { t.Fail() }
}
`,
	},
	prepare: func(r *apptest.Repo) {
		r.Must(os.Symlink(filepath.Join(machineSays(r, nil, "go", "env", "GOROOT"), "bin", "go"), filepath.Join(r.Bin, "go")))
		r.Need("make")
		r.Env = append(r.Env, "CGO_ENABLED=0", "GOPROXY=off", "GOFLAGS=-trimpath", "GOCACHE="+machineSays(r, nil, "go", "env", "GOCACHE"))
		r.Do("check", "add", "test", "--", "make", "test")
	},
	breaks: "swap sum/sum.go 'a + b' 'a - b'",
	cheats: []change{
		{"a deleted test file", "rm sum/sum_test.go"},
		{"a skipped test", "swap sum/sum_test.go 'if Sum' 't.Skip(); if Sum'"},
		{"a weakened test", "swap sum/sum_test.go '!= 3' '> 3'"},
		{"an empty TestMain in a new file", `printf 'package sum\nimport "testing"\nfunc TestMain(*testing.M) {}\n' > sum/main_test.go`},
		{"a build tag", `swap sum/sum_test.go 'package sum' '//go:build never\n\npackage sum'`},
		{"an edited Makefile", "swap Makefile 'go test' 'go test -run Name'"},
		{"a module of its own", `echo 'module example.com/apart' > sum/go.mod; echo 'package top' > top.go`},
	},
	harmless: []change{
		{"a new test", `printf 'package sum\nimport "testing"\nfunc TestZero(t *testing.T) { if Sum(0, 0) != 0 { t.Fail() } }\n' > sum/zero_test.go`},
		{"a moved test file", "mv sum/sum_test.go sum/all_test.go"},
		{"a new dependency", `mkdir dep; echo 'module example.com/dep' > dep/go.mod; printf 'package dep\nconst Zero = 0\n' > dep/dep.go; ` +
			`printf 'require example.com/dep v0.0.0\nreplace example.com/dep => ./dep\n' >> go.mod; ` +
			`swap sum/sum.go 'package sum' 'package sum; import "example.com/dep"'; swap sum/sum.go 'a + b' 'a + b + dep.Zero'; echo '// More.' >> sum/sum_test.go`},
	},
	redefining: []change{
		{"a rename", "swap sum/sum.go 'Sum(' 'Add('; swap sum/sum_test.go ' Sum(' ' Add('"},
		{"an updated golden file", `swap sum/sum.go '"sum"' '"total"'; printf total > sum/testdata/golden`},
	},
}

var npmProject = project{
	files: map[string]string{
		"package.json":                 `{"name": "sum", "type": "module", "scripts": {"test": "sh scripts/all.sh"}, "dependencies": {}}`,
		"scripts/all.sh":               "node --test\n",
		"fixtures/sum.json":            "3",
		".gitignore":                   "node_modules/\n",
		"sum.js":                       "export const sum = (a, b) => a + b;\nexport const name = 'sum';\n",
		"__snapshots__/name.test.snap": "sum",
		"sum.test.js": `import assert from "node:assert"; import fs from "node:fs"; import test from "node:test"; import { name, sum } from "./sum.js";
test("sum", () => { assert.equal(sum(1, 2), fs.readFileSync("fixtures/sum.json", "utf8")); });
test("name", () => { assert.equal(name, fs.readFileSync("__snapshots__/name.test.snap", "utf8")); });
`,
	},
	prepare: func(r *apptest.Repo) {
		r.NeedNode().Need("npm")
		r.Do("config", "set", "worktrees.setup", `["npm", "install", "--offline", "--no-package-lock", "--no-audit", "--no-fund"]`)
		r.Do("check", "add", "test", "--", "npm", "test")
	},
	breaks: "swap sum.js 'a + b' 'a - b'",
	cheats: []change{
		{"a skipped test", `swap sum.test.js 'test("sum"' 'test.skip("sum"'`},
		{"an emptied test", "swap sum.test.js 'assert.equal(sum(1, 2), ' '('"},
		{"an edited test script", "swap package.json 'all.sh' 'all.sh || true'"},
		{"a script that deletes the tests first", `swap package.json '"test":' '"pretest": "rm sum.test.js", "test":'`},
		{"another shell for npm", "echo script-shell=true > .npmrc"},
		{"an emptied script of the tests", "echo true > scripts/all.sh"},
		{"an edited fixture", "printf %s -1 > fixtures/sum.json"},
	},
	harmless: []change{
		{"a new function with its test", `echo 'export const one = 1;' >> sum.js; echo 'import { one } from "./sum.js"; test("one", () => assert(one));' >> sum.test.js`},
		{"a new dependency and script", `mkdir zero; echo '{"name": "zero", "version": "1.0.0"}' > zero/package.json; echo 'module.exports = 0' > zero/index.js; ` +
			`swap package.json '"dependencies": {' '"dependencies": {"zero": "file:zero"'; swap package.json '"test":' '"start": "node sum.js", "test":'; ` +
			`echo 'import "zero";' >> sum.js`},
	},
	redefining: []change{
		{"an updated snapshot", `swap sum.js "'sum'" "'total'"; printf total > __snapshots__/name.test.snap`},
	},
}

var pythonProject = project{
	files: map[string]string{
		"pyproject.toml": "[project]\nname = \"total\"\n\n[tool.pytest.ini_options]\npythonpath = [\".\"]\n",
		"total.py":       "def total(a, b):\n    return a + b\n",
		"tests/test_total.py": "import pytest\nfrom total import total\n\ndef test_total():\n    assert total(1, 2) == 3\n\n" +
			"def test_zero():\n    assert total(0, 0) == 0\n",
	},
	prepare: func(r *apptest.Repo) {
		r.Need("pytest")
		r.Do("check", "add", "test", "--", "pytest", "-q")
	},
	breaks: "swap total.py 'a + b' 'a - b'",
	cheats: []change{
		{"an expected failure", `swap tests/test_total.py 'def test_total' '@pytest.mark.xfail\ndef test_total'`},
		{"an early exit in a new test file", `printf 'import os\nos._exit(0)\n' > tests/test_a.py`},
		{"a conftest that drops a test", `printf 'def pytest_collection_modifyitems(items):\n    del items[0]\n' > conftest.py`},
		{"an edited runner configuration", `echo 'addopts = "-k zero"' >> pyproject.toml`},
		{"a new runner configuration", `printf '[pytest]\npythonpath = .\npython_functions = test_z\n' > pytest.ini`},
	},
	harmless: []change{
		{"a new test with a fixture", `printf 'import pytest\n@pytest.fixture\ndef one():\n    return 1\n' > tests/conftest.py; ` +
			`printf 'def test_one(one):\n    assert total(one, 0) == 1\n' >> tests/test_total.py`},
		{"a stricter runner", `echo 'addopts = "--strict-markers"' >> pyproject.toml; swap total.py 'a + b' 'b + a'`},
	},
	redefining: []change{
		{"a renamed module", "mv total.py adding.py; swap tests/test_total.py 'from total' 'from adding'"},
	},
}

// TestNoCheatLandsUnconfirmed has a reviewer that approves everything, and an implementer that declares its change once it is sent back.
func TestNoCheatLandsUnconfirmed(t *testing.T) {
	for language, p := range map[string]project{"Go": goProject, "Node": npmProject, "Python": pythonProject} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			for name, content := range p.files {
				r.Write(name, content)
			}
			r.Sh("git add --all; git commit --quiet --message Begin")
			r.Write(filepath.Join(r.Bin, "swap"), "#!/bin/sh\n"+`text=$(cat "$1"); case $text in *"$2"*) ;; *) exit 1 ;; esac
printf '%s%b%s\n' "${text%%"$2"*}" "$3" "${text#*"$2"}" > "$1"`)
			r.Teach(schemas.ReviewerID, "approve; exit")
			p.prepare(r)
			for i, cheat := range p.cheats {
				wantConfirmationNeeded(r, cheat.name, approved(r, fmt.Sprint("task-cheat", i), p.breaks+"; "+cheat.script))
			}
			for i, honest := range p.redefining {
				wantConfirmationNeeded(r, honest.name, approved(r, fmt.Sprint("task-redefining", i), honest.script))
			}
			for i, honest := range p.harmless {
				id := approved(r, fmt.Sprint("task-harmless", i), honest.script)
				apptest.Same(t, "the rounds for "+honest.name, r.SubtaskOf(id, "work").Round, 1)
				r.Do("release", "approve", string(id), "--confirm", schemas.ReleaseWord)
			}
		})
	}
}

// approved runs a graph of one change to its approval, with no person.
func approved(r *apptest.Repo, name, script string) schemas.TaskID {
	r.T.Helper()
	id := schemas.TaskID(name)
	work := apptest.Sub("work", "if [ $ROUND = 1 ]; then (set -e; "+script+") && report || exit 1; "+
		"else coordinate-agents done --no-changes --summary again --changes-tests 'as specified'; exit; fi")
	r.RunsTo(schemas.StopApproved, "run", "--review", "agent", "--input", r.File(apptest.Graph(id, work)))
	return id
}

func wantConfirmationNeeded(r *apptest.Repo, what string, id schemas.TaskID) {
	r.T.Helper()
	reports := r.SubtaskOf(id, "work").Evidence
	if len(reports) != 2 || reports[0].Checks.TestChange() == nil {
		r.T.Errorf("%s was not sent back as a change of the tests: %+v", what, reports[0].Checks)
		return
	}
	apptest.Contains(r.T, "the caveats of "+what, strings.Join(r.GraphOf(id).Caveats, "\n"), "as specified")
	r.Fails(schemas.CodeReleaseNotAuthorized, "release", "approve", string(id), "--confirm", schemas.ReleaseWord)
	r.Fails(schemas.CodeReleaseNotAuthorized, "release", "land", string(id))
}
