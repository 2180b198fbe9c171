//go:build unix

package repositories_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

const nestsApp = "git init -q app; echo code > app/main.js; git -C app add -A; git -C app commit -qm Start; "

func TestALinkToANestedRepositoryIsRefusedWithARemedy(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"committed":      "git add -A; git commit -qm App; ask link done",
		"staged":         "git add -A; ask link done --commit-all",
		"its own source": `printf '[submodule "app"]\npath = app\nurl = ./app\n' > .gitmodules; git add -A; git commit -qm App; ask link done; rm .gitmodules`,
	} {
		script = nestsApp + script + "; rm -rf app/.git"
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			commit := p.journey(schemas.BaseGraph, does("a", script), writes("b"))
			p.mentions("the hint", p.refused("link", schemas.CodeEvidenceInvalid, "[app]").Hint, `"rm -rf app/.git"`, "--commit-all")
			p.is("the work", p.changed("HEAD", commit), "[app/main.js b.txt]")
		})
		t.Run(name+" in the checkout", func(t *testing.T) {
			p := begin(t)
			p.script(".git/hooks/pre-commit", "true")
			p.task(script + "; ask names done --commit-all; true") // This lists the files to name.
			p.refused("link", schemas.CodeEvidenceInvalid, "[app]")
			p.is("the files", p.Git("ls-tree", "-r", "--name-only", "HEAD"), "README.md\napp/main.js")
		})
	}
}

// conflictOf is a command that prints a whole set of markers.
func conflictOf(size int) string {
	return fmt.Sprintf(`printf '%s HEAD\na\n%s\nb\n%s other\n'`, strings.Repeat("<", size), strings.Repeat("=", size), strings.Repeat(">", size))
}

func TestAnImplementersConflictMarkersAreRefusedAtAnySize(t *testing.T) {
	p := begin(t)
	p.Commit(".gitattributes", "*.lock -diff\n")
	commit := p.journey(schemas.BaseGraph, does("a", conflictOf(3)+" > small; "+conflictOf(7)+" > deps.lock; "+conflictOf(32)+" | sed 's/$/\r/' >> README.md; "+
		"ask markers done --commit-all; echo both > small; rm deps.lock; git checkout HEAD~ README.md"))
	p.refused("markers", schemas.CodeEvidenceInvalid, "[README.md deps.lock small]")
	p.is("the work", p.changed("HEAD", commit), "[small]")
}

func TestMarkersThatBelongAreAccepted(t *testing.T) {
	p := begin(t)
	p.shell(conflictOf(7) + " > old; " + conflictOf(9) + " > moved; git add .; git commit -qm Fixtures")
	p.journey(schemas.BaseGraph,
		does("docs", `printf 'Title\n=======\n\n< less\n> quote\n>>> 1\n' > doc.md; echo more >> old; mv moved renamed`),
		sub("fixture", conflictOf(7)+" > new; ask fixture done --commit-all; report --allow-markers; exit"))
	p.mentions("the hint", p.refused("fixture", schemas.CodeEvidenceInvalid, "[new]").Hint, "--allow-markers")
	p.is("the evidence", p.evidence("fixture").MarkedPaths, "[new]")
}
