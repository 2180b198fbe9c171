//go:build unix

package shared_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAnAgentsStashIsItsOwnInEveryShell(t *testing.T) {
	for name, shell := range map[string]string{"sh": "sh -c", "bash": "bash -lc", "zsh": "zsh -lc", "bare": `env -i PATH="$PATH" sh -c`} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			r.Need("zsh")
			for _, profile := range []string{".bash_profile", ".zprofile"} {
				r.Write(r.Home+"/"+profile, "export PATH="+r.Bin+" PROFILE=read\n")
			}
			before := users(r)
			task := work(r, `echo new > new.txt
				`+shell+` 'git stash; git stash pop; env git stash pop; echo $PROFILE > $0' "$SCRATCH/profile"; report`)
			apptest.Same(t, "the user's state", users(r), before)
			apptest.Same(t, "the work", changedBy(r, task), "new.txt")
			apptest.Same(t, "the profile was read", r.Read(r.Scratch+"/profile") == "read\n", strings.HasSuffix(shell, "-lc"))
		})
	}
}

func TestTwoAgentsStashAtOnce(t *testing.T) {
	r := begin(t)
	a, b, before := r.Gate("a"), r.Gate("b"), users(r)
	sub := func(name string) schemas.SubtaskSpec {
		return apptest.Sub(schemas.SubtaskID(name), script(r, name, "echo x > "+name+".txt; git stash -u; gate "+name+"; git cat-file -e stash@{0}; git stash pop; report"))
	}
	r.Do("graph", "create", "--input", r.File(apptest.Graph(id, sub("a"), sub("b"))))
	r.Do("graph", "dispatch", id, "a", "--session-wait-ms", "0")
	a.Reached()
	r.Do("graph", "dispatch", id, "b", "--session-wait-ms", "0")
	b.Reached()
	apptest.Same(t, "the user's state meanwhile", users(r), before)
	r.Git("gc", "--quiet", "--prune=now")
	a.Open()
	ended := r.Await(func(e schemas.Event) bool {
		return apptest.Is[schemas.ImplementationDone](e) || apptest.Is[schemas.WorkFailed](e)
	})
	if failed, is := ended.Data.(schemas.WorkFailed); is {
		t.Fatal(failed.Error.Details)
	}
	b.Open()
	r.RunsTo(schemas.StopReadyForReview, "run", id)
	for _, name := range []schemas.SubtaskID{"a", "b"} {
		apptest.Same(t, "the work", r.Git("diff", "--name-only", "main", string(r.SubtaskOf(id, name).ImplementationCommit)), string(name)+".txt")
	}
	apptest.Same(t, "what is saved", r.Git("for-each-ref", "refs/coordinate-agents/saved"), "")
}

const settingsAndRefs = `
	git config user.name Bot; git config --global user.email bot@example.com; git config core.hooksPath /dev/null
	git clone -q --bare . "$SCRATCH/up"; git -C "$SCRATCH/up" tag theirs
	same "$(git symbolic-ref --short refs/remotes/origin/HEAD)" origin/main
	git remote add up "$SCRATCH/up"; git fetch -q up; git remote remove origin; same "$(git remote)" up
	git rev-parse up/feature theirs
	echo 'exit 1' > "$(git rev-parse --git-common-dir)/hooks/pre-push"
	mine=$(git branch --show-current); git switch -qc scratch; echo a > a.md; git add a.md; git commit -qm Work
	git branch -f feature; git tag -d v1; git tag v2; git notes add -m note; git push -q . HEAD:pushed
	git switch -q "$mine"; git merge -q scratch; git branch -d scratch; git branch -m feature renamed
	git reflog expire --expire=now --all; git gc -q --prune=now
	report`

func TestAnAgentsSettingsAndRefsAreItsOwn(t *testing.T) {
	r := begin(t)
	r.Sh("echo staged > staged.txt; git add staged.txt")
	before := users(r)
	task := work(r, settingsAndRefs)
	apptest.Same(t, "the user's state", users(r), before)
	apptest.Same(t, "the agent's commit", r.Git("log", "-1", "--format=%an %ae %s", string(task.ImplementationCommit)), "Bot bot@example.com Work")
	r.Git("fsck", "--no-dangling")
	apptest.Same(t, "the changes", len(apptest.Get[api.TaskInspectResult](r, "task", "inspect", id).Shared), 0)
}

