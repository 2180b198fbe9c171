package cli

import (
	_ "embed"
	"strings"
)

// exampleLines has a line for each example, as it is typed after the program's name.
//
//go:embed examples.txt
var exampleLines string

// examples are whole command lines that show c in use.
func (c *command) examples() (lines []string) {
	for line := range strings.Lines(exampleLines) {
		if !strings.HasPrefix(line, c.words()) {
			continue
		}
		if used, _, _, _ := findCommand(strings.Fields(line)); used != nil && used.name == c.name {
			lines = append(lines, "coordinate-agents "+strings.TrimSpace(line))
		}
	}
	return lines
}
