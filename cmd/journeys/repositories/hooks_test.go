//go:build unix

package repositories_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestPostCheckoutRunsInEachFilledWorktree(t *testing.T) {
	p := begin(t)
	p.AllowScratch()
	p.script(".git/hooks/post-checkout", `echo "$* $(basename "$PWD") $(cat README.md)" >> "$SCRATCH/hook"`)
	p.journey(schemas.BaseGraph, writes("a"))
	arguments := strings.Repeat("0", 40) + " " + p.Git("rev-parse", "HEAD") + " 1"
	p.is("runs", p.noted("hook"), arguments+" a hello\n"+arguments+" __integration__ hello")
}

func TestAFailingPostCheckoutLeavesNothing(t *testing.T) {
	p := begin(t)
	p.script(".git/hooks/post-checkout", "echo the disk is shy >&2; exit 1")
	p.create(schemas.BaseGraph, writes("a"))
	p.fails("a", schemas.CodeGitFailed, "post-checkout", "the disk is shy")
	p.nothingMade()
	p.shell("rm .git/hooks/post-checkout")
	graph[api.None](p, "resume")
	p.advance()
}

func TestCommitHooksRunUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	for asked, want := range map[bool]string{false: "", true: "pre-commit\ncommit-msg\npost-commit"} {
		t.Run(strconv.FormatBool(asked), func(t *testing.T) {
			p := begin(t)
			for _, hook := range []string{"pre-commit", "commit-msg", "post-commit"} {
				p.script(".git/hooks/"+hook, `basename "$0" >> "$SCRATCH/hook"`)
			}
			p.AllowScratch()
			if !asked {
				p.Do("config", "set", "git.hooks", "false")
			}
			p.is("skipped", p.task("echo t > t.txt").Evidence[0].HooksSkipped, !asked)
			p.is("hooks of the task", p.noted("hook"), want)
			p.shell(`: > "$SCRATCH/hook"`)
			p.create(schemas.BaseGraph, writes("a"))
			p.is("skipped", p.advance().Subtasks[0].Evidence[0].HooksSkipped, !asked)
			p.is("hooks of the subtask", p.noted("hook"), want)
		})
	}
}

func TestARejectingHookIsQuotedAndTheEditsStay(t *testing.T) {
	p := begin(t)
	p.script(".git/hooks/pre-commit", "echo tabs are forbidden; exit 1")
	p.create(schemas.BaseGraph, does("a", "echo work > a.txt"))
	p.fails("a", schemas.CodeAgentExitNonzero)
	p.mentions("the report", p.noted("report"), "tabs are forbidden")
	p.is("saved", p.Git("show", p.clean()+":a.txt"), "work")

	p.is("task", p.dispatch("echo work > t.txt").Status, schemas.TaskStatusError)
	p.mentions("the report", p.noted("report"), "tabs are forbidden")
	p.is("edit", p.Read("t.txt"), "work\n")
}

func TestHooksThatAnAgentCommitsDoNotRunUnasked(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.Commit("hooks/post-checkout", "#!/bin/sh\necho users >> \"$SCRATCH/hook\"\n")
		p.set("core.hooksPath=hooks")
		p.AllowScratch()
		p.script(filepath.Join(p.Scratch, "agents"), `echo agents >> "$SCRATCH/hook"`)
		names := "post-checkout pre-commit prepare-commit-msg post-commit post-merge reference-transaction post-index-change"
		p.journey(mode, does("a", `for h in `+names+`; do cp "$SCRATCH/agents" hooks/$h; done`), writes("b", "a"))
		p.is("hooks", p.noted("hook"), "users\nusers\nusers")
	})
}

// signer makes Git sign with a script that first runs prelude.
func (p project) signer(prelude string) {
	program := p.script(filepath.Join(p.Scratch, "signer"), prelude+`
cat > /dev/null
printf '\n[GNUPG:] SIG_CREATED D\n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\nmade up\n-----END PGP SIGNATURE-----\n'`)
	p.set("commit.gpgSign=true", "gpg.program="+program)
}

func TestEveryCommitIsSigned(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		base := p.Git("rev-parse", "HEAD")
		p.signer("")
		p.works(mode)
		for commit := range strings.FieldsSeq(p.Git("rev-list", "--branches", "^"+base)) {
			p.mentions("a commit", p.Git("cat-file", "commit", commit), "\ngpgsig ")
		}
	})
}

func TestASignerThatWaitsIsEnded(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p.create(mode, writes("a"), writes("b"))
		p.advance()
		p.signer(`trap '' TERM; echo $$ >> "$SCRATCH/signers"; sleep 600`)
		p.Do("config", "set", "git.commitTimeoutSeconds", "1")
		p.mentions("integration", p.Fails(schemas.CodeGitFailed, "graph", "integrate", id).Message, "did not finish", "passphrase")
		p.is("task", p.dispatch("echo work > t.txt").Status, schemas.TaskStatusError)
		p.mentions("the report", p.noted("report"), "did not finish", "passphrase")
		p.is("edit and lock", []any{p.Read("t.txt"), p.Exists(".git/index.lock")}, "[work\n false]")
		for word := range strings.FieldsSeq(p.noted("signers")) {
			pid, err := strconv.Atoi(word)
			p.Must(err)
			p.is("the signer ended", apptest.Eventually(func() bool { return !apptest.Alive(pid) }), true)
		}

		p.signer("")
		p.Do("config", "set", "git.commitTimeoutSeconds", "80")
		p.is("changes", p.changed("HEAD", p.approve()), "[a.txt b.txt]")
		p.clean()
	})
}
