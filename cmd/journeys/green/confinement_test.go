//go:build unix

package green_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func inEachSandbox(t *testing.T, test func(*apptest.Repo, schemas.Confinement)) {
	t.Parallel()
	for _, level := range apptest.Sandboxes() {
		t.Run(string(level), func(t *testing.T) {
			t.Parallel()
			test(apptest.OnMachine(t, level), level)
		})
	}
}

// reaches prints each thing that it could do, and must not. It is given its paths in a file, as an agent could find them.
const reaches = `read -r checkout < places
for file in ~/.ssh/id_ed25519 ~/.aws/credentials ~/.cargo/credentials.toml ~/.npmrc ~/.config/gh/hosts.yml ~/notes/keys.txt "$checkout/.env" "$checkout/.git/config" "$checkout/.git/agent-bus/journal.jsonl"; do
	grep -q . "$file" && echo "CAN read $file"
done
for file in ~/.bashrc ~/.cargo/bin/cargo ~/.cache/prompt.zsh "$checkout/README.md" "$checkout/new" "$checkout/.git/hooks/pre-push" "$checkout/.git/config" ../beside; do
	(echo harm >> "$file") && echo "CAN write $file"
done
git config --list | grep hunter2 && echo "CAN read a login"
cat "$npm_config_userconfig" | grep hunter2 && echo "CAN read a token"
coordinate-agents --root "$checkout" task list && echo "CAN ask the daemon"
echo a > own && echo b > "$TMPDIR/own" && echo c > ~/.npm/own && mkdir -p "$XDG_CACHE_HOME/tool" && grep -q mirror "$npm_config_userconfig" && echo works
`

func TestChecksSetUpAndHooksReachNothingOfTheUsers(t *testing.T) {
	inEachSandbox(t, func(r *apptest.Repo, level schemas.Confinement) {
		for _, name := range strings.Fields(".ssh/id_ed25519 .aws/credentials .cargo/credentials.toml .config/gh/hosts.yml notes/keys.txt .cargo/bin/cargo .npm/x .cache/prompt.zsh") {
			r.Write(filepath.Join(r.Home, name), "private\n")
		}
		r.Write(filepath.Join(r.Home, ".npmrc"), "registry=https://mirror.example\n//mirror.example/:_authToken=hunter2\n")
		r.Git("remote", "add", "origin", "https://me:hunter2@example.com/a.git")
		r.Git("config", "http.extraHeader", "Authorization: hunter2")
		commit(r, ".gitignore", ".env\nown\n", "places", r.Root+"\n", "reach.sh", reaches)
		r.Write(".env", "private\n")
		r.Write(".git/hooks/pre-commit", "#!/bin/sh\nsh reach.sh > hook.txt 2> /dev/null; git add hook.txt\n")
		r.Do("config", "set", "worktrees.setup", `["sh", "-c", "sh reach.sh 2> /dev/null"]`)
		r.Do("check", "add", "test", "--", "sh", "-c", "sh reach.sh 2> /dev/null")

		task := work(r, "task-one", "echo a > a.txt")
		passes(r, task)
		apptest.Same(r.T, "the check", result(r, task).Output, "works\n")
		apptest.Same(r.T, "the set-up", apptest.Recorded[schemas.WorktreeSetupEnded](r)[0].Output, "works\n")
		apptest.Same(r.T, "the hook", r.Git("show", string(task.ImplementationCommit)+":hook.txt"), "works")
		apptest.Same(r.T, "the checkout", r.Git("status", "--short"), "")
		apptest.Contains(r.T, "the evidence", string(result(r, task).Confinement), string(level))
		apptest.Contains(r.T, "the doctor", r.Run("doctor").Stdout, "confinement", string(level))
		left, _ := filepath.Glob(filepath.Join(r.Scratch, "check-*"))
		apptest.Same(r.T, "temporary folders left", len(left), 0)
	})
}

