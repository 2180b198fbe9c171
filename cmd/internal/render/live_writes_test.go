package render

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

func TestATableIsErasedWhicheverOfItsWritesAreLost(t *testing.T) {
	writes := frameWrites([]string{"task", "first", "second"})
	for lost := range 1 << len(writes) {
		screen := vt.NewEmulator(20, 6)
		_, _ = screen.WriteString("\r\n\r\n\r\n$ run\r\n")
		for i, write := range writes {
			if strings.Contains(write, "\n") {
				t.Fatalf("a terminal's driver would split %q", write)
			}
			if lost&(1<<i) == 0 {
				_, _ = screen.WriteString(write)
			}
		}
		if shown := strings.Join(strings.Fields(screen.String()), " "); lost == 0 && shown != "$ run task first second" {
			t.Errorf("the whole frame shows %q", shown)
		}
		_, _ = screen.WriteString("\r" + ansi.EraseScreenBelow)
		if left := strings.TrimSpace(screen.String()); left != "$ run" {
			t.Errorf("without the writes %04b, erasing leaves %q", lost, left)
		}
	}
}
