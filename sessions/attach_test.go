//go:build unix

package sessions

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

type watcher struct {
	*Attachment
	f *fixture
}

func (f *fixture) attach(size Size) watcher {
	f.t.Helper()
	attachment, err := f.Attach(f.ctx, size, false)
	must(f.t, err)
	f.t.Cleanup(attachment.Close)
	return watcher{attachment, f}
}

func (w watcher) sees(text string) {
	w.f.t.Helper()
	for {
		frame, err := w.Next()
		if frame == nil {
			w.f.t.Fatalf("never saw %q: %v", text, err)
		}
		if strings.Contains(frame.Text(), text) {
			return
		}
	}
}

func TestQueuedInputWaitsForAPersonsLine(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ keys, submitted string }{
		"finished":                  {" line\r", "half a line\n--\n"},
		"cleared":                   {"\x15", ""},
		"deleted":                   {strings.Repeat("\x7f", len("half a")), ""},
		"cleared by an unknown key": {"\x0b", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, scripted("composer", "0s", "reports", "edits"))
			person := f.attach(Size{})
			person.sees("for shortcuts")
			must(t, person.Type([]byte("half a")))
			person.sees("› half a")
			f.send("queued", "from the queue")
			if status := f.asking("half-typed"); deliveryOf(status, "queued").State != schemas.DeliveryQueued {
				t.Fatalf("it did not wait: %+v", status)
			}
			must(t, person.Type([]byte(c.keys)))
			f.delivered("queued")
			f.wantFile("submitted", c.submitted+"from the queue\n--\n")
		})
	}
}

func TestAPersonsKeysWaitForOurEnter(t *testing.T) {
	t.Parallel()
	f := start(t, scripted("composer", "0s", "reports", "edits"))
	person := f.attach(Size{})
	f.send("queued", "from the queue")
	person.sees("from the queue")
	must(t, person.Type([]byte("mine\r")))
	f.wantFile("submitted", "from the queue\n--\nmine\n--\n")
}

func TestANarrowViewerDoesNotHideAQuestion(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`seq 40; printf 'This replaces every file in the build folder with a new one. Proceed? (y/n) '; read a; echo "$a" > answer; read b; echo "$b" > next`))
	f.asking("Proceed?")
	f.send("queued", "yes, and more")
	person := f.attach(Size{Columns: 30, Rows: 8})
	person.sees("(y/n)")
	must(t, person.Type([]byte("n\r")))
	f.wantFile("answer", "n\n")
	f.wantFile("next", "yes, and more\n")
}

func TestAStalledViewerSlowsNothing(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`read _; i=0; while [ $i -lt 40 ]; do seq $i 9000; i=$((i+1)); done; echo over`))
	must(t, f.attach(Size{Columns: 500, Rows: 200}).Type([]byte("\r")))
	if final := f.ended(); !strings.HasSuffix(final.LastOutput, "over") {
		t.Errorf("%+v", final)
	}
}

func TestTheScreenMasksSecretsThatWrapOrScroll(t *testing.T) {
	t.Parallel()
	const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
	f := start(t, shell(`echo '-----BEGIN PRIVATE KEY-----'; for i in $(seq 40); do echo `+body+`; done; echo '-----END PRIVATE KEY-----'
printf '%110s sk-ant-api03-%s\n' 'an ordinary sentence' zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz; echo finished; read _`))
	f.printed("finished")
	frame, err := f.Screen(f.ctx)
	must(t, err)
	if text := frame.Text(); strings.Contains(text, "MIIE") || strings.Contains(text, "zz") || !strings.Contains(text, "an ordinary sentence") || !strings.Contains(text, redact.Mask) {
		t.Errorf("the screen shows:\n%s", text)
	}
}

