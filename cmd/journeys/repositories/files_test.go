//go:build unix

package repositories_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// oddNames lists, sorted, awkward names that the test's file system can hold,
// and returns a command that gives each of them the given content.
func (p project) oddNames(content string) (names []string, command string) {
	dir := filepath.Join(p.Scratch, "odd-"+content)
	p.Must(os.Mkdir(dir, 0o700))
	for _, name := range []string{" lead", "*", "--force", ":!y", ":(exclude)x", "HEAD", "[a]", `back\slash`, "bad\xff", "q\"uote", "two\nlines", "甲"} {
		// Some file systems take only UTF-8.
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content+"\n"), 0o600); name != "bad\xff" || err == nil {
			p.Must(err)
			names = append(names, name)
		}
	}
	return names, `cp -R "$SCRATCH/odd-` + content + `/." .`
}

// inJSON is how names read in JSON, which holds only UTF-8.
func inJSON(names []string) []string {
	return strings.Split(strings.ToValidUTF8(strings.Join(names, "\x00"), "\uFFFD"), "\x00")
}

func TestOddNamesAreCommittedAuditedAndShown(t *testing.T) {
	p := begin(t)
	names, write := p.oddNames("a")
	intents := p.Write(filepath.Join(p.Scratch, "intents.json"),
		`{"schemaVersion":1,"parentTaskId":"`+id+`","subtasks":[{"id":"a","writeIntent":["甲"]}]}`)
	p.Do("graph", "create", "--input", p.input(schemas.BaseGraph, does("a", write)), "--intent-map", intents)
	p.is("outside the intent", p.advance().Subtasks[0].ScopeAudit.OutsideIntentPaths, inJSON(names[:len(names)-1]))
	p.is("integrated", p.changed("HEAD", p.approve()), names)
	var shown []string
	for _, file := range graph[api.DiffResult](p, "diff").Files {
		shown = append(shown, file.Path)
	}
	p.is("diff", shown, inJSON(names))
	if slices.Contains(names, "bad\xff") {
		p.is("by its escaped name", graph[api.DiffResult](p, "diff", "--path", `bad\xff`).Files,
			[]api.FileChange{{Path: "bad\uFFFD", EscapedPath: `bad\xff`, Status: "added", Additions: 1}})
		p.mentions("the list of files", p.Run("graph", "diff", id).Stdout, `bad\xff`)
	}
	p.clean()

	// The user's files would match the agent's names, read as patterns.
	p.shell(`echo mine > a; echo mine > "$(printf 'bad\376')" || true`)
	done := []string{"coordinate-agents", "done"}
	for _, name := range names {
		done = append(done, "--path="+strings.ReplaceAll(name, "\xff", `\xff`))
	}
	p.task(write + "; . " + p.Write(p.Scratch+"/done", schemas.ShellLine(done...)) + "; exit")
	p.is("the task's changes", p.changed("HEAD~", "HEAD"), names)
}

func TestOddNamesConflict(t *testing.T) {
	inBothModes(t, func(p project, mode schemas.BaseMode) {
		names, writeA := p.oddNames("a")
		_, writeB := p.oddNames("b")
		p.create(mode, does("a", writeA), does("b", writeB))
		p.advance()
		p.is("paths", p.Fails(schemas.CodeIntegrationConflict, "graph", "integrate", id).Paths, inJSON(names))
		p.at(schemas.IntegrationID).Git("add", "--all")
		p.is("still marked", p.Fails(schemas.CodeIntegrationConflict, "graph", "integrate", id, "--continue").Paths, inJSON(names))
		p.at(schemas.IntegrationID).shell(writeB + "; git add --all")
		p.is("integrated", p.changed("HEAD", p.approve("--continue")), names)
	})
}

// reshapes changes files in every way but editing them.
const reshapes = `chmod +x tool; mv README.md renamed.md; ln -s nowhere link; printf '\0\1\2' > binary; ` +
	`rm file; mkdir file; echo f > file/in; rm -r folder; ln -s file folder; rm -r tree; echo t > tree; git mv staged moved`

var reshaped = strings.Fields("README.md binary file file/in folder folder/in link moved renamed.md staged tool tree tree/in")

func (p project) addShapes() {
	p.shell("mkdir folder tree; for f in tool file folder/in tree/in staged; do echo $f > $f; done; git add .; git commit -qm Shapes")
}

func (p project) hasShapes(base, commit string) {
	p.T.Helper()
	p.is("changes", slices.Sorted(slices.Values(p.changed(base, commit))), reshaped)
	p.is("modes", p.Git("ls-tree", "--format=%(objectmode)", commit, "link", "tool"), "120000\n100755")
}

func TestKindsOfChange(t *testing.T) {
	p := begin(t)
	p.addShapes()
	p.hasShapes("HEAD", p.journey(schemas.BaseGraph, does("a", reshapes)))
	diff := graph[api.DiffResult](p, "diff")
	p.is("rename", slices.Contains(diff.Files, api.FileChange{Path: "renamed.md", Status: "renamed", OldPath: "README.md"}), true)
	p.mentions("the patch", diff.Patch, "new mode 100755", "Binary files")

	p.shell("echo mine > users; git add users")
	p.task(reshapes)
	p.hasShapes("HEAD~", "HEAD")
	p.is("left", p.Git("status", "--porcelain"), "A  users")
}

func TestOddWorkIsSavedAndPutBack(t *testing.T) {
	p := begin(t)
	p.addShapes()
	names, write := p.oddNames("a")
	p.create(schemas.BaseGraph, does("a", "[ $ROUND = 1 ] && { "+reshapes+"; "+write+"; exit; }; true"))
	p.fails("a", schemas.CodeAgentNoReport)
	saved := p.clean()
	p.is("saved", len(p.changed("HEAD", saved)), len(names)+len(reshaped))
	graph[api.None](p, "resume")
	p.advance()
	p.is("not put back", p.changed(saved, p.approve()), "[]")
}

func TestAHugeFileCutsOnlyThePatch(t *testing.T) {
	p := begin(t)
	commit := p.journey(schemas.BaseGraph, does("a", "yes 'a line of a file that goes on and on' | head -c 20000000 > huge"))
	diff := graph[api.DiffResult](p, "diff")
	p.is("size", p.Git("cat-file", "-s", commit+":huge"), 20000000)
	p.is("diff", []any{len(diff.Files), diff.Truncated, len(diff.Patch) <= schemas.PatchBytesMax}, "[1 true true]")
}
