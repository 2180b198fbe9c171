//go:build web && unix

package webtest

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestWebLineCommentReachesItsAgent(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	// Both write the file, so only the line says whose the comment is.
	integrated(r, apptest.Sub("a", "echo line of a $ROUND > shared.txt; report; exit"), apptest.Sub("b", "echo line of b $ROUND >> shared.txt; report; exit", "a"))
	const comment, file = "Say <more> here, 再多一点.", `.file[data-path="shared.txt"] `
	p := Open(r, "web", graphRoute+"/changes")
	p.Shows(file+`.line.added[data-new="2"]`, "line of b 1")
	p.Click(file + `.line[data-new="2"] .gutter button`)
	p.Fill("textarea[name=comment]", comment)
	p.Click("button[value=CHANGES_REQUESTED]")

	p.Shows(file+".line.added", "line of b 2")
	r.WantLaunches("a 1", "b 1", "b 2")
	apptest.Contains(t, "the brief", r.Brief("b", 2), "shared.txt", "line of b 1", comment)
}

func TestWebCarriesAGoalToATypedRelease(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	plan := r.File(apptest.Graph("task-PLANNED", apptest.Writes("a"), apptest.Writes("b", "a")))
	r.Teach(schemas.PlannerID, `sed "s/task-PLANNED/$(field 'Task ID')/" `+plan+` | coordinate-agents propose --input -; exit`)
	base := r.Git("rev-parse", "main")
	p := Open(r, "web", "#/")
	p.Act("goal", "goal", "add CSV export", "planner", "fake", "implementer", "fake", "reviewer", "fake", "human", "on")
	p.InState(schemas.GraphPlanReady)
	p.Shows(".node[data-subtask=b]")
	p.Click("button[data-action=accept]")
	p.InState(schemas.GraphReviewing)
	p.Click("a[data-tab=changes]")
	p.Shows(`.file[data-path="b.txt"]`)
	p.Click("button[value=REVIEW_APPROVED]")
	p.InState(schemas.GraphApproved)

	const form = "dialog form[data-form=release] "
	p.ExpectRefusals("/api/action")
	r.Git("config", "user.name", "<b>Bot</b>")
	p.Click("button[data-action=release]")
	p.Shows(form + ".notice")
	apptest.Contains(t, "what has changed", Eval[string](p, `notice => document.querySelector(notice).textContent`, form+".notice"), "user.name: — → <b>Bot</b>", "release restore")
	p.Shows(form + "[name=confirm]")
	apptest.Same(t, "the word, before it is typed", Eval[string](p, `field => document.querySelector(field).value`, form+"[name=confirm]"), "")
	p.Fill(form+"[name=confirm]", strings.ToLower(schemas.ReleaseWord))
	p.Type("\r")
	apptest.Same(t, "the releases, with the wrong word", len(apptest.Recorded[schemas.ReleaseApproved](r)), 0)
	p.Fill(form+"[name=confirm]", schemas.ReleaseWord)
	p.Click(form + "button[type=submit]")
	r.Await(apptest.Is[schemas.ReleaseApproved])
	apptest.Same(t, "main, before landing", r.Git("rev-parse", "main"), base)
	p.Act("land")
	r.Await(apptest.Is[schemas.ReleaseLanded])
	apptest.Same(t, "the landed file", r.Read("b.txt"), "b 1\n")
}

func TestWebShowsRenamesBinaryAndHugeFiles(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("old name.txt", strings.Repeat("kept\n", 20))
	create(r, "task-files", "Odd files", `RUN: mv 'old name.txt' 'new name.txt'; printf '\000\001' > blob.bin; echo changed > README.md; yes a long line of a long file | head -n 20000 > z.txt; echo the very end >> z.txt; report; exit`)
	r.Do("task", "dispatch", "task-files")
	r.Do("task", "wait", "task-files")
	p := Open(r, "inspector", "#/tasks/task-files/changes")
	p.Shows(`.file[data-path="new name.txt"]`, "old name.txt")
	p.Shows(`.file[data-path="blob.bin"]`, "inary")
	p.Shows(`.file[data-path="README.md"] .line.removed[data-old="1"]`, "hello")
	p.Until(`() => (document.querySelector('.file[data-path="z.txt"]').scrollIntoView({block: "end"}), document.querySelector('.line[data-new="20001"]')?.textContent.includes("the very end"))`)
}

func TestWebTellsApartNamesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	// In JSON the first two have one name. The third is quoted by Git, and has a cut-off character after a whole one.
	integrated(r, apptest.Sub("a", `echo first $ROUND > "$(printf 'caf\350')"; printf 'one\nsecond \351 甲\n' > "$(printf 'caf\351')"; echo third > "$(printf '\042甲\344\270')"; report; exit`))
	const first, second = `.file[data-path="caf\\xe8"] `, `.file[data-path="caf\\xe9"] `
	p := Open(r, "web", graphRoute+"/changes")
	p.Shows(first+".line.added", "first 1")
	p.Shows(second+`.line.added[data-new="2"]`, `second \xe9 甲`)
	p.Shows(`.file[data-path='"甲\\xe4\\xb8'] .line.added`, "third")
	apptest.Same(t, "the first file's lines", p.Count(first+".line.added"), 1)

	p.Click(second + `.line[data-new="2"] .gutter button`)
	p.Fill("textarea[name=comment]", "Use UTF-8.")
	p.Click("button[value=CHANGES_REQUESTED]")
	p.Shows(first+".line.added", "first 2")
	apptest.Contains(t, "the brief", r.Brief("a", 2), `caf\xe9`, "second", "Use UTF-8.")
}
