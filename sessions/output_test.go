//go:build unix

package sessions

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

// readAll follows the cursor from 0, and fails on a page that breaks a limit or a character.
func readAll(t interface{ Fatalf(string, ...any) }, h Host, opts ReadOptions) string {
	var all strings.Builder
	for opts.Cursor = new(int64(0)); ; {
		page, err := h.Read(opts)
		if err != nil || page.Gap != 0 || page.Truncated || !utf8.ValidString(page.Output) || strings.Count(page.Output, "\n") > opts.MaxLines {
			t.Fatalf("%v, %+v", err, page)
		}
		all.WriteString(page.Output)
		opts.Cursor = &page.NextCursor
		if !page.More {
			return all.String()
		}
	}
}

func TestPagesGiveEveryLineOnce(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`i=1; while [ $i -le 500 ]; do echo "line $i 甲"; i=$((i+1)); done`))
	f.ended()
	var want strings.Builder
	for i := range 500 {
		fmt.Fprintf(&want, "line %d 甲\r\n", i+1)
	}
	if got := readAll(t, f.Host, ReadOptions{MaxLines: 7}); got != want.String() {
		t.Errorf("%q", got)
	}
	page, _ := f.Read(ReadOptions{MaxLines: 2})
	if page.Output != "line 499 甲\r\nline 500 甲\r\n" || !page.Truncated || page.NextCursor != int64(want.Len()) {
		t.Errorf("%+v", page)
	}
}

func TestAnyLimitsReadTheWholeLog(t *testing.T) {
	t.Parallel()
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(base, "")
		text := rapid.StringOfN(rapid.RuneFrom([]rune("a\né甲😀")), 0, 40, -1).Draw(t, "text")
		opts := ReadOptions{MaxLines: rapid.IntRange(1, 4).Draw(t, "lines"), MaxBytes: rapid.IntRange(1, 12).Draw(t, "bytes")}
		log := logWriter{dir: dir}
		log.write([]byte(text + "甲"[:2]))
		defer log.file.Close()
		if got := readAll(t, Host{Dir: dir}, opts); got != text {
			t.Fatalf("read %q", got)
		}
		if page, _ := (Host{Dir: dir}).Read(opts); !utf8.ValidString(page.Output) || !strings.HasSuffix(text, page.Output) {
			t.Fatalf("tail %+v", page)
		}
	})
}

func TestDroppedOutputIsAGap(t *testing.T) {
	t.Parallel()
	h := Host{Dir: t.TempDir()}
	log := logWriter{dir: h.Dir}
	log.write([]byte(strings.Repeat("甲", segmentBytesMax-1)))
	defer log.file.Close()
	page, err := h.Read(ReadOptions{Cursor: new(int64(3)), MaxBytes: 7})
	if err != nil || page.Output != "甲甲" || page.Gap != segmentBytesMax+2-3 || !page.Truncated || !page.More {
		t.Errorf("%v, %+v", err, page)
	}
	if page, _ := h.Read(ReadOptions{Cursor: new(int64(2*segmentBytesMax - 5)), MaxBytes: 9}); page.Output != "甲甲甲" || page.Gap != 0 {
		t.Errorf("across segments: %+v", page)
	}
	if _, err := h.Read(ReadOptions{Cursor: new(int64(-1))}); !schemas.HasCode(err, schemas.CodeInvalidArgument) {
		t.Error(err)
	}
}

func TestSplitSecretsReachNoFileAndPromptsStillShow(t *testing.T) {
	t.Parallel()
	spec := shell(`half() { printf '%s' "$1"; sleep 0.3; printf '%b\n' "$2"; }
		half sk-ant-api03-LEAK1 LEAK2abc; half gh p_LEAK3LEAK4abc; half '"password": "LEAK' '5"'
		half AWS_SECRET_ACCESS_KEY=LEAK6 LEAK7; half "${MY_TOKEN%????}" "${MY_TOKEN#??????}"
		echo '-----BEGIN RSA PRIVATE KEY-----'; half LEAK8 'LEAK9LEAK9LEAK9\n-----END RSA PRIVATE KEY-----'
		printf 'Use %s? [y/N] ' "$MY_TOKEN"; read -r a; printf 'your wishes'; read -r a`)
	spec.Env = []string{"MY_TOKEN=LEAK0LEAKx"}
	f := start(t, spec)
	status := f.asking("Use [REDACTED]?")
	f.answer("y\r")
	f.printed("your wishes")
	f.answer("\r")
	said := status.Question + f.ended().LastOutput
	files, _ := filepath.Glob(filepath.Join(f.Dir, "*"))
	for _, path := range files {
		data, _ := os.ReadFile(path)
		said += string(data)
	}
	said = regexp.MustCompile(`"[A-Z2-7]{26}"`).ReplaceAllString(said, "") // A random ID may spell anything.
	if strings.Contains(said, "LEA") || strings.Count(f.output(), "[REDACTED]") != 7 {
		t.Fatalf("%q", said)
	}
}

