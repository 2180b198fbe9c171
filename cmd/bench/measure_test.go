package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestInterleaveTakesTurnsAndMedians(t *testing.T) {
	var order string
	side := func(name string, times ...time.Duration) trial {
		return func() (took time.Duration) {
			order, took, times = order+name, times[0], times[1:]
			return took
		}
	}
	got := interleave(t.Context(), 3, side("o", 900, 10, 20), side("b", 5, 1, 700))
	if want := (medians{ours: 20, baseline: 5}); got != want || order != "obobob" {
		t.Errorf("got %v in the order %s; want %v", got, order, want)
	}
}

func TestRowSaysWhetherTheAimIsMet(t *testing.T) {
	twiceAsSlow := medians{ours: 2 * time.Second, baseline: time.Second}
	for _, c := range []struct {
		aim    aim
		result result
		want   string
	}{
		{atMost(1.5), twiceAsSlow.milliseconds(), "2000.0 ms 1000.0 ms 2.00 ≤ 1.5 no"},
		{atMost(2), twiceAsSlow.milliseconds(), "2000.0 ms 1000.0 ms 2.00 ≤ 2 yes"},
		{upTo(1000, " ms"), twiceAsSlow.milliseconds(), "2000.0 ms 1000.0 ms 2.00 ≤ 1000 ms no"},
		{upTo(2000, " ms"), twiceAsSlow.milliseconds(), "2000.0 ms 1000.0 ms 2.00 ≤ 2000 ms yes"},
		{aim{}, twiceAsSlow.perSecond(10), "5/s 10/s 0.50 - -"},
	} {
		var out strings.Builder
		measure{aim: c.aim}.print(&out, c.result)
		if got := strings.Join(strings.Fields(out.String()), " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestDifferentGitCallsGiveAWarning(t *testing.T) {
	trace := func(calls ...string) string {
		path, text := filepath.Join(t.TempDir(), "trace"), ""
		for _, call := range calls {
			text += "06:11:04.036527 git.c:460 trace: built-in: git " + call + "\n"
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	if got := compareTraces(trace("add a", "status"), trace("status -z", "add b")); got != "" {
		t.Errorf("the same commands: got %q", got)
	}
	if got := compareTraces(trace("status", "status", "diff-tree"), trace("status")); got != "" {
		t.Errorf("a look for overlaps: got %q", got)
	}
	got := compareTraces(trace("add a", "add b"), trace("add a", "status"))
	if want := ": add 2 against 1, status 0 against 1"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q; want it to end in %q", got, want)
	}
}

func TestCriticalPathIsTheLongestChain(t *testing.T) {
	if got := criticalPath(unevenGraph()); got != (1+6+4+1)*time.Second {
		t.Errorf("got %v; want the time of format, reader, writer and manual", got)
	}
}
