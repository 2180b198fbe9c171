//go:build unix

package repositories_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// opinionated gives the user settings that change what Git prints or does.
func (p project) opinionated() project {
	p.set("status.showUntrackedFiles=no", "diff.noprefix=true", "diff.external=false", "color.ui=always", "merge.ff=only",
		"merge.autoStash=true", "merge.verifySignatures=true", "rerere.enabled=true", "rerere.autoUpdate=true",
		"commit.cleanup=strip", "core.commentChar=auto", "commit.template="+p.Write(filepath.Join(p.Scratch, "template"), "Template\n"),
		"submodule.recurse=true", "branch.autoSetupMerge=always", "core.untrackedCache=true", "core.splitIndex=true", "log.showSignature=true")
	return project{p.With("LC_ALL=C.UTF-8", "LANGUAGE=de")}
}

func TestUsersSettingsChangeNothing(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p = p.opinionated()
		p.works(mode)
		patch := graph[api.DiffResult](p, "diff").Patch
		p.mentions("the patch", patch, "\n+++ b/a.txt\n")
		p.is("colour", strings.Contains(patch, "\x1b"), false)
	})
}

func TestUsersSettingsChangeNoConflict(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		p = p.opinionated()
		commits := func(name schemas.SubtaskID) schemas.SubtaskSpec {
			return does(name, "echo "+string(name)+" > README.md; git commit -qa --cleanup=verbatim -m '#"+string(name)+"'")
		}
		p.create(mode, commits("a"), commits("b"))
		p.advance()
		want := map[schemas.BaseMode]string{schemas.BaseGraph: "#b\n\n#a", schemas.BaseDependencies: "Merge b\n\n#a"}
		p.is("paths", p.Fails(schemas.CodeIntegrationConflict, "graph", "integrate", id).Paths, "[README.md]")
		p.at(schemas.IntegrationID).shell("echo both > README.md; git rerere")
		p.clean()

		// Git remembers the resolution, and a person still has to accept it.
		p.is("paths", p.Fails(schemas.CodeIntegrationConflict, "graph", "integrate", id, "--continue").Paths, "[README.md]")
		p.at(schemas.IntegrationID).Git("add", "README.md")
		commit := p.approve("--continue")
		p.is("resolution", p.Git("show", commit+":README.md"), "both")
		p.is("messages", p.Git("log", "--first-parent", "--format=%B", "HEAD.."+commit), want[mode])
	})
}

func TestUsersSettingsHideNoEditFromASave(t *testing.T) {
	p := begin(t).opinionated()
	p.set("core.ignoreStat=true")
	p.create(schemas.BaseGraph, sub("a", "echo edit > README.md; echo new > new; exit"))
	p.fails("a", schemas.CodeAgentNoReport)
	p.is("saved", p.changed("HEAD", p.clean()), "[README.md new]")
}

func TestAnOldGitIsNamedWhereItMatters(t *testing.T) {
	p := begin(t)
	p.create(schemas.BaseDependencies, writes("a"), writes("b"), writes("c", "a", "b"), writes("d", "a"))
	p.Must(os.Rename(filepath.Join(p.Bin, "git"), filepath.Join(p.Scratch, "git")))
	p.script(filepath.Join(p.Bin, "git"), `case " $* " in
*" version "*) echo asked >> "$SCRATCH/version"; echo "git version 2.34.1" ;;
*" merge-tree "*) echo "usage: git merge-tree <base-tree> <branch1> <branch2>" >&2; exit 129 ;;
*" hook run "*) echo "git: 'hook' is not a git command." >&2; exit 1 ;;
*) exec "$SCRATCH/git" "$@" ;;
esac`)
	graph[api.None](p, "run")
	p.is("asked for the version", p.noted("version"), "")
	p.mentions("the hint", p.fails("c", schemas.CodeGitFailed, "2.34.1", "2.38"), "2.38")
	p.script(".git/hooks/post-checkout", "true")
	p.fails("d", schemas.CodeGitFailed, "2.34.1", "2.38")
	p.is("made", []bool{p.at("c").Exists("."), p.at("d").Exists(".")}, "[false false]")

	for _, command := range [][]string{apptest.Goal(), {"run", "--input", p.File(apptest.Graph("task-new", apptest.Writes("a")))}} {
		refusal := p.Fails(schemas.CodeGitFailed, command...)
		p.mentions("the refusal of new work", refusal.Message+refusal.Hint, "2.34.1", "2.38")
	}
}
