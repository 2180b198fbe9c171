//go:build unix

package green_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// formats is a hook that works as lint-staged does: it stashes, mends the staged files and stages them again.
const formats = `#!/bin/sh -e
git stash store "$(git stash create)"
git config hook.ran yes
for file in $(git diff --cached --name-only); do
	! grep BAD "$file" || exit 1
	tr a-z A-Z < "$file" > "$TMPDIR/upper" && cp "$TMPDIR/upper" "$file" && git add "$file"
done
git stash drop
`

const conventional = "#!/bin/sh\ngrep -q '^[a-z]*: ' \"$1\" || { echo 'the subject needs a type'; exit 1; }\necho 'Change-Id: 1' >> \"$1\"\n"

func TestHooksRefuseAndMendACommit(t *testing.T) {
	t.Parallel()
	for place, flags := range map[string][]string{"worktree": {"--worktree"}, "checkout": nil} {
		t.Run(place, func(t *testing.T) {
			apptest.OnEachMachine(t, func(r *apptest.Repo) {
				r.Write(".git/hooks/pre-commit", formats)
				r.Write(".git/hooks/commit-msg", conventional)
				r.Write("README.md", "the user's edit\n")
				config := r.Read(".git/config")
				begin(r, "task-one", `echo BAD > a.txt; ask bad done --commit-all; echo good > a.txt; ask untyped done --commit-all; report --message 'feat: add a'; exit`, flags...).Wait()
				apptest.Contains(r.T, "the first refusal", r.Answer("bad").Message, "pre-commit hook", "BAD")
				apptest.Contains(r.T, "the second refusal", r.Answer("untyped").Message+r.Answer("untyped").Hint, "needs a type", "--message")
				task := status(r, "task-one")
				apptest.Same(r.T, "the commit", r.Git("show", "--format=%B", "--name-only", string(task.ImplementationCommit)), "feat: add a\nChange-Id: 1\n\n\na.txt")
				apptest.Same(r.T, "the file", r.Git("show", string(task.ImplementationCommit)+":a.txt"), "GOOD")
				apptest.Same(r.T, "hooks skipped", task.Evidence[0].HooksSkipped, false)
				apptest.Same(r.T, "the user's own", r.Read("README.md")+r.Read(".git/config")+r.Git("stash", "list"), "the user's edit\n"+config)
				apptest.Same(r.T, "drafts left", strings.Contains(r.Git("worktree", "list"), "__hooks__"), false)
			})
		})
	}
}

func TestAnAgentCannotEditAHookAway(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		commit(r, "hooks/pre-commit", "#!/bin/sh\ncd \"$(dirname \"$0\")/..\" && sh lint.sh\n", "lint.sh", apptest.NoBad)
		r.Git("config", "core.hooksPath", "hooks")
		passed := work(r, "task-one", "rm -r hooks; echo BAD > a.txt; ask bad done --commit-all; echo good > a.txt")
		apptest.Contains(r.T, "the refusal", r.Answer("bad").Message, "a.txt:BAD")
		apptest.Same(r.T, "the commit", r.Git("show", "--format=", "--name-status", string(passed.ImplementationCommit)), "A\ta.txt\nD\thooks/pre-commit")
	})
}

func TestAHookThatCannotRunIsReportedAndStrandsNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, says string }{
		"tool":   {"gitleaks protect || exit 1", "needs gitleaks"},
		"denied": {"cat ~/.scanner/rules || exit 1", "worktrees.allow"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.Write(r.Home+"/.scanner/rules", "")
			for _, hook := range []string{"post-checkout", "pre-commit"} {
				r.Write(".git/hooks/"+hook, "#!/bin/sh\n"+c.script+"\n")
			}
			r.Write(".git/hooks/commit-msg", "#!/bin/sh\necho checked >> \"$1\"\n")
			r.Plans(apptest.Writes("a"))
			graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
			evidence := graph.Subtasks[0].Evidence[0]
			apptest.Same(t, "skipped", evidence.HooksSkipped, true)
			apptest.Contains(t, "the message", r.Git("log", "-1", string(evidence.RelatedCommit)), "checked")
			apptest.Contains(t, "the event", apptest.Recorded[schemas.WorktreeCreated](r)[0].HookNotRun, "post-checkout hook", c.says)
			for what, text := range map[string]string{
				"the status": r.Run("graph", "status", apptest.GoalID).Stdout, "the report": r.Run("report", apptest.GoalID).Stdout, "the reviewer's brief": r.Brief(schemas.ReviewerID, 1),
			} {
				apptest.Contains(t, what, text, "pre-commit hook", c.says)
			}
		})
	}
}

