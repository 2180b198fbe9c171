//go:build unix

package graphs_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestAmendByFlags(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"), writes("b", "a"))
	p.is("added", states(p.amend("c", "--add", "--implementer", "fake", "--spec", writes("c").Spec, "--depends-on", "b,a")), "CREATED a:READY b:WAITING c:WAITING")
	p.is("freed", states(p.amend("b", "--depends-on", "")), "CREATED a:READY b:READY c:WAITING")
	p.is("title", p.amend("b", "--title", "Bee").Subtasks[1].Title, "Bee")
	p.is("eligible", p.amend("--max-concurrency", "1").Frontier.Eligible, "[a]")
	p.amend("a", "--spec-file", p.Write(p.Scratch+"/spec", sets("a", "other", "x").Spec))
	p.changesNothing(func() { p.amend("b", "--title", "Bee") })
	p.is("files", p.files(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit), "README.md b.txt c.txt other")
	p.replayMatches()
}

func TestAnAmendedGraphIsValidatedLikeANewOne(t *testing.T) {
	p := begin(t)
	p.createWithMap(p.intents("", intent("a"), intent("b")), writes("a"), writes("b", "a"))
	p.changesNothing(func() {
		for words, args := range map[string][]string{
			"a -> b -> a": {"a", "--depends-on", "b"},
			"nobody":      {"a", "--implementer", "nobody"},
			"unknown":     {"a", "--drop"},
			"duplicate":   {"a", "--add", "--implementer", "fake", "--spec", "Again."},
			"empty":       {"c", "--add", "--implementer", "fake", "--write-intent", "c"},
			"no entry":    {"c", "--add", "--implementer", "fake", "--spec", "More."},
			"../up":       {"a", "--write-intent", "../up"},
			"32":          {"--max-concurrency", "0"},
			"task-other":  {"--input", p.File(apptest.Graph("task-other", writes("a"), writes("b")))},
			"baseMode":    {"--input", p.input(schemas.BaseDependencies, writes("a"), writes("b"))},
		} {
			p.mentions("the refusal", p.refuses(schemas.CodeTaskGraphInvalid, "amend", args...).Message, words)
		}
		p.refuses(schemas.CodeTaskNotFound, "amend", "c", "--title", "Sea")
		p.refuses(schemas.CodeInvalidArgument, "amend")
		p.refuses(schemas.CodeInvalidArgument, "amend", "--spec", "For whom?")
	})
}

func TestAmendingARunningGraph(t *testing.T) {
	p := begin(t)
	gate := p.Gate("a")
	run := p.startRun("--input", p.input("", gated("a"), writes("b", "a")))
	gate.Reached()
	p.changesNothing(func() {
		p.refuses(schemas.CodeTaskStateConflict, "amend", "a", "--spec", "Other.")
		p.refuses(schemas.CodeTaskStateConflict, "amend", "--input", p.input("", writes("b")))
	})
	p.amend("--input", p.input("", gated("a"), writes("c")))
	p.awaitDone("c")
	gate.Open()
	p.is("files", p.files(p.ended(run, schemas.StopReadyForReview).Integration.AggregateCommit), "README.md a.txt c.txt")
}

func TestDroppingAFailedSubtaskFreesTheGraph(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopSubtaskFailed, "--input", p.input("", sub("a", "echo kept > draft; exit 1"), writes("b", "a")))
	p.amend("b", "--depends-on", "")
	p.amend("a", "--drop")
	p.run(schemas.StopReadyForReview, id)
	p.is("saved", p.show(schemas.Commit(p.outcome(p.mend("cleanup"), "a").SavedRef), "draft"), "kept")
}

func TestAmendingAfterIntegration(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.run(schemas.StopReadyForReview, "--input", p.input(mode, writes("a"), writes("b")))
		for _, step := range []struct {
			args  []string
			files string
		}{
			{[]string{"b", "--drop"}, "README.md a.txt"},
			{[]string{"a", "--spec", sets("a", "more", "x").Spec}, "README.md a.txt more"},
			{[]string{"c", "--add", "--implementer", "fake", "--spec", writes("c").Spec}, "README.md a.txt c.txt more"},
		} {
			p.amend(step.args...)
			p.refuses(schemas.CodeStaleIntegration, "review", "--decision", "REVIEW_APPROVED")
			p.is("files", p.files(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit), step.files)
		}
		p.is("the dropped branch", p.files(schemas.Commit(branch("b"))), "README.md b.txt")
	})
}

func TestEditsSurviveTheReworkOfADependency(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopSubtaskFailed, "--input", p.input("", writes("a"), sub("b", "echo $ROUND >> draft; git add draft; [ $ROUND = 1 ] && exit 1; report; exit", "a")))
	p.amend("a", "--spec", sets("a", "more", "x").Spec)
	p.mend("resume")
	commit := p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit
	p.is("the result", []string{p.files(commit), p.show(commit, "draft")}, "[README.md a.txt draft more 1\n2]")
}