func TestAnAgentSeesTheUsersRefsSettingsAndHooksAsTheyChange(t *testing.T) {
	r := begin(t)
	r.Write(r.Home+"/more", "[test]\n\tincluded = yes\n")
	r.Sh(`git config --global include.path more; echo '#!/bin/sh
		echo "$0" > "$SCRATCH/hook"' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)
	gate := r.Gate("wait")
	dispatch(r, `same "$(git config test.included)" yes; git branch later/mine; gate wait
		same "$(git log -1 --format=%s main) $(git config test.later)" "Later yes"; git rev-parse --verify -q feature && exit 1
		echo a > a.txt; git add a.txt; git commit -qm Work; report`, "--worktree")
	gate.Reached()
	r.Sh("git commit -qm Later --allow-empty --no-verify; git branch later; git branch -D feature; git config test.later yes")
	gate.Open()
	finished(r)
	apptest.Same(t, "the hook that ran", r.Read(r.Scratch+"/hook"), r.Path(".git/hooks/pre-commit")+"\n")
}

func TestInOtherRepositoriesGitIsPlain(t *testing.T) {
	r := begin(t)
	work(r, `for other in "$SCRATCH/other" nested; do
			git init -q "$other"; git -C "$other" config user.name Other; (cd "$other"; echo a > a; git add a; git commit -qm One; echo b > a; git stash; git branch side)
			same "$("$PLAIN" -C "$other" log -1 --format=%an stash) $("$PLAIN" -C "$other" branch --list side)" "Other   side"
		done; rm -rf nested
		git nonsense || same $? 1; same "$(echo text | git hash-object --stdin)" "$(echo text | "$PLAIN" hash-object --stdin)"
		same "$(git config user.name)" Tester; report --no-changes`)
}

func TestAStashOutlastsItsWorktree(t *testing.T) {
	r := begin(t)
	work(r, "echo idea > README.md; git stash; report --no-changes")
	r.Do("task", "stop", id)
	r.Do("task", "cleanup", id)
	r.Git("gc", "--quiet", "--prune=now")
	saved := r.Git("for-each-ref", "--format=%(refname)", "refs/coordinate-agents/saved")
	apptest.Same(t, "the saved edit", r.Git("show", saved+"^:README.md"), "idea")
}

func TestNothingLeadsAnAgentIntoTheCheckout(t *testing.T) {
	r := begin(t)
	r.Write(".venv/bin/python", "")
	r.Write(".codex/auth.json", "{}")
	r = r.With("OLDPWD="+r.Root, "INIT_CWD="+r.Root, "PROJECT="+r.Root, "VIRTUAL_ENV="+r.Path(".venv"), "PATH="+r.Path(".venv/bin")+":"+r.Bin, "CODEX_HOME="+r.Path(".codex"))
	work(r, `{ env; cat "$COORDINATE_AGENTS_BRIEF"; } > "$SCRATCH/seen"; same "$COORDINATE_AGENTS_ROOT $PROJECT" "$PWD $PWD"; cd /; report --no-changes`)
	seen := r.Read(r.Scratch + "/seen")
	apptest.Contains(t, "the login", seen, "CODEX_HOME="+r.Path(".codex"))
	for line := range strings.Lines(seen) {
		if strings.Contains(strings.NewReplacer(r.Path(".git/agent-bus"), "", r.Worktree(), "", r.Path(".codex"), "").Replace(line), r.Root) {
			t.Errorf("the agent is shown %s", line)
		}
	}
}

func TestNoRefLeadsToASecretInAnAgentsStashOrBranch(t *testing.T) {
	const secret = "k8Vq2LmZp9XwR4tY"
	r := begin(t).With("DB_PASSWORD=" + secret)
	work(r, `echo "$DB_PASSWORD" > copy; git stash -u; git stash apply; git add copy; git commit -qm Oops; git branch backup
		report && exit 1; git stash pop && exit 1; rm copy; same "$(git status --porcelain)" ""; echo idea > README.md; git stash; echo a > a.txt; report`)
	everything := r.Git("log", "--all", "--patch", "--diff-merges=first-parent")
	apptest.Contains(t, "what is saved", everything, "+idea")
	apptest.Same(t, "the secret is there", strings.Contains(everything, secret), false)
}

func TestAShallowFetchDamagesNothing(t *testing.T) {
	r := begin(t)
	r.Sh(`git clone -q . ~/up; for n in 1 2 3; do echo $n > ~/up/file; git -C ~/up add file; git -C ~/up commit -qm $n; done
		git -C ~/up config uploadpack.allowFilter true; git remote set-url origin "file://$HOME/up"`)
	work(r, `git -c alias.thin='fetch --depth 1' thin origin; git branch thin origin/main; "$PLAIN" fsck --no-dangling
		git fetch --unshallow origin; git fetch --depth 1 --filter=blob:none origin; git merge -q origin/main; report`)
	r.Sh("git fsck --no-dangling; git pull -q --ff-only origin main; git gc -q")
}

// Agent CLIs run Git with variables of their own.
func TestVariablesOfOneCommandHoldForThatAlone(t *testing.T) {
	r := begin(t)
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
	before := users(r)
	work(r, `same "$(GIT_CONFIG_GLOBAL=/dev/null git config user.name)" ""; same "$(git config user.name)" Tester
		GIT_CONFIG_SYSTEM=/dev/null git config --global user.name Bot
		git commit -qm Refused --allow-empty && exit 1; git -c core.hooksPath=/dev/null commit -qm One --allow-empty
		GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0= git commit -qm Two --allow-empty; coordinate-agents done`)
	apptest.Same(t, "the user's state", users(r), before)
}
