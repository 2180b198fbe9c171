//go:build unix

package repositories_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const allowList = "*\n!*/\n!*.json\n!*.txt\n!*.md\n!.gitignore\n"

func TestOurFilesStayOutOfGitsWay(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(project){
		"allow-list":       func(p project) { p.Commit(".gitignore", allowList) },
		"replaced-exclude": func(p project) { p.Write(".git/info/exclude", "*.log\n") },
		"earlier-release": func(p project) {
			p.Commit(".gitignore", allowList)
			p.Do("daemon", "stop")
			p.shell("rm .agent-bus/.gitignore")
			p.Do("task", "list")
		},
		"worktrees-inside": func(p project) {
			p.Commit(".gitignore", allowList)
			p.Do("config", "set", "worktrees.dir", "trees")
			p.create(schemas.BaseGraph, writes("a"))
			p.advance()
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			p.Do("quickstart", "--planner", "fake", "--implementer", "fake", "--reviewer", "fake")
			setUp(p)
			p.is("the status", p.Git("status", "--porcelain"), "")
			p.shell("git stash -u; git clean -fd; git add -A")
			p.is("staged or stashed", p.Git("status", "--porcelain")+p.Git("stash", "list"), "")
			p.is("kept", p.Exists(".agent-bus/config.json") && p.Exists(".agent-bus/launch/fake.txt"), true)
		})
	}
}

func TestAConfigurationThatIsTrackedOnPurposeStaysSo(t *testing.T) {
	p := begin(t)
	p.Commit(".gitignore", allowList)
	p.shell("git add -f .agent-bus/config.json; git commit -qm Share; git worktree add -q ../feature")
	feature := p.in("../feature")
	feature.Do("config", "set", "sessions.keep", "3")
	p.is("the status", p.Git("status", "--porcelain"), "M .agent-bus/config.json")
	p.is("the linked worktree's", feature.Git("status", "--porcelain"), "")
	p.shell("git add -A; git commit -qm Keep")
	p.task("echo t > t.txt")
	apptest.Same(t, "tracked", p.Git("ls-files", ".agent-bus"), ".agent-bus/config.json")
}
