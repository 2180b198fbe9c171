//go:build unix

package sessions

import (
	"testing"

	"coordinate-agents/schemas"
)

func (f *fixture) refused(in Input, why error) {
	f.t.Helper()
	must(f.t, f.Send(f.ctx, in))
	if outcome := f.outcome(in.ID); outcome.State != schemas.DeliveryFailed || outcome.Reason != why.Error() {
		f.t.Fatalf("%+v\noutput: %q", outcome, f.output())
	}
}

func TestAnAnswerIsTypedOnlyAtItsQuestion(t *testing.T) {
	t.Parallel()
	for name, submit := range map[string]bool{"with Enter": true, "one key": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, scripted("menus", "at once", "rm", "rm"))
			first := f.asking("run rm").Asked
			must(t, f.Send(f.ctx, Input{ID: "once", Text: "2", Submit: submit, Answer: true, Question: &first}))
			f.refused(Input{ID: "twice", Text: "1", Submit: submit, Answer: true, Question: &first}, errOtherQuestion)
			f.refused(Input{ID: "for none", Text: "1", Submit: submit, Answer: true, Question: new(0)}, errOtherQuestion)
			second := f.until("the second question", func(s Status) bool { return s.Asked > first }).Asked
			must(t, f.Send(f.ctx, Input{Text: "2", Submit: submit, Answer: true, Question: &second}))
			f.wantFile("answers", "rm \"2\"\nrm \"2\"\n")
		})
	}
}

func TestAViewersAnswerUsesUpTheQuestion(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`for n in 1 2; do printf 'Delete it? [Y/n] '; read -r a; echo "$a" >> answers; done`))
	first := f.asking("Delete it?").Asked
	must(t, f.attach(Size{}).Type([]byte("n\r")))
	f.wantFile("answers", "n\n")
	f.refused(Input{ID: "late", Submit: true, Answer: true, Question: &first}, errOtherQuestion)
}

func TestKeysAreNotTypedAheadOfAQuestion(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`echo working; exec sleep 600`))
	f.refused(Input{ID: "early", Text: "y", Submit: true, Answer: true, Question: new(0)}, errNotReading)
}

func TestUnaskedTextNeedsAnAgentThatSaysItIsIdle(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`echo something; cat > got`))
	f.refused(Input{ID: "nudge", Text: "go on", Submit: true, Unasked: true}, errNotAtPrompt)
}

func TestAGracefulCloseIsNotAnyKey(t *testing.T) {
	t.Parallel()
	for _, prompt := range []string{"Press any key to delete", "Beliebige Taste"} {
		f := start(t, shell(`stty raw -echo; : > key; echo "`+prompt+`"; dd bs=1 count=1 >> key`))
		f.printed(prompt)
		_, err := f.Close(f.ctx, true, patience)
		must(t, err)
		f.wantFile("key", "")
	}
}
