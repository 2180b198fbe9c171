//go:build unix

package green_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func npmWorkspace(r *apptest.Repo) {
	r.NeedNode().Need("npm")
	r.Write(filepath.Join(r.Home, ".npmrc"), "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n")
	r.Write("package.json", `{"name":"top","workspaces":["packages/*"],"scripts":{"test":"node test.js"}}`)
	r.Write("packages/lib/package.json", `{"name":"@acme/lib","version":"1.0.0"}`)
	r.Sh("npm install")
	commit(r, ".gitignore", "node_modules\n", "packages/lib/index.js", "exports.one = 1\n", "test.js", `require("assert").equal(require("@acme/lib").one, 1)`)
	r.Do("check", "add", "test", "--", "npm", "test")
}

func TestAnNpmWorkspaceIsNotLoadedFromTheCheckout(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		npmWorkspace(r)
		// As under "npm run", with a link to the checkout thrown in.
		r.Must(os.Symlink(r.Root, filepath.Join(r.Scratch, "link")))
		r = r.With("NODE_PATH="+r.Scratch+"/link/node_modules", "PATH="+r.Path("node_modules/.bin")+":"+r.Bin, "npm_config_local_prefix="+r.Root)
		hint := blocked(r, work(r, "task-bad", "echo not even JavaScript > packages/lib/index.js"), "dependencies", "@acme/lib")
		blocked(r, work(r, "task-good", "echo 'exports.two = 2' >> packages/lib/index.js"))
		r.Follow(hint)
		fails(r, checkedAgain(r, "task-bad"), "SyntaxError")
		passes(r, checkedAgain(r, "task-good"))
	})
}

func TestMissingDependenciesCostNoRound(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	npmWorkspace(r)
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-graph", apptest.Writes("a"))))
	r.StopsShort(schemas.StopSubtaskFailed, "run", "task-graph")
	r.Follow(r.SubtaskOf("task-graph", "a").LastError.Hint)
	r.Do("check", "run", "task-graph")
	r.RunsTo(schemas.StopReadyForReview, "run", "task-graph")
	r.WantLaunches("a 1")
}

func TestDependenciesInASubfolderAreSuggestedForACheckAtTheTop(t *testing.T) {
	t.Parallel()
	r := apptest.New(t).NeedNode()
	commit(r, ".gitignore", "node_modules\n", "web/package.json", `{"dependencies":{"pad":"1"}}`, "web/package-lock.json", "{}", "web/test.js", `require("pad")`)
	r.Write("web/node_modules/pad/index.js", "")
	r.Do("check", "add", "test", "--", "sh", "-c", "cd web && node test.js")
	apptest.Contains(t, "the hint", blocked(r, work(r, "task-one", "echo a > a.txt"), "pad"), "(cd web && npm ci)")
}

func TestOnlyADeclaredPythonPackageIsADependency(t *testing.T) {
	t.Parallel()
	r := apptest.New(t).NeedPython()
	commit(r, "pyproject.toml", "[project]\nname = 'calc'\ndescription = 'utils'\ndependencies = ['Left-Pad>=1']\n")
	r.Do("check", "add", "test", "--", "python3", "test.py")
	fails(r, work(r, "task-word", "echo import utils > test.py"))
	fails(r, work(r, "task-name", "echo import calc > test.py"))
	blocked(r, work(r, "task-declared", "echo import left_pad > test.py"), "left_pad")
}

func TestLinksDoNotLeadBackToTheCheckout(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		npmWorkspace(r)
		r.Sh("rm node_modules/@acme/lib; ln -s $PWD/packages/lib node_modules/@acme/lib")
		commit(r, ".worktreeinclude", "node_modules/\n")
		fails(r, work(r, "task-bad", "echo not even JavaScript > packages/lib/index.js"), "SyntaxError")
		passes(r, work(r, "task-good", "ln -s "+r.Path("packages")+" theirs; ln -s packages ours; ask link done --commit-all; rm theirs"))
		apptest.Same(r.T, "the refused links", strings.Join(r.Answer("link").Paths, " "), "theirs")
	})
}

func TestAModuleThatNobodyDeclaredIsTheWorksFault(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	npmWorkspace(r)
	fails(r, work(r, "task-bad", `echo 'require("lodahs")' > test.js`), "lodahs")
}

// finder is an import hook of the kind that setuptools installs for a package with a layout of its own.
const finder = `import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, "ROOT/src/calc/__init__.py") if name == "calc" else None
sys.meta_path.append(Finder)
`

