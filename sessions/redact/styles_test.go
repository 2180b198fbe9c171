package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var styles = []string{"\x1b[m", "\x1b[1m", "\x1b[K", "\x1b[01;31m\x1b[K", "\x1b(B\x1b[m", "\x1b[38:5:9m", "\x1b[38;2;255;255;255;48;2;10;10;10m"}

func withoutStyles(text string) string {
	for _, style := range []string{styles[3], styles[4], styles[0], styles[1], styles[2], styles[5], styles[6]} {
		text = strings.ReplaceAll(text, style, "")
	}
	return text
}

func TestAHighlightInsideASecretStillEnds(t *testing.T) {
	const on, off = "\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"
	if got := New(nil).String("a " + on + "sk-ant" + off + "-api03-madeUp1234 b"); got != "a "+on+Mask+off+" b" {
		t.Errorf("%q", got)
	}
}

func TestStylesAnywhereChangeNoMask(t *testing.T) {
	r := New(testEnv)
	for _, sample := range samples {
		text, want := split(sample)
		if strings.Contains(text, "\x1b") {
			continue
		}
		rapid.Check(t, func(t *rapid.T) {
			styled := ""
			for rest, gapMax := text, rapid.IntRange(1, 30).Draw(t, "gapMax"); rest != ""; {
				n := min(len(rest), rapid.IntRange(1, gapMax).Draw(t, "gap"))
				styled, rest = styled+rest[:n]+rapid.SampledFrom(styles).Draw(t, "style"), rest[n:]
			}
			stream := r.Stream()
			var got []byte
			for rest := styled; rest != ""; {
				n := min(len(rest), rapid.IntRange(1, 60).Draw(t, "size"))
				got, rest = stream.Append(got, []byte(rest[:n])), rest[n:]
			}
			got = stream.End(got)
			if withoutStyles(string(got)) != want || string(got) != r.String(styled) || strings.Count(string(got), "\x1b") != strings.Count(styled, "\x1b") {
				t.Fatalf("%q\ngives %q\nwant  %q", styled, got, want)
			}
		})
	}
}

func TestAPauseInsideAStyleGivesNothingAway(t *testing.T) {
	r := New(testEnv)
	for _, secret := range []string{"sk-ant-api03-ZZZZZZZZ", "ghp_ZZZZZZZZ", "x://me:ZZZZ@db", "password=ZZZZ"} {
		for at := range len(secret) {
			text := secret[:at] + styles[3] + secret[at:]
			for cut := range len(text) {
				stream := r.Stream()
				got := stream.End(stream.Append(stream.Pause(stream.Append(nil, []byte(text[:cut]))), []byte(text[cut:])))
				if strings.Contains(string(got), "Z") {
					t.Fatalf("a pause after %q gives %q", text[:cut], got)
				}
			}
		}
	}
}

func TestAnEndlessStyledSecretStaysMasked(t *testing.T) {
	stream := New(nil).Stream()
	got := stream.Append(nil, []byte("ghp_"))
	for n := range 100 {
		got = stream.Append(got, []byte(strings.Repeat("Z"+styles[n%len(styles)], 500)))
		if len(stream.text) > heldBytesMax {
			t.Fatalf("%d bytes are held", len(stream.text))
		}
	}
	if plain := withoutStyles(string(stream.End(got))); plain != Mask {
		t.Errorf("%.200q", plain)
	}
}

func BenchmarkStyledStream(b *testing.B) {
	piece := []byte(strings.Repeat("\x1b[32mok\x1b[0m  \tthe package \x1b[1msessions/redact\x1b[0m: 12 tests passed, as expected (0.42s)\r\n", 46))
	stream := New(testEnv).Stream()
	var out []byte
	b.SetBytes(int64(len(piece)))
	for b.Loop() {
		out = stream.Append(out[:0], piece)
	}
}