func TestAHookThatMentionsAnObstacleStillRefuses(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\necho ran >> ~/hook.log\n"+apptest.NoBad+"\n")
	task := work(r, "task-one", "echo BAD > a.txt; ask bad done --commit-all; echo good > a.txt")
	apptest.Contains(t, "the refusal", r.Answer("bad").Message, "a.txt:BAD")
	apptest.Same(t, "skipped", task.Evidence[0].HooksSkipped, false)
}

func TestAnObstacleThatShowsOnlyWithTheWorkGoesToTheAgentFirst(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached --name-only | grep -q sh$ || shellcheck ./*.sh || failed=1\n"+apptest.NoBad+" && [ -z $failed ]\n")
	r.Write(".git/hooks/commit-msg", "#!/bin/sh\ngrep -q ABC-1 \"$1\" || { echo 'JIRA ticket: not found'; exit 1; }\n")
	begin(r, "task-one", `echo true > a.sh; echo BAD > a.txt; ask bad done --commit-all; echo good > a.txt; `+
		`ask ticket done --commit-all --allow-broken-hook; report --allow-broken-hook --message ABC-1; exit`, "--worktree").Wait()
	apptest.Contains(t, "the first refusal", r.Answer("bad").Message+r.Answer("bad").Hint, "a.txt:BAD", "needs shellcheck", "--allow-broken-hook")
	apptest.Contains(t, "the second refusal", r.Answer("ticket").Message, "JIRA ticket")
	apptest.Contains(t, "the evidence", strings.Join(status(r, "task-one").Evidence[0].HooksNotRun, ""), "needs shellcheck")
}

func TestALinkedHookFindsItsHelperAndTheCommitsPackages(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		npmWorkspace(r)
		r.Do("check", "remove", "test")
		r.Need("readlink")
		commit(r, "scripts/pre-commit", "#!/bin/sh\n. \"$(dirname \"$(readlink -f \"$0\")\")/helper.sh\"\n", "scripts/helper.sh", "node test.js\n")
		r.Sh("ln -s ../../scripts/pre-commit .git/hooks/pre-commit")
		task := work(r, "task-one", "echo '(' > packages/lib/index.js; ask bad done --commit-all; echo 'exports.one = 1;' > packages/lib/index.js")
		apptest.Contains(r.T, "the refusal", r.Answer("bad").Message, "SyntaxError")
		apptest.Same(r.T, "skipped", task.Evidence[0].HooksSkipped, false)
	})
}

func TestHooksJudgeAResolution(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write(".git/hooks/pre-commit", formats)
	r.Plans(apptest.Sub("a", "echo a > same.txt; report; exit"), apptest.Sub("b", "echo b > same.txt; report; exit"))
	r.Teach(schemas.ResolverID, "echo BAD > same.txt; ask bad done --commit-all; echo both > same.txt; report; exit")
	r.StopsShort(schemas.StopIntegrationConflict, apptest.Goal("--yes")...)
	graph := apptest.Get[api.GraphResult](r, "graph", "resolve", apptest.GoalID, "--agent", "fake").Graph
	apptest.Contains(t, "the refusal", r.Answer("bad").Message, "pre-commit hook")
	apptest.Same(t, "the file", r.Git("show", string(graph.Integration.AggregateCommit)+":same.txt"), "BOTH")
}
