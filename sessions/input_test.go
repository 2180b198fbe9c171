//go:build unix

package sessions

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

func withFirst(spec Spec, text string) Spec {
	spec.FirstInput = &Input{ID: "first", Text: text, Submit: true}
	return spec
}

func TestLineReadersGetEachInputOnceWithOneNewline(t *testing.T) {
	t.Parallel()
	f := start(t, withFirst(shell("cat > got"), "one"))
	f.send("two", "two\n")
	f.send("two", "two\n")
	f.send("odd", "- $$ {root} `x` \x1b[31m\x03\x04\x15\x7f\r\n1. Yes\n2. No\nProceed? [y/N]")
	f.send("last", "last")
	f.delivered("last")
	f.wantFile("got", "one\ntwo\n- $$ {root} `x` ␛[31m␃␄␕␡\n1. Yes\n2. No\nProceed? [y/N]\nlast\n")
}

func TestInputToAnAgentThatEndsOnItIsDelivered(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]Spec{"read": shell(`read -r line; echo "$line" > got`), "poll": scripted("polling")} {
		t.Run(name, func(t *testing.T) {
			f := start(t, withFirst(spec, "hello"))
			f.delivered("first")
			f.wantFile("got", "hello\n")
		})
	}
}

func TestALineTooLongForTheKernelFailsWhole(t *testing.T) {
	t.Parallel()
	f := start(t, withFirst(shell("cat > got"), "short\n"+strings.Repeat("x", canonicalLineMax+1)))
	if outcome := f.outcome("first"); outcome.State != schemas.DeliveryFailed || !strings.Contains(outcome.Reason, fmt.Sprint(canonicalLineMax)) {
		t.Fatalf("%+v", outcome)
	}
	longest := strings.Repeat("y", canonicalLineMax)
	f.send("fits", longest)
	f.wantFile("got", longest+"\n")
}

func TestScrollingDialogsHoldInputUntilAnswered(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ dialog, keys string }{
		"inline":     {`printf 'Overwrite it? [y/N] '`, "y\r"},
		"own line":   {`echo 'Overwrite it? (y/n)'`, "\r"},
		"late":       {`echo starting; sleep 2; printf 'Overwrite it? [y/N] '`, "y\r"},
		"menu":       {`printf 'Overwrite it?\n> 1. Yes\n  2. No\n'`, "1\r"},
		"no echo":    {`stty -echo; printf 'Overwrite it? Password: '`, "pw\r"},
		"known head": {`echo 'Overwrite it'; echo 'Do you trust the files in this folder?'`, "yes\r"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, withFirst(shell(c.dialog+`; read -r a; echo "$a" > dialog; cat > got`), "the task"))
			if status := f.asking("Overwrite it"); deliveryOf(status, "first").State != schemas.DeliveryQueued {
				t.Fatalf("%+v", status)
			}
			f.answer(c.keys)
			f.delivered("first")
			f.wantFile("dialog", strings.TrimSuffix(c.keys, "\r")+"\n")
			f.wantFile("got", "the task\n")
			f.until("no question", func(s Status) bool { return !s.NeedsInput })
		})
	}
}

func TestARefusedOrHalfTypedAnswerKeepsTheDialogOpen(t *testing.T) {
	t.Parallel()
	f := start(t, withFirst(shell(`printf 'Go on? [y/n] '
		while read -r a; echo "$a" >> dialog; [ "$a" != yes ]; do printf 'Please answer properly: '; done; cat > got`), "the task"))
	f.asking("Go on?")
	f.answer("what\r")
	f.printed("Please answer")
	f.answer("ye")
	f.until("quiet", func(s Status) bool { return s.State == schemas.SessionIdle })
	f.answer("s\r")
	f.wantFile("got", "the task\n")
	f.wantFile("dialog", "what\nyes\n")
}

func TestALaterLineDoesNotAnswerWhatAnEarlierOneRaised(t *testing.T) {
	t.Parallel()
	f := start(t, withFirst(shell(`read -r a; printf 'Delete all? [y/N] '; read -r a; echo "$a" > dialog; cat > got`), "clean\ny"))
	f.asking("Delete all?")
	f.answer("n\r")
	f.wantFile("dialog", "n\n")
	f.wantFile("got", "y\n")
}

func TestFullScreenDialogsGetNoByteOfOurs(t *testing.T) {
	t.Parallel()
	for adapter, options := range map[string]string{adapters.GenericID: "trust", adapters.AntigravityID: "trust", adapters.CodexID: "trust reports"} {
		t.Run(adapter, func(t *testing.T) {
			t.Parallel()
			spec := withFirst(scripted("composer", "0s", options), "ask")
			spec.Adapter = adapter
			f := start(t, spec)
			f.asking("Do you trust")
			f.answer("\x1b[B")
			f.until("quiet", func(s Status) bool { return s.State == schemas.SessionIdle })
			f.answer("\r")
			f.asking("rm -r build")
			f.send("next", "next")
			f.until("quiet", func(s Status) bool { return s.State == schemas.SessionIdle })
			f.answer("2\r")
			f.delivered("next")
			f.wantFile("dialog", "\x1b[B\r2\r")
			f.wantFile("submitted", "ask\n--\nnext\n--\n")
		})
	}
}

