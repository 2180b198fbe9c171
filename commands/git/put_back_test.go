//go:build unix

package git

import (
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/schemas"
)

const everyKindOfChange = "echo 2 >a; chmod +x a; rm -r b d; mkdir -p b n/n; echo x >b/x; echo d >d; ln -s ../../a n/n/link"

// modes lists every file and folder of the checkout with its mode, and the locks in Git's directory.
func (f *fixture) modes() string {
	return f.sh(`find . -name .git -prune -o -exec ls -ld {} + | awk '{print $1, $9}' | sort; find .git -name '*.lock' -o -name ` + holdName)
}

// cutShort makes all the moves of a landing, and leaves them as a kill before the branch's move does.
func (f *fixture) cutShort(to schemas.Commit) {
	f.Helper()
	moves, err := f.planAdvance(f.Context(), "main", f.rev("main"), to)
	f.ok(err)
	for _, m := range moves {
		f.ok(m.prepare(f.Context()))
		f.ok(m.apply(f.Context()))
	}
}

func TestAMoveIsPutBackAfterAnyStep(t *testing.T) {
	f := newFixture(t, "")
	from, to := f.rev("main"), f.child(everyKindOfChange)
	f.sh("chmod 600 a; chmod 700 d; mkdir d/empty")
	before, modes := f.state(f.dir), f.modes()
	moves, err := f.planAdvance(t.Context(), "main", from, to)
	f.ok(err)
	m, h, p := moves[0], moves[0].hold(), moves[0].plan()
	for taken := 0; taken <= len(p.steps); taken++ {
		f.ok(m.prepare(t.Context()))
		p.steps = m.steps(h)
		f.ok(h.write(p))
		f.ok(h.lockIndex())
		for _, s := range p.steps[:taken] {
			f.ok(h.take(s))
		}
		if taken > 0 { // a first try at putting back was cut short too
			f.ok(h.takeBack(p.steps[taken-1]))
		}
		f.ok(f.SettleAdvance(t.Context()))
		f.equal([]any{f.state(f.dir), f.modes()}, []any{before, modes})
	}
	f.advances(to)
	f.equal(f.sh("git status --short; cat n/n/link d b/x"), "2\nd\nx")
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
			f := newFixture(t, "")
			f.cutShort(f.child(everyKindOfChange))
			f.sh(c.user)
			f.ok(f.SettleAdvance(t.Context()))
			f.equal(f.sh("git status --short; grep -v '^a$' a 2>/dev/null || :"), c.want)
		})
	}
}

func TestEveryHolderAndSubmoduleIsPutBack(t *testing.T) {
	f := newFixture(t, withSubmodule)
	to, other := f.child("echo 2 >a; git update-index --cacheinfo 160000,$(git -C ../lib rev-parse two),lib"), filepath.Join(f.top, "other")
	f.sh("git worktree add -qf ../other main")
	before := []any{f.state(f.dir), f.state(other), f.state(f.dir + "/lib"), f.modes()}
	f.cutShort(to)
	f.equal(f.sh("cat a ../other/a lib/l"), "2\n2\n2")

	f.sh("cp -a . ../copy")
	f.open(filepath.Join(f.top, "copy"))
	f.ok(f.SettleAdvance(t.Context()))
	f.equal(f.sh("cat ../copy/a ../copy/lib/l a ../other/a lib/l"), "a\n1\n2\n2\n2")

	f.open(f.dir)
	f.ok(f.SettleAdvance(t.Context()))
	f.equal([]any{f.state(f.dir), f.state(other), f.state(f.dir + "/lib"), f.modes()}, before)
	f.equal(f.sh("git -C lib branch --show-current"), "main")

	f.cutShort(to)
	f.sh("git update-ref refs/heads/main " + string(to))
	f.ok(f.SettleAdvance(t.Context()))
	f.equal(f.sh("cat a ../other/a lib/l; git status --short; find .git -name "+holdName), "2\n2\n2")
}

func TestStagingUsesTheNewAttributesAndTheProjectsFilter(t *testing.T) {
	f := newFixture(t, `echo 'tr a-z A-Z' >upper.sh`)
	to := f.child(`printf 'a eol=crlf\nb filter=x\n' >.gitattributes; echo 2 >a; echo loud >b`)
	f.sh("git config filter.x.smudge 'sh upper.sh'; git config filter.x.clean 'tr A-Z a-z'; git config filter.x.required true")
	f.advances(to)
	f.equal(f.sh("cat a b; git status --short"), "2\r\nLOUD")
}

func TestAnEditWhileFilesAreStagedIsNotOverwritten(t *testing.T) {
	f := newFixture(t, "")
	to := f.child("echo 2 >a; echo 2 >b")
	f.sh("echo 'b filter=x' >.git/info/attributes; git config filter.x.smudge 'echo mine >a; cat'")
	f.fails(f.Advance(t.Context(), "main", f.rev("main"), to), schemas.CodeDirtyWorktree)
	f.equal(f.sh("cat a b"), "mine\nb")
	_, err := os.Stat(f.home().hold().dir)
	f.equal(os.IsNotExist(err), true)
}
