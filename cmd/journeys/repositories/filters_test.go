//go:build unix

package repositories_test

import (
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestFiltersAndLineEndingsApply(t *testing.T) {
	p := begin(t)
	p.set("filter.loud.clean=tr a-z A-Z", "filter.loud.smudge=tr A-Z a-z", "filter.loud.required=true", "core.autocrlf=true")
	p.Commit(".gitattributes", "*.loud filter=loud -text\n")
	p.Commit("old.loud", "old\n")
	commit := p.journey(schemas.BaseGraph, does("a", `cat old.loud README.md > "$SCRATCH/seen"; echo new > new.loud; printf 'x\r\ny\r\n' > crlf`))
	p.is("seen", p.Read(p.Scratch+"/seen"), "old\nhello\r\n")
	p.is("stored", p.Git("show", commit+":new.loud", commit+":crlf"), "NEW\nx\ny")
	p.task("echo task > t.loud")
	p.is("stored", p.Git("show", "HEAD:t.loud"), "TASK")
}

func TestAFailingFilterIsQuotedAndLosesNothing(t *testing.T) {
	p := begin(t)
	const broken = "echo no key >&2; false"
	p.Commit(".gitattributes", "*.key filter=vault\n")
	p.Commit("old.key", "old\n")
	p.set("filter.vault.clean=cat", "filter.vault.smudge="+broken, "filter.vault.required=true")
	p.create(schemas.BaseGraph, does("a", p.Bin+"/git config filter.vault.clean '"+broken+"'; echo new > new.key"))
	p.fails("a", schemas.CodeGitFailed, "no key", "old.key")
	p.nothingMade()

	p.set("filter.vault.smudge=cat")
	graph[api.None](p, "resume")
	p.fails("a", schemas.CodeAgentExitNonzero)
	p.mentions("the report", p.noted("report"), "no key")
	p.kept("no key")
	p.set("filter.vault.clean=cat")
	p.is("saved", p.Git("show", p.clean()+":new.key"), "new")
}

func TestStrictLineEndingsDoNotStopASave(t *testing.T) {
	p := begin(t)
	p.set("core.autocrlf=true", "core.safecrlf=true")
	p.create(schemas.BaseGraph, does("a", "echo work > a.txt"))
	p.fails("a", schemas.CodeAgentExitNonzero)
	p.mentions("the report", p.noted("report"), "CRLF")
	p.is("saved", p.Git("show", p.clean()+":a.txt"), "work")
}

func TestMergeDriversApply(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.set("merge.append.driver=cat %B >> %A")
		p.Commit(".gitattributes", "README.md merge=append\n")
		commit := p.journey(mode, does("a", "echo a > README.md"), does("b", "echo b > README.md"))
		p.is("merged", p.Git("show", commit+":README.md"), "a\nb")
	})
}