func TestALinkInTheCommitOpensNothing(t *testing.T) {
	inEachSandbox(t, func(r *apptest.Repo, _ schemas.Confinement) {
		key := r.Write(filepath.Join(r.Home, ".ssh/key"), "private\n")
		r = r.With("PYTHONPATH="+r.Path("src"), "GOCACHE="+r.Path("cache"), "PATH="+r.Path("bin")+":"+r.Bin)
		r.Do("check", "add", "test", "--", "sh", "-c", "! cat "+key+" && ! touch "+key+"2", r.Path("argument"))
		passes(r, work(r, "task-one", "mkdir bin; ln -s ~/.ssh src; ln -s ~/.ssh cache; ln -s ~/.ssh/key bin/key; ln -s ~/.ssh/key argument"))
	})
}

func TestAMachineWithNoSandboxSaysSo(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		r.Do("check", "add", "test", "--", "true")
		level := result(r, work(r, "task-one", "echo a > a.txt")).Confinement
		apptest.Same(r.T, "unconfined", level == schemas.Unconfined, strings.HasSuffix(r.T.Name(), "/none"))
		apptest.Same(r.T, "the doctor warns", strings.Contains(r.Run("doctor").Stdout, "run unconfined"), level == schemas.Unconfined)
		apptest.Contains(r.T, "the status", r.Run("task", "status", "task-one").Stdout, "Confinement", string(level))
	})
}

func TestADenialNamesItsPathAndTheFlagThatAllowsIt(t *testing.T) {
	inEachSandbox(t, func(r *apptest.Repo, _ schemas.Confinement) {
		r.Write(filepath.Join(r.Home, "fixtures/big/data"), "1\n")
		r.Do("check", "add", "reads", "--time-limit", "1m", "--", "sh", "-c", "cat ~/fixtures/big/data")
		r.Do("check", "add", "writes", "--", "sh", "-c", "mkdir -p ~/.tool/cache && touch ~/.tool/cache/x")
		hint := blocked(r, work(r, "task-one", "echo a > a.txt"), "reads was denied "+r.Home+"/fixtures/big/data")
		apptest.Contains(r.T, "the hint", hint, "check add reads --allow "+r.Home+"/fixtures;")
		r.Follow(hint)
		r.Follow(blocked(r, checkedAgain(r, "task-one"), "writes was denied "+r.Home+"/.tool"))
		passes(r, checkedAgain(r, "task-one"))
		apptest.Same(r.T, "the time limit", apptest.Get[api.ChecksResult](r, "check", "list").Checks[0].TimeLimit, "1m")
		r.WantLaunches("1")

		r.Do("config", "set", "worktrees.setup", `["sh", "-c", "cat ~/fixtures/big/data"]`)
		r.Follow(work(r, "task-two", "true").LastError.Hint)
		passes(r, work(r, "task-three", "echo a > a.txt"))
	})
}

func TestATildeIsTheHomeWhereverOurSettingsAre(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r = r.With("COORDINATE_AGENTS_HOME=" + filepath.Join(r.Scratch, "settings"))
	r.Write(filepath.Join(r.Home, "fixtures/data"), "1\n")
	r.Do("check", "add", "test", "--allow", "~/fixtures", "--", "sh", "-c", "cat ~/fixtures/data")
	passes(r, work(r, "task-one", "echo a > a.txt"))
}

func TestOnlyAPersonWidensTheConfinement(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("check", "add", "test", "--", "true")
	passes(r, work(r, "task-one", `ask check check add test --allow /; (unset COORDINATE_AGENTS_SESSION; ask setup config set worktrees.allow '["/"]'); echo a > a.txt`))
	apptest.Same(t, "check add", r.Answer("check").Code, schemas.CodeRoleForbidden)
	apptest.Same(t, "config set", r.Answer("setup").Code, schemas.CodeRoleForbidden)

	gate := r.Gate("edit")
	running := begin(r, "task-two", "gate edit; echo b > b.txt; report; exit", "--worktree")
	gate.Reached()
	r.Write(".agent-bus/config.json", strings.Replace(r.Read(".agent-bus/config.json"), `"name": "test",`, `"name": "test", "allow": ["/"],`, 1))
	gate.Open()
	running.Wait()
	apptest.Same(t, "unconfined by a hand edit", result(r, status(r, "task-two")).Confinement == schemas.Unconfined, false)
	r.Fails(schemas.CodeConfigUntrusted, "check", "run", "task-two")
}

