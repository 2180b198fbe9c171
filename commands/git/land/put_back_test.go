//go:build unix

package land

import (
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/schemas"
)

const everyKindOfChange = "echo 2 >a; chmod +x a; rm -r b d; mkdir -p b n/n; echo x >b/x; echo d >d; ln -s ../../a n/n/link"

// listModes lists every file and folder of the checkout with its mode, and the locks in Git's directory.
func listModes(f *gittest.Fixture) string {
	return f.Sh(`find . -name .git -prune -o -exec ls -ld {} + | awk '{print $1, $9}' | sort; find .git -name '*.lock' -o -name ` + holdName)
}

// cutShort makes all the moves of a landing, and leaves them as a kill before the branch's move does.
func cutShort(f *gittest.Fixture, to schemas.Commit) {
	f.Helper()
	moves, err := planAdvance(f.Context(), f.Client, "main", f.Rev("main"), to)
	f.OK(err)
	for _, m := range moves {
		f.OK(m.prepare(f.Context()))
		f.OK(m.apply(f.Context()))
	}
}

func TestAMoveIsPutBackAfterAnyStep(t *testing.T) {
	f := gittest.New(t, "")
	from, to := f.Rev("main"), f.Child(everyKindOfChange)
	f.Sh("chmod 600 a; chmod 700 d; mkdir d/empty")
	before, modes := f.State(f.Dir), listModes(f)
	moves, err := planAdvance(t.Context(), f.Client, "main", from, to)
	f.OK(err)
	m, h, p := moves[0], holdOf(moves[0].Tree), moves[0].plan()
	for taken := 0; taken <= len(p.steps); taken++ {
		f.OK(m.prepare(t.Context()))
		p.steps = m.steps(h)
		f.OK(h.write(p))
		f.OK(h.lockIndex())
		for _, s := range p.steps[:taken] {
			f.OK(h.take(s))
		}
		if taken > 0 { // a first try at putting back was cut short too
			f.OK(h.takeBack(p.steps[taken-1]))
		}
		f.OK(Settle(t.Context(), f.Client))
		f.Equal([]any{f.State(f.Dir), listModes(f)}, []any{before, modes})
	}
	advances(f, to)
	f.Equal(f.Sh("git status --short; cat n/n/link d b/x"), "2\nd\nx")
}

func TestPuttingBackKeepsWhatTheUserDidSince(t *testing.T) {
	for name, c := range map[string]struct{ user, want string }{
		"nothing":       {"", ""},
		"a look":        {"touch a; git status >/dev/null", ""},
		"an edit":       {"echo mine >a; echo mine >n/mine", " M a\n?? n/\nmine"},
		"a cut":         {": >a", " M a"},
		"a deletion":    {"rm a", " D a"},
		"a staged edit": {"echo mine >a; git add a", "M  a\nmine"},
		"a reset":       {"git reset -q --hard", ""},
		"a commit":      {"echo mine >a; git commit -qm mine a", "mine"},
		"all committed": {"git commit -qm all", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := gittest.New(t, "")
			cutShort(f, f.Child(everyKindOfChange))
			f.Sh(c.user)
			f.OK(Settle(t.Context(), f.Client))
			f.Equal(f.Sh("git status --short; grep -v '^a$' a 2>/dev/null || :"), c.want)
		})
	}
}

func TestEveryHolderAndSubmoduleIsPutBack(t *testing.T) {
	f := gittest.New(t, gittest.WithSubmodule)
	to, other := f.Child("echo 2 >a; git update-index --cacheinfo 160000,$(git -C ../lib rev-parse two),lib"), filepath.Join(f.Top, "other")
	f.Sh("git worktree add -qf ../other main")
	before := []any{f.State(f.Dir), f.State(other), f.State(f.Dir + "/lib"), listModes(f)}
	cutShort(f, to)
	f.Equal(f.Sh("cat a ../other/a lib/l"), "2\n2\n2")

	f.Sh("cp -a . ../copy")
	f.Open(filepath.Join(f.Top, "copy"))
	f.OK(Settle(t.Context(), f.Client))
	f.Equal(f.Sh("cat ../copy/a ../copy/lib/l a ../other/a lib/l"), "a\n1\n2\n2\n2")

	f.Open(f.Dir)
	f.OK(Settle(t.Context(), f.Client))
	f.Equal([]any{f.State(f.Dir), f.State(other), f.State(f.Dir + "/lib"), listModes(f)}, before)
	f.Equal(f.Sh("git -C lib branch --show-current"), "main")

	cutShort(f, to)
	f.Sh("git update-ref refs/heads/main " + string(to))
	f.OK(Settle(t.Context(), f.Client))
	f.Equal(f.Sh("cat a ../other/a lib/l; git status --short; find .git -name "+holdName), "2\n2\n2")
}

func TestStagingUsesTheNewAttributesAndTheProjectsFilter(t *testing.T) {
	f := gittest.New(t, `echo 'tr a-z A-Z' >upper.sh`)
	to := f.Child(`printf 'a eol=crlf\nb filter=x\n' >.gitattributes; echo 2 >a; echo loud >b`)
	f.Sh("git config filter.x.smudge 'sh upper.sh'; git config filter.x.clean 'tr A-Z a-z'; git config filter.x.required true")
	advances(f, to)
	f.Equal(f.Sh("cat a b; git status --short"), "2\r\nLOUD")
}

func TestAnEditWhileFilesAreStagedIsNotOverwritten(t *testing.T) {
	f := gittest.New(t, "")
	to := f.Child("echo 2 >a; echo 2 >b")
	f.Sh("echo 'b filter=x' >.git/info/attributes; git config filter.x.smudge 'echo mine >a; cat'")
	f.Fails(Advance(t.Context(), f.Client, "main", f.Rev("main"), to), schemas.CodeDirtyWorktree)
	f.Equal(f.Sh("cat a b"), "mine\nb")
	_, err := os.Stat(holdOf(f.Home()).dir)
	f.Equal(os.IsNotExist(err), true)
}
