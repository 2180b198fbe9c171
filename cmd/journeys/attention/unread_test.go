//go:build unix

package attention_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestARunTypesNothingIntoAnAgentThatMayBeAsking(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	const reads = `; read -r line; echo "<$line>" > $WORK; report; exit`
	r.Fails(schemas.CodeWaitTimeout, "run", "--session-wait-ms", "0", "--input", r.File(apptest.Graph("task-asks",
		apptest.Sub("known", `echo 'About to delete 14 files. Press Enter to continue'`+reads),
		apptest.Sub("unknown", `echo 'Weiter mit der Eingabetaste'`+reads))))
	for id, want := range map[schemas.SubtaskID]schemas.AttentionKind{"known": schemas.AttentionNeedsInput, "unknown": schemas.AttentionNoReport} {
		session := r.Await(func(e schemas.Event) bool {
			changed, ok := e.Data.(schemas.SessionStateChanged)
			return ok && e.SubtaskID == id && (asks(changed) || rests(changed))
		}).SessionID
		apptest.Same(t, "what "+string(id)+" needs", r.SubtaskOf("task-asks", id).Attention, want)
		r.Do("session", "write", string(session), "mine", "--answer")
	}
	commit := string(r.RunsTo(schemas.StopReadyForReview, "run", "task-asks").Graph.Integration.AggregateCommit)
	apptest.Same(t, "what they read", r.Git("show", commit+":known", commit+":unknown"), "<mine>\n<mine>")
	apptest.Same(t, "reminders", len(apptest.Recorded[schemas.WorkReminded](r)), 0)
}

func TestAnAnswerIsRefusedForAnyOtherQuestion(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := begin(r, "task-asks", `for n in 1 2 3; do printf 'Delete it? [Y/n] '; read -r a; printf "<$a>" >> $SCRATCH/heard; done; report --no-changes`)
	write := func(flags ...string) []string { return append([]string{"session", "write", string(id)}, flags...) }
	// asked waits in the journal, which shows the caller nothing.
	asked := func(number int) {
		awaitState(r, id, func(s schemas.SessionStateChanged) bool { return s.Asked == number })
	}
	asked(1)
	first := apptest.Get[api.StatusResult](r, "status").Attention[0].QuestionID
	wantAll(t, r.Run("session", "list").Stdout, "TEXT --answer --question "+first)

	clicks := []*apptest.Process{r.Start(write("one", "--question", first)...), r.Start(write("one", "--question", first)...)}
	if a, b := clicks[0].Wait(), clicks[1].Wait(); (a.Stderr == "") == (b.Stderr == "") {
		t.Fatalf("of two answers to one question, one is to be refused: %+v, %+v", a, b)
	}
	asked(2)
	refusal := r.Fails(schemas.CodeStaleQuestion, write("", "--question", first)...)
	wantAll(t, refusal.Details+refusal.Hint, "Delete it?", "--question q")

	// With no name, an answer is for the question that its caller last looked at.
	r.Fails(schemas.CodeStaleQuestion, write("", "--answer")...)
	r.Do("session", "status", string(id))
	r.Do(write("two", "--answer")...)
	asked(3)
	r.Fails(schemas.CodeStaleQuestion, write("two", "--answer")...)
	r.Do(write("three", "--question", apptest.Get[api.SessionResult](r, "session", "status", string(id)).Session.QuestionID)...)
	r.Do("task", "wait", "task-asks")
	apptest.Same(t, "the answers", r.Read(r.Scratch+"/heard"), "<one><two><three>")
}