func TestWhenATurnHasEnded(t *testing.T) {
	t.Parallel()
	idle, lines := look{Reading: adapters.Reading{Activity: adapters.Idle}}, look{canonical: true}
	const never = time.Hour
	for name, c := range map[string]struct {
		worked bool
		seen   look
		reader listening
		want   time.Duration
	}{
		"it worked, and says that it is idle":  {worked: true, seen: idle, want: restTold},
		"it says idle before it has started":   {seen: idle, want: restUntold},
		"it reads keys, and tells nothing":     {want: restUntold},
		"it waits for a line":                  {seen: lines, reader: blockedReading, want: restTold},
		"it polls":                             {seen: lines, reader: mayListen, want: restPolled},
		"it runs a silent command":             {seen: lines, reader: notListening, want: never},
		"it asks a question after it has work": {worked: true, seen: look{Reading: adapters.Reading{Activity: adapters.Blocked}}, want: never},
	} {
		listens := func(search bool) listening {
			if c.reader == mayListen && !search {
				return notListening
			}
			return c.reader
		}
		current, began, took := turn{worked: c.worked}, time.Now(), time.Duration(0)
		for next := time.Nanosecond; next > 0 && took < never; took += next {
			next = current.observe(c.seen, true, began.Add(took), listens)
		}
		if current.ended != (c.want != never) || current.ended && (took < c.want || took > c.want+restLookMax) {
			t.Errorf("%s: ended is %v after %s, want %s", name, current.ended, took, c.want)
		}
	}
}

func TestATickingScreenComesToRest(t *testing.T) {
	t.Parallel()
	var current turn
	began := time.Now()
	for second := range 62 {
		seen := look{picture: fmt.Sprintf("Done.\n>\n12:00:%02d", second)}
		current.observe(seen, false, began.Add(time.Duration(second)*time.Second), nil)
		if current.ended != (second >= 60) {
			t.Fatalf("after %d seconds, ended is %v", second, current.ended)
		}
	}
	current.observe(look{picture: "Reading the file"}, false, began.Add(time.Hour), nil)
	if current.ended {
		t.Error("new words did not begin a turn")
	}
}

func TestCtrlSDoesNotFreezeAnAgent(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`read a; echo "got $a"; read _`))
	must(t, f.attach(Size{}).Type([]byte("\x13one\r")))
	f.printed("got one")
}

func TestOneAnswerSettlesOneQuestion(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"at once", "ls", "rm"}, {"at once", "rm", "rm"}, {"at once", "rm 1", "rm 2"}, {"echoes", "ls", "rm"}} {
		t.Run(strings.Join(args, ","), func(t *testing.T) {
			t.Parallel()
			f, want := start(t, scripted(append([]string{"menus"}, args...)...)), ""
			for i, command := range args[1:] {
				f.asking("run " + command)
				id := strconv.Itoa(i)
				must(t, f.Send(f.ctx, Input{ID: id, Text: "2", Submit: true, Answer: true}))
				f.outcome(id)
				want += command + " \"2\"\n"
				f.wantFile("answers", want)
			}
		})
	}
}

func TestEveryNewQuestionIsPublished(t *testing.T) {
	t.Parallel()
	ask := func(text string) string { return "Run " + text + "?\n❯ 1. Yes\n  2. No" }
	for name, c := range map[string]struct {
		next     func(elapsed time.Duration) string
		answered bool
		want     int
	}{
		"another path":            {next: func(time.Duration) string { return ask("rm ~/1") }, want: 1},
		"another path, answered":  {next: func(time.Duration) string { return ask("rm ~/1") }, answered: true, want: 1},
		"the same, once answered": {next: func(time.Duration) string { return ask("rm ./1") }, answered: true, want: 1},
		"a moved pointer":         {next: func(time.Duration) string { return "Run rm ./1?\n  1. Yes\n❯ 2. No" }},
		"a countdown":             {next: func(elapsed time.Duration) string { return ask(fmt.Sprint("rm ./", 9-int(elapsed.Seconds()))) }},
	} {
		began := time.Now()
		state, published := tracker{question: ask("rm ./1"), askedAt: began}, 0
		seen := look{outputAt: began.Add(2)}
		if c.answered {
			seen.keysAt = began.Add(1)
			state.input(began)
		}
		for elapsed := lookInterval; elapsed < 6*time.Second; elapsed += lookInterval {
			before := state.question
			seen.Question = c.next(elapsed)
			state.observe(seen, began.Add(elapsed))
			if state.question != before && state.question != "" {
				published++
			}
		}
		if published != c.want || c.want > 0 && state.question != seen.Question {
			t.Errorf("%s: published %d times, and last %q", name, published, state.question)
		}
	}
}
