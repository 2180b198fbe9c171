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
		if line = strings.TrimSpace(line); strings.HasPrefix(line+" ", c.words()+" ") {
			lines = append(lines, "coordinate-agents "+line)
		}
	}
	return lines
}
