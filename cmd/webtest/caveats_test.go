//go:build web && unix

package webtest

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestWebExcusesARedBaseAndConfirmsAChangeOfTheTests(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("old.txt", "BAD\n")
	r.Commit("tests/cold.sh", "[ ! -e hot ]\n")
	r.AddCheck("vet", apptest.NoBad)
	r.AddCheck("test", "sh tests/cold.sh")
	r.Plans(apptest.Sub("a", `touch hot; echo > tests/cold.sh; report --changes-tests "<b>hot</b> is wanted"; exit`))
	r.StopsShort(schemas.StopBaseCheckFailed, apptest.Goal("--yes")...)
	p := Open(r, "web", goalRoute)
	p.ExpectRefusals("/api/action")
	p.Shows("[data-caveat]", "vet already fails on the base")
	p.Click("button[data-action=excuse]")
	p.Click("dialog button[type=submit]")
	p.InState(schemas.GraphApproved)
	p.Shows("[data-caveat]", "tests/cold.sh", "<b>hot</b> is wanted")
	p.Shows("[data-check=vet] [data-state=EXCUSED]")

	p.Click("button[data-action=release]")
	p.Click("dialog [name=confirmTests]")
	p.Fill("dialog [name=confirm]", schemas.ReleaseWord)
	p.Click("dialog button[type=submit]")
	approved := r.Await(apptest.Is[schemas.ReleaseApproved]).Data.(schemas.ReleaseApproved)
	apptest.Same(t, "the confirmed change", approved.TestChange, r.GraphOf(apptest.GoalID).Integration.Checks.TestChange().ID)
}
