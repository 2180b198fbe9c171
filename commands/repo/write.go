package repo

import (
	"bytes"
	"fmt"
	"os"

	"coordinate-agents/adapters/platform"
)

// BackUp keeps content, which path is about to lose, as path.bak. Where that holds
// something else it takes the next free of path.bak.2 and so on, and it returns which.
func BackUp(path string, content []byte) (string, error) {
	backup := path + ".bak"
	for number := 2; ; number++ {
		if !platform.Exists(backup) {
			return backup, platform.WriteFile(backup, content, true)
		}
		if kept, err := os.ReadFile(backup); err == nil && bytes.Equal(kept, content) {
			return backup, nil
		}
		backup = fmt.Sprint(path, ".bak.", number)
	}
}
