//go:build unix

package checks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

func TestRunGivesTheEndingAndBothStreamsInOrder(t *testing.T) {
	c := shellIn(t.TempDir(), `echo one; echo two >&2; cat; test -t 1 || echo no terminal; (: </dev/tty) 2>/dev/null || echo none; exit 3`)
	outcome := Run(t.Context(), c)
	const want = "one\ntwo\nno terminal\nnone\n"
	if outcome.ExitCode == nil || *outcome.ExitCode != 3 || outcome.Signal != nil || outcome.Output != want || outcome.Truncated || outcome.Passed() {
		t.Errorf("%+v", outcome)
	}
	if info, err := os.Stat(c.LogPath); err != nil || info.Mode().Perm() != 0o600 || read(t, c.LogPath) != want {
		t.Errorf("the log is %v: %v", info, err)
	}
	c.Argv[2] = "kill -KILL $$"
	if outcome := Run(t.Context(), c); outcome.ExitCode != nil || outcome.Signal == nil || *outcome.Signal != int(syscall.SIGKILL) || read(t, c.LogPath) != "" {
		t.Errorf("%+v", outcome)
	}
}

func TestRunUsesOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("OF_THE_DAEMON", "leaked")
	dir := folderWith(t, map[string]string{"bin/say": "#!/bin/sh\nprintf '%s|' \"$PWD\" \"$OF_THE_DAEMON\" \"$@\"", "file": ""})
	for _, program := range []string{"say", "./bin/say", "bin/say", filepath.Join(dir, "bin/say")} {
		outcome := Run(t.Context(), Command{
			Argv: []string{program, "$HOME *", "", "; 甲"}, Dir: dir, Env: []string{"PATH=" + dir + "/bin", "PWD=/"},
			LogPath: filepath.Join(dir, "file", "log"), NotesDir: filepath.Join(dir, "file", "notes"),
		})
		if !outcome.Passed() || outcome.Output != dir+"||$HOME *||; 甲|" {
			t.Errorf("%s: %+v", program, outcome)
		}
	}
}

func TestALogThatIsNoFileIsLeftAlone(t *testing.T) {
	c := shellIn(t.TempDir(), "echo said")
	c.LogPath = filepath.Join(c.Dir, "fifo")
	must(t, syscall.Mkfifo(c.LogPath, 0o600))
	outcome := Run(t.Context(), c)
	if info, err := os.Lstat(c.LogPath); err != nil || info.Mode().IsRegular() || outcome.Output != "said\n" {
		t.Errorf("%+v, and the log is %v: %v", outcome, info, err)
	}
}

func TestRunSaysWhyNothingRan(t *testing.T) {
	dir := folderWith(t, map[string]string{"plain": "echo", "script": "#!/no/such/shell\n", "bare": "#!"})
	for _, c := range []struct {
		argv      []string
		dir, want string
	}{
		{nil, dir, "empty"},
		{[]string{"sh"}, dir, `"sh" was not found`},
		{[]string{"go test ./..."}, dir, "was not found"},
		{[]string{"./plain"}, dir, "not executable"},
		{[]string{"./script"}, dir, "/no/such/shell"},
		{[]string{"./bare"}, dir, "could not be started"},
		{[]string{"/bin/sh", "a\x00b"}, dir, "could not be started"},
		{[]string{"/bin/sh"}, dir + "/gone", "/gone"},
	} {
		outcome := Run(t.Context(), Command{Argv: c.argv, Dir: c.dir, NotesDir: dir + "/notes"})
		refusal, ok := errors.AsType[*schemas.Error](outcome.StartError)
		if !ok || !strings.Contains(refusal.Message, c.want) || refusal.Hint == "" || strings.Contains(refusal.Hint, "--agent") || outcome.ExitCode != nil {
			t.Errorf("%q: %+v", c.argv, outcome)
		}
	}
	if notes, _ := os.ReadDir(dir + "/notes"); len(notes) > 0 {
		t.Errorf("the notes %v are left", notes)
	}
}

func TestACancelledRunStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir := t.TempDir()
	outcome := Run(ctx, shellIn(dir, "touch ran"))
	if made, _ := os.ReadDir(dir); !outcome.Cancelled || len(made) > 0 {
		t.Errorf("%+v made %v", outcome, made)
	}
}

func TestOutputIsRedactedPlainText(t *testing.T) {
	c := shellIn(t.TempDir(), `printf '\033[31mred\033[0m\033]0;title\007\000\377 甲\r\n'; echo "$API_TOKEN"; printf 'hunter2-\033[Khunt\010er2\n'; printf %s "$API_TOKEN"`)
	c.Env = append(c.Env, "API_TOKEN=hunter2-hunter2")
	const want = "red\ufffd 甲\n[REDACTED]\n[REDACTED]\n[REDACTED]"
	if outcome := Run(t.Context(), c); outcome.Output != want || read(t, c.LogPath) != want {
		t.Errorf("the output is %q, and the log %q", outcome.Output, read(t, c.LogPath))
	}
	out := newOutput(redact.New(c.Env), "")
	for _, b := range []byte("甲 hunter2-\x00hunter2 password=swordfish99 \x1b[1m乙") {
		_, _ = out.Write([]byte{b})
	}
	if text, _ := out.finish(); text != "甲 [REDACTED] password=[REDACTED] 乙" {
		t.Errorf("byte by byte, the output is %q", text)
	}
}

func TestLongOutputKeepsItsStartAndEnd(t *testing.T) {
	const lines, line = 400_000, "line %07d of the output\n"
	c := shellIn(t.TempDir(), fmt.Sprintf(`awk 'BEGIN { for (i = 1; i <= %d; i++) printf %q, i }'`, lines, line))
	outcome := Run(t.Context(), c)
	lineBytes := len(fmt.Sprintf(line, 1))
	for limit, text := range map[int]string{OutputBytesMax: outcome.Output, logBytesMax: read(t, c.LogPath)} {
		start, rest, _ := strings.Cut(text, "[... ")
		count, end, _ := strings.Cut(rest, " bytes left out ...]\n")
		if !outcome.Truncated || len(text) > limit || len(text) < limit-200 || len(start)%lineBytes != 0 || len(end)%lineBytes != 0 ||
			count != fmt.Sprint(lines*lineBytes-len(start)-len(end)) ||
			!strings.HasPrefix(start, fmt.Sprintf(line, 1)) || !strings.HasSuffix(end, fmt.Sprintf(line, lines)) {
			t.Errorf("within %d bytes: %d, then %q left out, then %d", limit, len(start), count, len(end))
		}
	}
}

func TestAnExcerptOfOneLineIsBoundedAndValid(t *testing.T) {
	for _, size := range []int{OutputBytesMax - 1, OutputBytesMax, OutputBytesMax + 1, OutputBytesMax + 2, 100 * OutputBytesMax} {
		whole := strings.Repeat("甲", size/3) + strings.Repeat("a", size%3)
		var e excerpt
		for _, r := range whole {
			e.add([]byte(string(r)))
		}
		text, truncated := e.text()
		if truncated != (size > OutputBytesMax) || truncated == (text == whole) || !utf8.ValidString(text) ||
			len(text) > OutputBytesMax || len(text) < OutputBytesMax-2*gapBytesMax || cap(e.tail) > 4*OutputBytesMax {
			t.Errorf("%d bytes give %d, truncated %t, in a buffer of %d", size, len(text), truncated, cap(e.tail))
		}
	}
}
