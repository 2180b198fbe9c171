package sessions

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPlainStreamAgreesWithPlainTextAtAnyCuts(t *testing.T) {
	parts := []string{"a", "甲", "😀", "\n", "\r", "\t", "\x00", "\x1b", "\x1b[31m", "\x1b[2C", "\x1b[H", "\x1b]0;t", "\a", "\u009b", "\xe7", "\x94", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		raw := strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), "")
		var stream PlainStream
		var got []byte
		for rest := raw; rest != ""; {
			cut := rapid.IntRange(0, min(5, len(rest))).Draw(t, "cut")
			got, rest = stream.Append(got, []byte(rest[:cut])), rest[cut:]
		}
		if got, want := string(stream.End(got)), PlainText(raw); got != want {
			t.Fatalf("%q gives %q, want %q", raw, got, want)
		}
	})
}