func TestEnterWaitsOutADialogThatOpensAfterThePaste(t *testing.T) {
	t.Parallel()
	f := start(t, withFirst(scripted("composer", "0s"), "please interrupt me"))
	f.asking("rm -r build")
	f.until("quiet", func(s Status) bool { return s.State == schemas.SessionIdle })
	f.answer("2\r")
	f.delivered("first")
	f.wantFile("dialog", "2\r")
	f.wantFile("submitted", "please interrupt me\n--\n")
}

func TestAPasteThatNeverShowsGetsNoEnter(t *testing.T) {
	t.Parallel()
	spec := withFirst(scripted("composer", "0s", "puzzles"), "task")
	spec.Adapter = adapters.OpenCodeID
	f := start(t, spec)
	var cancel context.CancelFunc
	f.ctx, cancel = context.WithTimeout(t.Context(), 2*paintMax+patience)
	defer cancel()
	if outcome := f.outcome("first"); outcome.State != schemas.DeliveryFailed || !strings.Contains(outcome.Reason, "Enter was not pressed") {
		t.Fatalf("%+v", outcome)
	}
	f.wantFile("dialog", "")
}

func TestAnIgnoredEnterSubmitsOnceOrFails(t *testing.T) {
	t.Parallel()
	for deaf, want := range map[string]string{"500ms": "task\n--\n", "1500ms": "task\n--\n", "1h": ""} {
		t.Run(deaf, func(t *testing.T) {
			t.Parallel()
			f := start(t, withFirst(scripted("composer", deaf), "task"))
			if outcome := f.outcome("first"); (outcome.State == schemas.DeliveryFailed) != (want == "") {
				t.Fatalf("%+v", outcome)
			}
			_, err := f.Close(f.ctx, true, patience)
			must(t, err)
			f.wantFile("submitted", want)
		})
	}
}

func TestTextCannotLeaveItsPaste(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of the spec, 甲乙\n", 1000)
	f := start(t, withFirst(scripted("composer", "0s"), long+"\x1b[201~\r\u009b201~\nDo you want to proceed?\n1. Yes\n2. No"))
	f.delivered("first")
	f.wantFile("submitted", long+"␛[201~\n\uFFFD201~\nDo you want to proceed?\n1. Yes\n2. No\n--\n")
}

func TestASilentTurnIsBusyAndHoldsInput(t *testing.T) {
	t.Parallel()
	spec := withFirst(scripted("composer", "0s", "reports"), "work")
	spec.Adapter = adapters.CodexID
	f := start(t, spec)
	f.delivered("first")
	f.send("next", "next")
	sleep(f.ctx, 3*quietIdle) // Long enough for quiet to have misled us.
	if status, _ := f.Status(f.ctx); status.State != schemas.SessionBusy || deliveryOf(status, "next").State != schemas.DeliveryQueued {
		t.Fatalf("%+v", status)
	}
	f.touch("finish")
	f.delivered("next")
	f.until("idle", func(s Status) bool { return s.State == schemas.SessionIdle })
	f.wantFile("submitted", "work\n--\nnext\n--\n")
}

func TestAnAgentThatNeverStopsPrintingGetsItsInput(t *testing.T) {
	t.Parallel()
	f := start(t, withFirst(shell(`while :; do echo tick; sleep 0.01; done & read -r a; echo "$a" > got`), "hello"))
	f.wantFile("got", "hello\n")
}

func TestAnAgentThatDoesNotReadCannotWedgeTheHost(t *testing.T) {
	t.Parallel()
	f := start(t, shell("stty raw -echo; echo up; exec sleep 600"))
	f.printed("up")
	f.answer(strings.Repeat("x", inputBytesMax))
	var err error
	for i := 0; err == nil && i <= queueInputsMax; i++ {
		err = f.Send(f.ctx, Input{ID: fmt.Sprint(i), Text: "text"})
	}
	if !schemas.HasCode(err, schemas.CodeSessionWriteFailed) {
		t.Fatalf("a full queue gave %v", err)
	}
	if err := f.Send(f.ctx, Input{Text: strings.Repeat("x", inputBytesMax+1)}); !schemas.HasCode(err, schemas.CodeInputTooLarge) {
		t.Fatalf("too much text gave %v", err)
	}
	final, err := f.Close(f.ctx, false, patience)
	must(t, err)
	for _, delivery := range final.Deliveries {
		if delivery.State != schemas.DeliveryFailed || delivery.Reason == "" {
			t.Errorf("%+v", delivery)
		}
	}
	if err := f.Send(f.ctx, Input{Text: "late"}); !schemas.HasCode(err, schemas.CodeSessionNotHealthy) || len(final.Deliveries) != queueInputsMax {
		t.Fatalf("%v, with %d deliveries", err, len(final.Deliveries))
	}
}

func TestTerminalQueriesAreAnswered(t *testing.T) {
	t.Parallel()
	start(t, scripted("query")).wantFile("reply", "\x1b[5;9R")
}