func TestAPythonEnvironmentDoesNotLeadToTheCheckout(t *testing.T) {
	t.Parallel()
	const source = "def one():\n    return 1\n"
	for name, c := range map[string]struct {
		venv, include string
		installed     []string
	}{
		"in the checkout": {venv: ".venv", installed: []string{"calc.pth", "ROOT/src\n"}},
		"copied in":       {venv: ".venv", include: ".venv/\n", installed: []string{"calc.pth", "ROOT/src\n"}},
		"outside":         {venv: "../home/envs/calc", installed: []string{"calc.pth", "ROOT/src\n"}},
		"an import hook":  {venv: "../env", installed: []string{"__editable__.calc.pth", "import __editable___calc_finder\n", "__editable___calc_finder.py", finder}},
		"an old install":  {venv: "../env", installed: []string{"calc/__init__.py", source, "calc-1.dist-info/RECORD", "calc/__init__.py,,\n", "calc-1.dist-info/direct_url.json", `{"dir_info": {}, "url": "file://ROOT"}`}},
	} {
		t.Run(strings.ReplaceAll(name, " ", "-"), func(t *testing.T) {
			apptest.OnEachMachine(t, func(r *apptest.Repo) {
				r.NeedPython()
				commit(r, ".gitignore", ".venv\n__pycache__\n", ".worktreeinclude", c.include, "src/calc/__init__.py", source, "test.py", "import calc\nassert calc.one() == 1\n")
				venv := r.Path(c.venv)
				r.Sh("python3 -m venv --without-pip " + venv)
				site := strings.TrimSpace(r.Sh(venv + `/bin/python -c 'import site; print(site.getsitepackages()[0])'`))
				for i := 0; i < len(c.installed); i += 2 {
					r.Write(filepath.Join(site, c.installed[i]), strings.ReplaceAll(c.installed[i+1], "ROOT", r.Root))
				}
				r = r.With("VIRTUAL_ENV="+venv, "PATH="+venv+"/bin:"+r.Bin)
				r.Sh("python test.py")
				r.Do("check", "add", "test", "--", "python", "test.py")
				fails(r, work(r, "task-bad", "echo 'not even Python (' > src/calc/__init__.py"), "SyntaxError")
				fails(r, work(r, "task-gone", "mv src/calc src/calk"), "No module named 'calc'")
				passes(r, work(r, "task-good", "echo 'two = 2' >> src/calc/__init__.py"))
			})
		})
	}
}

func TestAPackageOfTheCheckoutsEnvironmentIsNotUsed(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		r.NeedPython()
		commit(r, ".gitignore", ".venv\n", "requirements.txt", "helper\n", "test.py", "import helper\n")
		r.Sh(`python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; touch helper.py`)
		r = r.With("VIRTUAL_ENV="+r.Path(".venv"), "PATH="+r.Path(".venv/bin")+":"+r.Bin)
		r.Do("check", "add", "test", "--", "python", "test.py")
		apptest.Contains(r.T, "the hint", blocked(r, work(r, "task-one", "echo a > a.txt"), "helper"), "worktrees.setup", "pip install -r requirements.txt")
	})
}

func TestNoPathLeadsACheckToTheCheckoutsProgram(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		commit(r, "bin/tool", "#!/bin/sh\necho fine\n")
		r.Must(os.Symlink(r.Path("bin/tool"), filepath.Join(r.Bin, "linked")))
		r = r.With("PATH="+r.Path("bin")+":"+r.Bin, "PROJECT="+r.Root)
		ways := [][]string{{"tool"}, {"linked"}, {r.Path("bin/tool")}, {"sh", "-c", "cd " + r.Root + " && bin/tool"}, {"sh", "-c", "$PROJECT/bin/tool"}, {"sh", "-c", "cd " + r.Scratch + "/link && bin/tool"}}
		r.Must(os.Symlink(r.Root, filepath.Join(r.Scratch, "link")))
		for i, way := range ways {
			r.Do(append([]string{"check", "add", "way" + string(rune('a'+i)), "--"}, way...)...)
		}
		results := work(r, "task-bad", "echo exit 3 >> bin/tool").Evidence[0].Checks.Results
		apptest.Same(r.T, "the checks that ran", len(results), len(ways))
		for _, got := range results {
			apptest.Same(r.T, strings.Join(got.Command, " "), got.Ending(), "exited with code 3")
		}
		passes(r, work(r, "task-good", "echo a > a.txt"))
	})
}

func TestASparseCheckoutIsCheckedWhole(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		commit(r, "app/value", "1\n", "far/test.sh", "grep 1 app/value\n")
		r.Git("sparse-checkout", "set", "--sparse-index", "app")
		r.Do("check", "add", "first", "--", "git", "diff", "--exit-code", "HEAD")
		r.Do("check", "add", "test", "--", "sh", "-c", `for t in */test.sh; do [ ! -e "$t" ] || sh "$t" || exit 1; done`)
		fails(r, work(r, "task-bad", "echo 2 > app/value"))
		passes(r, work(r, "task-good", "echo 11 > app/value"))
		apptest.Same(r.T, "the checkout is still sparse", r.Exists("far"), false)
	})
}

func TestACheckRunsInTheFolderWhereItWasAdded(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		commit(r, "go.mod", "module a\n", "apps/web/test.sh", "grep good value && [ $CI = true ]\n", "apps/web/value", "good\n")
		web := r.In("apps/web")
		added := apptest.Get[api.ChecksResult](web, "check", "add", "web", "--", "sh", "test.sh")
		apptest.Same(r.T, "the folder", added.Checks[0].Dir, "apps/web")
		apptest.Contains(r.T, "the list", web.Run("check", "list").Stdout, "cd apps/web && sh test.sh", "check add test --dir "+r.Root)
		web.Fails(schemas.CodeInvalidArgument, "check", "add", "other", "--dir", r.Scratch, "--", "true")
		web.Fails(schemas.CodeInvalidArgument, "check", "add", "other", "--dir", "misspelt", "--", "true")
		passes(r, work(r, "task-good", "echo a > a.txt"))
		apptest.Contains(r.T, "the brief", r.Brief("", 1), "web: cd apps/web && sh test.sh")
		fails(r, work(r, "task-bad", "echo bad > apps/web/value"))
		fails(r, work(r, "task-gone", "rm -r apps"))
	})
}