func TestPlainText(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\r\n\r\nnext\ttab": "red\n\nnext\ttab",
		"\x1b]0;✳ title\aa\x1b]8;;url\x1b\\b":   "ab",
		"one\x1b[2;1Htwo\x1b[3Cthree":           "one\ntwo three",
		"10%\r20%\r\n":                          "10%\n20%\n",
		"a\x00\x07\x08\u009b\x1b(Bb\x1b[":       "ab",
		"\x1b]stray\nstill here":                "\nstill here",
	} {
		if got := PlainText(raw); got != want {
			t.Errorf("%q gives %q, want %q", raw, got, want)
		}
	}
}

func newScreen(t *testing.T) *screen {
	s := &screen{answer: func([]byte) {}}
	t.Cleanup(s.close)
	return s
}

func TestTitlesStayOffTheScreenHoweverTheyAreSplit(t *testing.T) {
	s := newScreen(t)
	for _, b := range []byte("\x1b]0;✋ Action Required\x1b\\\x1b]7501;state=blocked:app=x\ahello") {
		s.write([]byte{b})
	}
	if view := s.view(); view.Title != "✋ Action Required" || view.Report != "blocked" || strings.TrimSpace(strings.Join(view.Lines, "")) != "hello" {
		t.Fatalf("%+v", view)
	}
}

func TestTheScreenKeepsNoHistoryAndSurvivesAnyOutput(t *testing.T) {
	s := newScreen(t)
	for _, piece := range []string{"line\r\n", "x", "\x1b[Hframe", "\x1b]0;title", "\x1b[999999999b\x1b[5;9999r\x1b[99L\x1b[99M\x1b[r"} {
		for range 40 {
			s.write([]byte(strings.Repeat(piece, 8<<10/len(piece))))
			if len(s.backlog) > backlogBytesMax {
				t.Fatalf("%q left a backlog of %d", piece, len(s.backlog))
			}
		}
	}
	s.write([]byte("\x1b[?2004h\x1b[?1049h" + strings.Repeat("line\r\n", 50000) + "last"))
	view := s.view()
	screens := reflect.ValueOf(s.emulator).Elem().FieldByName("scrs")
	if view.Lines[rowsDefault-1] != "last" || !s.bracketedPaste() || !screens.Index(1).FieldByName("scrollback").IsNil() {
		t.Fatalf("%+v", view)
	}
}

func TestOurTextCannotHideARealDialog(t *testing.T) {
	adapter, _ := adapters.Find(adapters.GenericID)
	view := adapters.View{Lines: []string{"> Do you want to proceed?", "1. Yes", "2. No", "is the menu to build", "Do you want to proceed?", "❯ 1. Yes", "  2. No"}}
	typed := "Do you want to proceed?\n1. Yes\n2. No\nis the menu to build"
	if reading := adapter.Read(withoutEcho(view, typed, columnsDefault)); reading.Activity != adapters.Blocked {
		t.Fatalf("%+v", reading)
	}
}

func TestASteadyTrickleStopsFlapping(t *testing.T) {
	for _, period := range []time.Duration{time.Second, 10 * time.Second, time.Minute} {
		began := time.Now()
		state, changes := tracker{state: schemas.SessionRunning, activeAt: began, idleAfter: quietIdle}, 0
		var now time.Time
		for elapsed := time.Duration(0); elapsed < 3*time.Hour; elapsed += 100 * time.Millisecond {
			before, printedAt := state.state, began.Add(elapsed.Truncate(period))
			now = began.Add(elapsed)
			state.observe(look{outputAt: printedAt, activeAt: printedAt}, now)
			if state.state != before {
				changes++
			}
		}
		state.input(now)
		if next := state.observe(look{}, now.Add(quietIdle)); changes > 20 || state.state != schemas.SessionIdle || next != 0 {
			t.Errorf("a line every %v: %d changes, then %s", period, changes, state.state)
		}
	}
}
