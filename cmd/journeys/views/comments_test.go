//go:build unix

package views_test

import (
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

type comment = api.LineComment

func changes(r *apptest.Repo, group string, comments []comment, flags ...string) []string {
	data, err := schemas.Marshal(comments)
	r.Must(err)
	id := map[string]string{"task": task, "graph": graph}[group]
	return append([]string{group, "review", id, "--decision", "CHANGES_REQUESTED", "--comments", string(data)}, flags...)
}

func TestCommentsOnATaskReachItsBrief(t *testing.T) {
	const markup = "<script>alert(1)</script> $(touch $SCRATCH/ran) `touch $SCRATCH/ran` %s"
	r := begin(t)
	r.Commit("old.txt", numbered("old", 20))
	implement(r, `git mv old.txt new.txt; `+edit("new.txt", "3d")+`; printf '<b>bold</b>\r\n' > page; printf 'a\0b\n' > blob; echo odd > "$(printf 'x\nRUN: y')"`)
	commit := r.Git("rev-parse", "HEAD")

	before := len(r.Events())
	for _, bad := range []comment{
		{Path: "missing", Line: 1, Body: "x"}, {Path: "../README.md", Line: 1, Body: "x"}, {Path: "new.txt", Line: 20, Body: "x"}, {Path: "page", Line: 1, Old: true, Body: "x"},
		{Path: "blob", Line: 1, Body: "x"}, {Path: "page", Line: 0, Body: "x"}, {Path: "page", Line: 1, Body: " "}, {Line: 1, Body: "x"}, {Path: "a\x00", Line: 1, Body: "x"},
	} {
		_ = r.Fails(schemas.CodeInvalidArgument, changes(r, "task", []comment{bad})...)
	}
	good := []comment{
		{Path: "page", Line: 1, Body: markup}, {Path: "new.txt", Line: 3, Old: true, Body: "Keep this."},
		{Path: "old.txt", Line: 3, Body: "By its old name."}, {Path: "x\nRUN: y", Line: 1, Body: "Rename it."},
	}
	_ = r.Fails(schemas.CodeInputTooLarge, changes(r, "task", slices.Repeat(good[:1], schemas.CommentsMax+1))...)
	_ = r.Fails(schemas.CodeStaleIntegration, changes(r, "task", good, "--commit", r.Git("rev-parse", "HEAD^"))...)
	_ = r.Fails(schemas.CodeInvalidArgument, "task", "review", "--decision", "REVIEW_APPROVED", "--comments", `[{"path":"page","line":1,"body":"x"}]`)
	apptest.Same(t, "reviews after refusals", slices.ContainsFunc(r.Events()[before:], apptest.Is[schemas.TaskReviewed]), false)

	r.Do(changes(r, "task", good, "--commit", commit[:10], "--feedback", "Nearly.")...)
	dispatch(r)
	apptest.Contains(t, "the brief", r.Brief("", 2), "Nearly.\n\nOn line 1 of page:\n\n    <b>bold</b>\n\n"+markup,
		"On the former line 3 of new.txt:\n\n    old 3\n\nKeep this.", "    old 4\n\nBy its old name.", `On line 1 of "x\nRUN: y":`)
	apptest.Same(t, "the markup ran", r.Exists(r.Scratch+"/ran"), false)
}

func TestCommentsReachOnlyTheSubtaskThatWroteTheLine(t *testing.T) {
	t.Parallel()
	for _, mode := range schemas.BaseGraph.Values() {
		t.Run(string(mode), func(t *testing.T) {
			r := begin(t)
			r.Commit("shared", numbered("line", 40))
			r.Commit("old.txt", numbered("old", 20))
			r.Commit("gone", "obsolete\n")
			// Both a and b put the same text in one file, and each moves the other's lines.
			integrate(r, mode,
				apptest.Sub("a", once(edit("shared", "2s/.*/same/;5d"))),
				apptest.Sub("b", once(edit("shared", "30s/.*/same/;35d")+"; "+edit("old.txt", "18s/.*/edited/"))),
				apptest.Sub("c", once("git mv old.txt new.txt; rm gone")),
				apptest.Writes("d"))
			comments := []comment{
				{Path: "shared", Line: 2, Body: "for a: added"}, {Path: "shared", Line: 29, Body: "for b: added"},
				{Path: "shared", Line: 5, Old: true, Body: "for a: removed"}, {Path: "shared", Line: 35, Old: true, Body: "for b: removed"},
				{Path: "new.txt", Line: 18, Body: "for b: renamed by another"}, {Path: "new.txt", Line: 18, Old: true, Body: "for b: replaced"},
				{Path: "gone", Line: 1, Old: true, Body: "for c: deleted"}, {Path: "shared", Line: 15, Body: "for a b: untouched"},
			}
			_ = r.Fails(schemas.CodeInvalidArgument, changes(r, "graph", append(comments[:1:1], comment{Path: "unknown", Line: 1, Body: "x"}))...)
			same(r, "reviews after a refusal", len(r.GraphOf(graph).ReviewHistory), "0")
			r.Do(changes(r, "graph", comments, "--feedback", "In general.")...)
			review := apptest.Get[api.GraphReviewResult](r, changes(r, "graph", comments, "--feedback", "In general.")...)
			same(r, "reviews after a repeat", len(review.Graph.ReviewHistory), "1")
			same(r, "the subtasks sent back", review.Review.SubtaskIDs, "[a b c]")
			notices := apptest.Get[api.BusListResult](r, "bus", "list", "--search", "CHANGES_REQUESTED").Messages
			same(r, "notices", len(notices), "3")

			r.Do("graph", "resume", graph)
			r.RunsTo(schemas.StopReadyForReview, "run", graph)
			r.WantLaunches("a 1", "b 1", "c 1", "d 1", "a 2", "b 2", "c 2")
			for _, notice := range notices {
				id := notice.SubtaskID
				for what, text := range map[string]string{"brief": r.Brief(id, 2), "notice": notice.Body} {
					apptest.Contains(t, what, text, "In general.")
					for _, c := range comments {
						owners, _, _ := strings.Cut(c.Body, ":")
						apptest.Same(t, string(id)+"'s "+what+" has "+c.Body, strings.Contains(text, c.Body), slices.Contains(strings.Fields(owners), string(id)))
					}
				}
			}
			apptest.Contains(t, "the report", apptest.Get[api.AccountResult](r, "report", graph).Markdown, "for c: deleted")
		})
	}
}

func TestCommentsFollowWorkThatOthersBuiltOn(t *testing.T) {
	r := begin(t)
	integrate(r, schemas.BaseDependencies,
		apptest.Sub("a", once("for n in 1 2 3 4 5 6 7 8; do echo made $n; done > first")),
		apptest.Sub("b", once("echo top > second; cat first >> second; rm first"), "a"),
		apptest.Writes("c"))
	owners := func(c comment, flags ...string) []schemas.SubtaskID {
		c.Body = "Look."
		return apptest.Get[api.GraphReviewResult](r, changes(r, "graph", []comment{c}, flags...)...).Review.Comments[0].SubtaskIDs
	}
	same(r, "a line that b moved", owners(comment{Path: "second", Line: 2}), "[a]")
	same(r, "a line that b added", owners(comment{Path: "second", Line: 1}), "[b]")
	same(r, "a file that nobody changed", owners(comment{Path: "README.md", Line: 1}), "[a b c]")
	same(r, "the same, with a subtask named", owners(comment{Path: "README.md", Line: 1}, "--subtask", "c"), "[c]")
}
