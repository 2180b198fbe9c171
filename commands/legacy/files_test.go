package legacy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/commands/legacy"
)

// Every command asks Present. Allocations count the entries that it reads, without timing anything.
func TestPresentCostsTheSameForAnyNumberOfRecords(t *testing.T) {
	for _, pattern := range []string{"tasks/%05d.json", "inbox/fake/processed/%05d.md", "state/fake/%05d.json"} {
		bus, written := t.TempDir(), 0
		if err := os.MkdirAll(filepath.Join(bus, filepath.Dir(pattern)), 0o700); err != nil {
			t.Fatal(err)
		}
		if legacy.Present(bus) {
			t.Errorf("%s: empty folders count as records", pattern)
		}
		costAt := func(records int) float64 {
			for ; written < records; written++ {
				if err := os.WriteFile(filepath.Join(bus, fmt.Sprintf(pattern, written)), nil, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			return testing.AllocsPerRun(5, func() {
				if !legacy.Present(bus) {
					t.Errorf("%s: %d records are overlooked", pattern, records)
				}
			})
		}
		if few, many := costAt(100), costAt(2000); many > 2*few {
			t.Errorf("%s: %v allocations for 100 records, and %v for 2000", pattern, few, many)
		}
	}
}
