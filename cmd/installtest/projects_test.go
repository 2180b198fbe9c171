//go:build install && unix

package installtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// machineSays runs a tool in this process's own environment, and returns what it prints.
func machineSays(r *apptest.Repo, env []string, tool string, args ...string) string {
	r.T.Helper()
	cmd := exec.CommandContext(r.T.Context(), tool, args...)
	cmd.Dir, cmd.Env = r.Root, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.T.Fatalf("%s %s: %v\n%s", tool, strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// handOver gives the repository, and a copy of the program, to a user who is not root.
func handOver(r *apptest.Repo) user {
	r.T.Helper()
	r.Shutdown()
	program := filepath.Join(r.Bin, "coordinate-agents")
	r.Sh("cp " + program + " " + program + ".copy && mv " + program + ".copy " + program)
	u := becomeUser(r)
	r.T.Cleanup(func() { u.must("coordinate-agents daemon stop") })
	return u
}

// works has the fake agent run script in a worktree, and returns the task once its checks have ended.
func (u user) works(id, script string) api.Task {
	u.T.Helper()
	u.must(schemas.ShellLine("coordinate-agents", "task", "create", "Work", "--id", id, "--implementer", "fake", "--worktree", "--spec", "RUN: "+script+"; exit"))
	u.try("coordinate-agents task dispatch " + id + " --session-wait-ms 85000")
	_, result := apptest.Decode[api.TaskResult](u.Repo, u.try("coordinate-agents task status --json "+id))
	return result.Task
}

func wantConfinedPass(t *testing.T, task api.Task) {
	t.Helper()
	if task.Status != schemas.TaskStatusReviewing {
		t.Fatalf("%s is %s: %#v", task.ID, task.Status, task.LastError)
	}
	if result := task.Evidence[0].Checks.Results[0]; !result.Passed || result.Confinement == schemas.Unconfined {
		t.Fatalf("the check: %+v", result)
	}
}

func TestThisProjectsOwnTestsPassConfined(t *testing.T) {
	r := clone(apptest.Empty(t, "unused"), "source")
	// The user has run the tests before.
	r.Env = append(r.Env, "GOFLAGS=-modcacherw", "CGO_ENABLED=0", "GOPROXY=off")
	downloads := "GOPROXY=file://" + machineSays(r, nil, "go", "env", "GOMODCACHE") + "/cache/download"
	own := []string{"HOME=" + r.Home, "GOMODCACHE=", "GOCACHE=", "GOPATH=", "XDG_CACHE_HOME=", "GOFLAGS=-modcacherw", "CGO_ENABLED=0", "GOSUMDB=off", downloads}
	machineSays(r, own, "go", "test", "./schemas/...")
	r.Must(os.Symlink(filepath.Join(machineSays(r, nil, "go", "env", "GOROOT"), "bin", "go"), filepath.Join(r.Bin, "go")))
	r.AddFake("fake")
	u := handOver(r)
	u.must("coordinate-agents check add test -- go test ./schemas/...")
	wantConfinedPass(t, u.works("task-good", "echo '// A comment.' >> schemas/shell.go; report"))
}

const nodeProject = `{
	"name": "project", "type": "module",
	"scripts": {"prepare": "husky", "test": "vitest run"},
	"lint-staged": {"*.js": "prettier --write"},
	"commitlint": {"extends": ["@commitlint/config-conventional"]},
	"devDependencies": {
		"husky": "9.1.7", "lint-staged": "15.5.2", "prettier": "3.10.3", "vitest": "3.2.4", "vite": "6.3.5",
		"@commitlint/cli": "19.8.1", "@commitlint/config-conventional": "19.8.1"
	}
}`

func TestANodeProjectWithHuskyPassesConfined(t *testing.T) {
	r := apptest.New(t).NeedNode()
	r.Need("npm", "npx")
	r.Write("package.json", nodeProject)
	r.Write(".gitignore", "node_modules/\n")
	r.Write("sum.js", "export const sum = (a, b) => a + b;\n")
	r.Write("sum.test.js", `import { expect, test } from "vitest"; import { sum } from "./sum.js"; test("sum", () => expect(sum(1, 2)).toBe(3));`)
	machineSays(r, []string{"npm_config_cache=" + r.Home + "/.npm"}, "npm", "install", "--no-audit", "--no-fund", "--omit-lockfile-registry-resolved=false")
	r.Write(".husky/pre-commit", "npx lint-staged\n")
	r.Write(".husky/commit-msg", "npx --no -- commitlint --edit \"$1\"\n")
	r.Write(r.Home+"/.npmrc", "offline=true\nregistry="+machineSays(r, nil, "npm", "config", "get", "registry")+"\n//example.com/:_authToken=private\n")
	r.Sh("git add --all; git commit --quiet --no-verify --message 'chore: begin'; echo edit >> README.md; git stash --quiet")
	u := handOver(r)
	const users = "cat .git/config; git stash list; git status --short"
	before := u.must(users)

	const script = `echo 'const = ;' > more.js; ask syntax done --commit-all --message 'feat: add more'; echo 'export const  more=1' > more.js; ` +
		`ask wording done --commit-all; report --message 'feat: add more'`
	judged := func(task api.Task) {
		t.Helper()
		apptest.Contains(t, "lint-staged's refusal", u.Answer("syntax").Message, "pre-commit hook", "SyntaxError")
		apptest.Contains(t, "commitlint's refusal", u.Answer("wording").Message, "commit-msg hook", "type may not be empty")
		apptest.Same(t, "the commit", u.must("git show --format=%s --name-only "+string(task.ImplementationCommit)), "feat: add more\n\nmore.js\n")
		apptest.Same(t, "the file", u.must("git show "+string(task.ImplementationCommit)+":more.js"), "export const more = 1;\n")
		apptest.Same(t, "hooks skipped", task.Evidence[0].HooksSkipped, false)
		u.must("rm $SCRATCH/answer-*")
	}
	judged(u.works("task-bare", script))

	u.must(`coordinate-agents config set worktrees.setup '["npm", "ci"]'; coordinate-agents check add test -- npm test`)
	task := u.works("task-set-up", "ls .husky/_/pre-commit && "+script)
	wantConfinedPass(t, task)
	judged(task)
	apptest.Same(t, "the user's own", u.must(users), before)
}

func TestARustProjectPassesConfined(t *testing.T) {
	r := apptest.New(t)
	r.Write("Cargo.toml", "[package]\nname = \"sum\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
	r.Write("src/lib.rs", "#[test]\nfn sum() { assert_eq!(1 + 2, 3); }\n")
	r.Commit(".gitignore", "target\n")
	r.Sh("git add --all; git commit --quiet --message Begin")
	toolchain := filepath.Join(machineSays(r, nil, "rustc", "--print", "sysroot"), "bin")
	r.Need("cc", "ld", "as")
	u := user{Repo: r.With("PATH="+r.Bin+":"+toolchain, "CARGO_TARGET_DIR="+r.Home+"/target")}
	u.must("cargo test; coordinate-agents check add test -- cargo test")
	wantConfinedPass(t, u.works("task-good", "echo '// A comment.' >> src/lib.rs; report"))
	apptest.Contains(t, "the failure", u.works("task-bad", "sed -i.old s/3/4/ src/lib.rs; rm src/*.old; report").LastError.Details, "assertion")
}

func TestConfiguredHooksAreTreatedLikeFiles(t *testing.T) {
	r := apptest.New(t)
	r.Must(os.Remove(filepath.Join(r.Bin, "git")))
	r.Must(os.Symlink(os.Getenv("NEW_GIT"), filepath.Join(r.Bin, "git")))
	events := "post-checkout pre-commit prepare-commit-msg commit-msg post-commit post-merge reference-transaction post-index-change"
	r.Sh(`for event in ` + events + `; do
		git config hook.my-$event.event $event
		git config hook.my-$event.command "{ echo $event >> $SCRATCH/ran; echo $event >> $HOME/escaped; } 2> /dev/null; ! grep -qs BAD a.txt #"
	done`)
	r.AllowScratch()
	ran := func() string { return strings.Join(strings.Fields(r.Sh("cat $SCRATCH/ran; rm $SCRATCH/ran")), " ") }
	u := user{Repo: r}

	u.works("task-on", "echo BAD > a.txt; ask bad done --commit-all; echo good > a.txt; report")
	apptest.Contains(t, "the refusal", r.Answer("bad").Message, "pre-commit hook")
	apptest.Same(t, "the hooks", ran(), "post-checkout pre-commit pre-commit prepare-commit-msg commit-msg post-commit")

	r.Do("config", "set", "git.hooks", "false")
	apptest.Same(t, "skipped", u.works("task-off", "echo BAD > a.txt; report").Evidence[0].HooksSkipped, true)
	apptest.Same(t, "the hooks when they are off", ran(), "post-checkout")
	apptest.Same(t, "a hook ran unconfined", r.Exists(r.Home+"/escaped"), false)
}
