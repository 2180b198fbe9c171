//go:build unix

package repositories_test

import (
	"testing"

	"coordinate-agents/schemas"
)

// withLateAttributes commits files, and then attributes under which Git would store each of them otherwise.
func (p project) withLateAttributes() {
	p.T.Helper()
	p.Commit("gradlew.bat", "one\r\ntwo\r\n")
	p.Commit("mixed.bat", "one\r\ntwo\n")
	p.Commit("old.loud", "Mixed\n")
	p.set("filter.loud.clean=tr a-z A-Z", "filter.loud.smudge=tr A-Z a-z")
	p.Commit(".gitattributes", "*.bat text eol=crlf\n*.loud filter=loud\n")
}

func TestFilesThatAreDirtyOnceCheckedOutAreNobodysChange(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.withLateAttributes()
		p.script(".git/hooks/pre-commit", "true")
		head := p.Git("rev-parse", "HEAD")
		p.journey(mode, writes("a"), does("b", "echo b > b.txt; git add -A; git commit -qm B"),
			does("c", "touch gradlew.bat; echo c > c.txt", "a", "b"), sub("d", "touch gradlew.bat; report --no-changes; exit"))
		p.land()
		p.task("touch gradlew.bat mixed.bat; echo t > t.txt")
		p.is("the changes", p.changed(head, "HEAD"), "[a.txt b.txt c.txt t.txt]")
	})
}

func TestARealEditOfSuchAFileCountsAndLands(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.withLateAttributes()
		head := p.Git("rev-parse", "HEAD")
		p.journey(mode, writes("a"), sub("b", `printf 'one\r\n2wo\r\n' > gradlew.bat; echo edit > old.loud; ask dirty done; report; exit`))
		p.refused("dirty", schemas.CodeDirtyWorktree, "[gradlew.bat old.loud]")

		p.Write("gradlew.bat", "the user's edit\r\n")
		p.Do("release", "approve", id, "--confirm", schemas.ReleaseWord)
		p.is("in the way", p.Fails(schemas.CodeDirtyWorktree, "release", "land", id).Paths, "[gradlew.bat]")
		p.Write("gradlew.bat", "one\r\ntwo\r\n")
		p.land()
		p.is("the changes", p.changed(head, "HEAD"), "[a.txt gradlew.bat old.loud]")
		p.is("the file", p.Read("gradlew.bat"), "one\r\n2wo\r\n")
	})
}

func TestAnAttributeThatOneSubtaskAddsDoesNotStopAnothersEdit(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.Commit("gradlew.bat", "one\r\n")
		commit := p.journey(mode, does("a", "echo '*.bat text eol=crlf' > .gitattributes"), does("b", `printf 'two\r\n' > gradlew.bat`), writes("c"))
		p.is("the changes", p.changed("HEAD", commit), "[.gitattributes c.txt gradlew.bat]")
	})
}

func TestSuchFilesInASubmoduleAreNoEdits(t *testing.T) {
	p := begin(t)
	library := p.upstream("library")
	library.Commit("gradlew.bat", "one\r\n")
	library.Commit(".gitattributes", "*.bat text eol=crlf\n")
	p.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Root, "library")
	p.Git("commit", "--quiet", "--message=Add the library")
	commit := p.journey(schemas.BaseGraph, does("a", "touch library/gradlew.bat a.txt"))
	p.is("the changes", p.changed("HEAD", commit), "[a.txt]")
}
