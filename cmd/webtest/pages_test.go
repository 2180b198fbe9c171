//go:build web && unix

package webtest

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// markup would make an element with the class "planted", were it taken for HTML. It is a valid file name too.
const markup = `"><img class=planted src=x onerror=alert(1)>&amp;`

// furnished gives a repository in which markup is in all that people and agents write, and its routes.
func furnished(t *testing.T) (r *apptest.Repo, session schemas.SessionID, routes []string) {
	r = apptest.New(t)
	r.AddShell("shell")
	r.AddCheck("test", "echo '"+markup+"'")
	script := fmt.Sprintf(`echo '%s'; echo 'const a = "</span>%[1]s"' > '%[1]s.js'; coordinate-agents done --commit-all --summary '%[1]s'; exit`, markup)
	graph := apptest.Graph(graphID, apptest.Sub("a", script))
	graph.ParentTask.Title, graph.ParentTask.Spec, graph.Subtasks[0].Title = markup, markup, markup
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(graph))
	create(r, "task-marked", markup, "[link](javascript:alert(1))\nRUN: "+script)
	r.Do("task", "dispatch", "task-marked")
	r.Do("task", "wait", "task-marked")
	r.Do("bus", "send", "--from", "fake", "--to", "shell", "--type", "NOTE", "--subject", markup, "--body", markup)
	pair := apptest.Get[api.WorkspaceResult](r, "workspace", "create", markup, "--planner", "shell", "--implementer", "shell").Workspace
	session = pair.Sessions[1].ID
	r.Do("session", "write", string(session), `$ printf '\033]0;planted\007\033]8;;javascript:alert(1)\007link\033]8;;\007\n%s\n' '`+markup+"'")
	return r, session, everyRoute("task-marked", session, pair.ID)
}

// visit shows a route, and returns once all of it has loaded.
func visit(p *Page, route string) {
	p.r.T.Helper()
	p.Go(route)
	p.Settles()
	p.Shows("h1")
	if problem := Eval[string](p, `() => document.querySelector(".problem")?.textContent ?? ""`); problem != "" {
		p.r.T.Errorf("%s shows %s", route, problem)
	}
}

func TestWebMarkupStaysText(t *testing.T) {
	t.Parallel()
	r, session, routes := furnished(t)
	p := Open(r, "web", "#/")
	planted := func(route string) {
		t.Helper()
		apptest.Same(t, "the elements planted in "+route, p.Count(`.planted, [onerror], [href^="javascript"]`), 0)
	}
	for _, shown := range [][2]string{
		{"#/", "main"}, {"#/tasks", "tr[data-id]"}, {"#/graphs", "tr[data-id]"}, {"#/pairs", "main"}, {"#/bus", "main"},
		{"#/tasks/task-marked", "h1"}, {"#/tasks/task-marked", "main pre, main .prose"}, {graphRoute, "h1"}, {graphRoute + "/subtasks/a", "main"},
		{"#/tasks/task-marked/changes", ".file > :first-child"}, {graphRoute + "/changes", ".line.added"},
		{"#/sessions/" + string(session), ".xterm-rows"}, {"#/sessions/" + string(session) + "/log", "main"}, {"#/tasks/task-marked/terminal", ".xterm-rows"},
	} {
		visit(p, shown[0])
		p.Shows(shown[1], markup)
		planted(shown[0])
	}
	for _, route := range routes {
		visit(p, route)
		planted(route)
	}
}

func TestWebInspectorOffersNoAction(t *testing.T) {
	t.Parallel()
	r, session, routes := furnished(t)
	p := Open(r, "inspector", "#/")
	for _, route := range routes {
		visit(p, route)
		apptest.Same(t, "the actions in "+route, p.Count(`[data-action], form[data-form], .gutter button, textarea[name], .screen.typing`), 0)
	}
	visit(p, "#/sessions/"+string(session))
	p.Click(".screen[data-phase=live] .xterm-screen")
	p.Type("$ touch typed\r")
	r.Do("session", "write", string(session), "$ echo written$((1+1))")
	p.Prints("", "written2")
	apptest.Same(t, "whether the keys arrived", r.Exists("typed"), false)
}

func TestWebEveryPageFitsAPhoneInChineseAndHasAPast(t *testing.T) {
	t.Parallel()
	r, _, routes := furnished(t)
	p := Open(r, "web", "#/")
	background := `() => getComputedStyle(document.body).backgroundColor`
	p.Choose("select[name=theme]", "light")
	p.Settles()
	light := Eval[string](p, background)
	p.Choose("select[name=theme]", "dark")
	p.Choose("select[name=language]", "zh-CN")
	p.Resize(390, 800)
	p.Reload()
	p.Until(`light => document.documentElement.lang === "zh-CN" && (`+background+`)() !== light && /\p{sc=Han}/u.test(document.querySelector("h1")?.textContent)`, light)
	for _, route := range routes {
		visit(p, route)
		apptest.Same(t, "the overflow of "+route, Eval[int](p, `() => document.documentElement.scrollWidth - document.documentElement.clientWidth`), 0)
	}
	last := apptest.Get[api.JournalTailResult](r, "journal", "tail").Sequence
	create(r, "task-later", "Made later", "Nothing.")
	for _, route := range routes {
		visit(p, Eval[string](p, `(route, at) => route + (route.includes("?") ? "&" : "?") + "at=" + at`, route, last))
		p.Shows(".shell[data-past=true]")
	}
}

func TestWebSearchesAndPagesByKeyboard(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for i := range 52 {
		create(r, fmt.Sprintf("task-%02d", i), fmt.Sprintf("Chore %02d", i), "Nothing.")
	}
	p := Open(r, "inspector", "#/tasks")
	p.Shows("tr[data-id=task-51]")
	p.TabTo("[data-page=next]")
	p.Type("\r")
	p.Lacks("tr[data-id=task-51]")
	p.Shows("tr[data-id]")
	p.TabTo("input[name=search]")
	p.Type("chore 51")
	p.Until(`() => [...document.querySelectorAll("tr[data-id]")].map(e => e.dataset.id).join() === "task-51"`)
	p.TabTo("tr[data-id] a")
	p.Type("\r")
	p.Shows("h1", "Chore 51")

	p.ExpectRefusals("task-none")
	p.Go("#/tasks/task-none")
	p.Shows(".problem[data-code=TASK_NOT_FOUND]")
}
