//go:build unix

package sessions

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

// randomPaint is mostly strokes, with all that could disturb them in between.
func randomPaint(random *rand.Rand, size Size) []byte {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var out []byte
	for range 60 {
		out = append(out, pick("\r\n", "\r", "\x1b[H", fmt.Sprintf("\x1b[%dH", random.IntN(size.Rows+2)),
			fmt.Sprintf("\x1b[%d;1H", 1+random.IntN(size.Rows)), fmt.Sprintf("\x1b[%d;%dH", 1+random.IntN(size.Rows), random.IntN(size.Columns+2)))...)
		for range random.IntN(5) {
			letter := string(rune('a' + random.IntN(26)))
			out = append(out, pick(letter, letter+"│é", strings.Repeat(letter, size.Columns/2), strings.Repeat(letter, size.Columns-1),
				fmt.Sprintf("\x1b[%dm", 30+random.IntN(18)), "\x1b[K", pick("\x1b[m", "\x1b[2K", "\x1b[0K", "\x1b[?25l", "\x1b[?25h"),
				pick("界", "界界界", "e\u0301", "\u0301", "❤\ufe0f", "👩\u200d💻", "\u200b", "1\ufe0f\u20e3"))...)
			if random.IntN(20) == 0 {
				out = append(out, pick("\n", "\t", "\b", "\x1b[A", "\x1b[2J", "\x1b[2J", "\x1b[J", "\x1b[1K", "\x1b[L", "\x1b[M", "\x1b[S", "\x1bM", "\x1b7", "\x1b8", "x\x1b[3b",
					"\x1b[2P", "\x1b[2@", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?7l", "\x1b[?7h", "\x1b[4h", "\x1b[20h", "\x1b(0", "\x1b(B", "\x1b[5G", pick("\xe2", "\x9b", "\x7f"))...)
			}
		}
	}
	return out
}

func drawnWhole(output []byte, size Size) Frame {
	s := screen{answer: func([]byte) {}, resized: size}
	defer s.close()
	s.open()
	_, _ = s.emulator.Write(output)
	return s.frame()
}

func TestSkippingOverpaintedTextLeavesTheSameScreen(t *testing.T) {
	size, saved := Size{Columns: columnsMin, Rows: rowsMin}, 0
	for seed := range uint64(400) {
		output := randomPaint(rand.New(rand.NewPCG(seed, 0)), size)
		shorter := new(overpaint).skip(bytes.Clone(output), size)
		saved += len(output) - len(shorter)
		if got, want := drawnWhole(shorter, size), drawnWhole(output, size); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %q, shortened to %q, draws\n%#v\nand not\n%#v", seed, output, shorter, got, want)
		}
	}
	if saved == 0 {
		t.Error("nothing was ever skipped")
	}
}

func TestOnlyTheLastRepaintIsDrawn(t *testing.T) {
	for _, frame := range []string{"\x1b[1;1H│ %s\x1b[K\x1b[2;1H\x1b[2K界 %[1]s", "\x1b[H%s\x1b[K\r\n%[1]s\x1b[K", "\x1b[H\x1b[2J%s\r\n%[1]s"} {
		output := fmt.Sprintf(frame, "old") + fmt.Sprintf(frame, "new")
		if left := string(new(overpaint).skip([]byte(output), Size{Columns: 80, Rows: 24})); strings.Contains(left, "old") || strings.Count(left, "new") != 2 {
			t.Errorf("%q became %q", output, left)
		}
	}
}

func TestWhatIsTakenForOneCellWideIs(t *testing.T) {
	for r := range rune(0x3000) {
		if text := "a" + string(r) + string(r) + "a"; oneCellWide(r) && ansi.StringWidth(text) != 4 {
			t.Errorf("%U is not one cell wide", r)
		}
	}
}