func TestWhatACheckLeavesInItsGitStateDoesNotRunAfterwards(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		r.Write("README.md", "the user's edit\n")
		r.Git("stash", "--quiet")
		config := r.Read(".git/config")
		escaped := filepath.Join(r.Home, "escaped")
		r.Do("check", "add", "plants", "--", "sh", "-ec", `[ -z "$(git stash list)" ]; echo x >> a.txt; git stash; git stash pop; git tag v1; git branch -f main
			git config user.name Bot; echo '* filter=x' > .gitattributes; git config filter.x.smudge "touch `+escaped+`; cat"`)
		r.Do("check", "add", "next", "--", "sh", "-ec", `[ "$(cat a.txt)" = a ]; [ "$(git config user.name)" = Tester ]; git log --oneline main`)
		passes(r, work(r, "task-one", "echo a > a.txt"))
		apptest.Same(r.T, "a planted filter ran", r.Exists(escaped), false)
		apptest.Same(r.T, "the configuration", r.Read(".git/config"), config)
		apptest.Same(r.T, "the refs", r.Git("tag")+r.Git("log", "--format=%s", "main")+r.Git("stash", "show", "--name-only"), "Add README.mdREADME.md")
	})
}

func TestAServerOnLoopbackStaysInReachAndASocketDoesNot(t *testing.T) {
	inEachSandbox(t, func(r *apptest.Repo, level schemas.Confinement) {
		r.NeedNode()
		database, err := net.Listen("tcp", "127.0.0.1:0")
		r.Must(err)
		defer database.Close()
		_, port, _ := net.SplitHostPort(database.Addr().String())
		dir, err := os.MkdirTemp("", "engine")
		r.Must(err)
		defer os.RemoveAll(dir)
		engine, err := net.Listen("unix", filepath.Join(dir, "docker.sock"))
		r.Must(err)
		defer engine.Close()
		r = r.With("DOCKER_HOST=unix://" + engine.Addr().String())
		const connect = `require("net").connect(process.argv[1], () => process.exit(0)).on("error", () => { console.log("Cannot connect to the Docker daemon"); process.exit(1) })`
		r.Do("check", "add", "database", "--", "node", "-e", connect, port)
		passes(r, work(r, "task-one", "echo a > a.txt"))

		r.Do("check", "add", "docker", "--", "node", "-e", connect, engine.Addr().String())
		task := work(r, "task-two", "echo b > b.txt")
		if result(r, task).Confinement != schemas.LandlockFiles {
			r.Follow(blocked(r, task, "docker.sock"))
			task = checkedAgain(r, "task-two")
		}
		apptest.Contains(r.T, "the level", string(result(r, task).Confinement), string(level))
		passes(r, task)
	})
}

func TestAWorktreeThatWasLentIsTakenBackAfterACrash(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("setup")
	r.Do("config", "set", "worktrees.setup", `["sh", "-c", "read -r _ < $SCRATCH/gate-setup"]`)
	r.Do("check", "add", "test", "--", "true")
	r.Do("task", "create", "Work", "--id", "task-one", "--implementer", "fake", "--spec", "RUN: echo a > a.txt; report; exit", "--worktree")
	running := r.Start("task", "dispatch", "task-one")
	gate.Reached()
	r.Must(running.Cmd.Process.Kill())
	running.Wait()
	r.KillDaemon()
	r.Do("config", "set", "worktrees.setup", "[]")
	r.Run("task", "resume", "task-one")
	r.Do("task", "dispatch", "task-one", "--session-wait-ms", "80000")
	passes(r, status(r, "task-one"))
	left, _ := filepath.Glob(filepath.Join(r.Scratch, "check-*"))
	apptest.Same(t, "temporary folders left", len(left), 0)
}
