//go:build unix

package repositories_test

import (
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

func TestGitCryptFilesAreReadableInWorktreesAndEncryptedInGit(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.Need("git-crypt")
		p.shell("git-crypt init")
		p.Commit(".gitattributes", "*.secret filter=git-crypt diff=git-crypt\n")
		p.Commit("old.secret", "password\n")
		p.AddCheck("reads", "grep password old.secret")
		p.create(mode, does("a", "grep password old.secret > a.secret"), does("b", "echo more >> old.secret; git commit -qam Edit"),
			sub("c", "echo c > c.txt; git add c.txt; git commit -qm C; echo password > left.secret; report --allow-dirty; exit", "a", "b"))
		p.advance()
		p.approve()
		saved := p.clean()
		p.land()

		p.is("the landed files", p.Read("old.secret")+p.Read("a.secret"), "password\nmore\npassword\n")
		for _, blob := range []string{"HEAD:old.secret", "HEAD:a.secret", saved + ":left.secret"} {
			p.is(blob+" is encrypted", strings.HasPrefix(p.Git("cat-file", "blob", blob), "\x00GITCRYPT"), true)
		}
		p.is("the password is in Git", strings.Contains(p.Git("cat-file", "--batch-all-objects", "--batch"), "password"), false)
	})
}

func TestAgentsNeedNotRaceToMakeTheRerereCache(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{"rerere.enabled=true": "there", "rerere.autoUpdate=true": ""} {
		t.Run(setting, func(t *testing.T) {
			p := begin(t)
			p.set(setting)
			p.journey(schemas.BaseGraph, does("a", `test -d `+p.Path(".git/rr-cache")+` && echo there > "$SCRATCH/cache"; touch a`))
			p.is("the cache before the first commit", p.noted("cache"), want)
		})
	}
}
