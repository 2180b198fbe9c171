//go:build unix

package repositories_test

import (
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const writesUtil = "mkdir -p web/src/lib; echo util > web/src/lib/util.js; echo 'import \"./lib/util.js\"' > web/src/app.js; "

func TestAnAgentIsToldOfItsIgnoredSourceFiles(t *testing.T) {
	p := begin(t)
	p.Commit(".gitignore", "lib/\nnode_modules/\n")
	commit := p.journey(schemas.BaseGraph, sub("a", writesUtil+"mkdir web/node_modules; echo dep > web/node_modules/dep.js; echo 1 > web/src/lib/data.json; echo 1 > web/src/lib/data.csv; "+
		"ask told done --commit-all; report --add-ignored web --add-ignored web/src/lib/data.csv; exit"))
	p.mentions("the hint", p.refused("told", schemas.CodeDirtyWorktree, "[web/src/lib/data.json web/src/lib/util.js]").Hint, "--add-ignored", "--allow-dirty")
	p.is("the work", p.changed("HEAD", commit), "[web/src/app.js web/src/lib/data.csv web/src/lib/data.json web/src/lib/util.js]")
}

func TestInTheCheckoutOnlyTheAgentsIgnoredFilesCount(t *testing.T) {
	p := begin(t)
	p.Commit(".gitignore", "lib/\n")
	p.script(".git/hooks/pre-commit", "true")
	p.Write("lib/mine.js", "the user's\n")
	p.task(writesUtil + "ask told done --commit-all; report --add-ignored web/src/lib/util.js --add-ignored lib/mine.js; exit")
	p.refused("told", schemas.CodeDirtyWorktree, "[web/src/lib/util.js]")
	p.is("the work", p.changed("HEAD~", "HEAD"), "[web/src/app.js web/src/lib/util.js]")
}

func TestAnIgnoredSourceFileThatIsLeftOutIsNotLost(t *testing.T) {
	t.Parallel()
	for _, remove := range [][]string{{"graph", "cleanup", id}, {"gc", "--older-than", "0"}} {
		t.Run(remove[0], func(t *testing.T) {
			p := begin(t)
			p.Commit(".gitignore", "lib/\n")
			p.create(schemas.BaseGraph, sub("a", writesUtil+"report --allow-dirty; exit"))
			p.advance()
			p.is("the evidence", p.evidence("a").UncommittedPaths, "[web/src/lib/util.js]")
			p.approve()
			p.Do("session", "close", string(p.SubtaskOf(id, "a").SessionID))
			p.Do(remove...)
			saved := p.Git("for-each-ref", "--format=%(refname)", "refs/coordinate-agents/saved")
			p.is("saved", p.Git("show", saved+":web/src/lib/util.js"), "util")
		})
	}
}

func TestAnIgnoredSourceFileComesBackWithItsWorktree(t *testing.T) {
	p := begin(t)
	p.Commit(".gitignore", "lib/\n")
	p.Do("config", "set", "worktrees.setup", `["true"]`)
	p.create(schemas.BaseGraph, sub("a", "if [ $ROUND = 1 ]; then "+writesUtil+"exit; fi; ask told done --commit-all; report --add-ignored web/src/lib; exit"))
	p.fails("a", schemas.CodeAgentNoReport)
	p.clean()
	graph[api.None](p, "resume")
	p.advance()
	p.refused("told", schemas.CodeDirtyWorktree, "[web/src/lib/util.js]")
	p.is("the work", p.changed("HEAD", p.integrate()), "[web/src/app.js web/src/lib/util.js]")
}

func TestWhatToolsMadeBothersNobody(t *testing.T) {
	p := begin(t)
	p.Commit(".gitignore", "lib/\ndist/\nnode_modules/\n__pycache__/\nsettings.py\nsdk/\n*.log\n")
	p.Commit(".worktreeinclude", "settings.py\n")
	p.Write("settings.py", "provided\n")
	p.Do("config", "set", "worktrees.setup", `["sh", "-c", "mkdir sdk; echo made > sdk/client.js"]`)
	p.create(schemas.BaseGraph, does("a", "mkdir -p src lib dist node_modules/dep __pycache__; "+
		"touch src/index.ts lib/index.js dist/app.js node_modules/dep/index.js __pycache__/a.pyc test.log; echo more >> settings.py; test -f sdk/client.js"))
	p.advance()
	commit := p.approve()
	p.is("the work", p.changed("HEAD", commit), "[src/index.ts]")
	p.is("saved, since an agent may have written it", p.changed(commit, p.clean()), "[dist/app.js lib/index.js test.log]")
}
