//go:build unix

package secrets_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestACopyOfAnIncludedFileIsNotCommitted(t *testing.T) {
	r := begin(t)
	start(r, "sed -i.bak s/3000/4000/ .env; echo a > a.txt; ask copy done --commit-all; git rev-parse HEAD > $SCRATCH/head; rm .env.bak; report", "--worktree")
	task := ended(r)
	wantRefusal(r, "copy", "nothing was committed", "DB_PASSWORD from .env in .env.bak")
	apptest.Same(t, "the branch after the refusal", r.Read(r.Scratch+"/head"), r.Git("rev-parse", "main")+"\n")
	apptest.Same(t, "the work", r.Git("diff", "--name-only", "main", string(task.ImplementationCommit)), "a.txt")
	wantOnNoRef(r)
	wantNotStored(r, password, token)
}

func TestCommitsThatHoldASecretAreTakenBack(t *testing.T) {
	r := begin(t)
	r.Write("config/deep/service.json", `{"db":{"password":"in-a-folder-7731"}}`)
	const commit = "git add -A; git commit -qm Work; "
	start(r, "echo a > a.txt; "+commit+
		`printf "\0\1$SERVICE_TOKEN" > data.bin; `+commit+"rm data.bin; echo b > b.txt; "+commit+"ask reverted done; git status --short > $SCRATCH/left; "+
		"touch $SERVICE_TOKEN.txt; "+commit+"ask name done; rm $SERVICE_TOKEN.txt; "+
		`git add -A; git commit -qm "Use $SERVICE_TOKEN"; ask message done; `+
		"mv .env settings; cp config/deep/service.json .; "+commit+"ask moved done; rm settings service.json; report", "--worktree")
	task := ended(r)
	wantRefusal(r, "reverted", "SERVICE_TOKEN from the environment in data.bin", "is back at")
	wantRefusal(r, "name", "[REDACTED].txt")
	wantRefusal(r, "message", "in a commit message")
	wantRefusal(r, "moved", "DB_PASSWORD from .env in settings", "password from config/deep/service.json in service.json")
	apptest.Same(t, "what was left uncommitted", r.Read(r.Scratch+"/left"), "?? b.txt\n")
	apptest.Same(t, "the work", r.Git("diff", "--name-only", "main", string(task.ImplementationCommit)), "a.txt\nb.txt")
	apptest.Same(t, "the commits", r.Git("log", "--format=%s", "main.."+branch), "Work\nWork")
	wantOnNoRef(r)
}

func TestWhatAHookAddsIsTakenBack(t *testing.T) {
	r := begin(t)
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\nenv > build.env; git add build.env\n")
	start(r, "echo a > a.txt; ask hook done --commit-all", "--worktree")
	ended(r)
	wantRefusal(r, "hook", "in build.env")
	wantOnNoRef(r)
}

func TestPlaceholdersAndWhatTheBaseHasAreNoLeak(t *testing.T) {
	r := begin(t)
	r.Write(".env", "HOST=localhost\nDEBUG=true\nAPI_KEY=your-api-key-here\nJWT_SECRET=changeme\nCACHE_KEY=user_sessions\n"+
		"DATABASE_URL=postgres://postgres:postgres@localhost:5432/app\nREDIS_PASSWORD=shared-dev-9154\n")
	r.Commit("compose.yml", "password: shared-dev-9154\n")
	start(r, `cp .env .env.example; echo 'password = form["password"]; API_KEY=Unknown7Value9' > app.py; report`, "--worktree")
	apptest.Same(t, "the task", ended(r).Status, schemas.TaskStatusReviewing)
}

func TestASecretThatAFilterEncryptsIsNoLeak(t *testing.T) {
	r := begin(t)
	r.Sh(`git config filter.crypt.clean "tr a-z n-za-m"; git config filter.crypt.smudge "tr a-z n-za-m"`)
	r.Commit(".gitattributes", "vault filter=crypt\n")
	start(r, "cp .env vault; report", "--worktree")
	apptest.Same(t, "the task", ended(r).Status, schemas.TaskStatusReviewing)
	wantOnNoRef(r)
}

func TestAMergeThatIsTakenBackCanBeMadeAgain(t *testing.T) {
	r := begin(t)
	r.Sh("git switch -qc side; echo side > side.txt; git add .; git commit -qm Side; git switch -q main; git commit -q --allow-empty -m Main")
	start(r, "git merge --no-commit side; cp .env copy; git add -A; git commit -qm Merge; ask merge done; rm copy; report", "--worktree")
	task := ended(r)
	wantRefusal(r, "merge", "in copy")
	apptest.Same(t, "the merged side", r.Git("rev-parse", string(task.ImplementationCommit)+"^2"), r.Git("rev-parse", "side"))
	wantOnNoRef(r)
}

func TestALaterDaemonKnowsTheSecretsOfADispatch(t *testing.T) {
	r := begin(t)
	gate := r.Gate("restart")
	start(r, "echo $SERVICE_TOKEN > a.txt; gate restart; unset SERVICE_TOKEN; ask late done --commit-all --summary $(cat a.txt); git add -A; git commit -qm Work", "--worktree")
	gate.Reached()
	r.KillDaemon()
	r.Do("status")
	gate.Open()
	ended(r)
	wantRefusal(r, "late", "SERVICE_TOKEN from the environment in a.txt")
	wantOnNoRef(r)
	wantNotStored(r, token)
}

func TestNoRefKeepsTheSecretOfAnAgentThatNeverReports(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]string{
		"exits": "true", "gives up": `. ./.env; coordinate-agents fail --reason "no use for $DB_PASSWORD"`, "leaves its branch": "git switch -q --detach HEAD~",
	} {
		t.Run(name, func(t *testing.T) {
			r := begin(t)
			start(r, "cp .env copy; git add -A; git commit -qm Work; "+end, "--worktree")
			ended(r)
			wantOnNoRef(r)
			r.Do("task", "stop", id)
			r.Do("task", "cleanup", id)
			wantOnNoRef(r)
			wantNotStored(r, password)
			apptest.Contains(t, "the work that is kept", r.Git("log", "--all", "--patch", "--", "copy"), "PORT=3000\n+DB_PASSWORD=[REDACTED]")
		})
	}
}

func TestInTheCheckoutOnlyCommitsAboutTheSecretAreTakenBack(t *testing.T) {
	r := begin(t)
	r.Sh("git rm -q .worktreeinclude; git commit -qm Plain; echo mine > staged; git add staged")
	first, second := r.Gate("first"), r.Gate("second")
	const leak = "cp .env copy; git add copy; git commit -qm Leak copy; "
	start(r, "gate first; "+leak+"ask own done; git status --short > $SCRATCH/left; "+leak+"gate second; ask mixed done")
	first.Reached()
	r.Sh("echo mine > before; git add before; git commit -qm Before before")
	first.Open()
	second.Reached()
	wantRefusal(r, "own", "DB_PASSWORD from .env in copy", "the branch main is back at")
	apptest.Same(t, "what was left", r.Read(r.Scratch+"/left"), "A  staged\n?? copy\n")
	r.Sh("echo mine > after; git add after; git commit -qm After after")
	second.Open()
	ended(r)
	wantRefusal(r, "mixed", "git reset --soft")
	apptest.Same(t, "the user's branch", r.Git("log", "-3", "--format=%s"), "After\nLeak\nBefore")
}
