package cli

import (
	_ "embed"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"coordinate-agents/projections/wording"
)

const introduction = `coordinate-agents puts AI coding agents to work on a Git repository.

Start here:
  coordinate-agents init                      find your agents and checks, and set this repository up
  coordinate-agents run "GOAL"                plan it, build it, check it and review it, on a branch
  coordinate-agents demo                      see a whole run, with a scripted agent
  coordinate-agents run --input graph.json    carry a task graph of your own through to review

`

// printCommands lists commands, with a gap between groups.
func printCommands(w io.Writer, list []*command) {
	fmt.Fprint(w, "Usage: coordinate-agents COMMAND [flags]\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	previous := "none"
	for _, c := range shown(list) {
		first, _, grouped := strings.Cut(c.words(), " ")
		group := wording.When(grouped, first)
		if group != previous {
			fmt.Fprintln(table)
		}
		previous = group
		fmt.Fprintf(table, "  %-18s\t%s\n", c.words(), c.summary)
	}
	_ = table.Flush()
	fmt.Fprint(w, "\nEvery command takes --root PATH and --json. Add --help to one for its flags and examples.\n")
}

// usageLines are the ways in which a command is typed.
func usageLines(c *command, parameters []parameter) []string {
	line := "coordinate-agents " + c.words()
	switch c.name {
	case "run":
		return []string{line + ` "GOAL" [flags]`, line + " --goal-file FILE [flags]",
			line + " --input FILE [--intent-map FILE] [flags]", line + " [ID] [flags]"}
	case "check.add":
		return []string{line + " NAME [flags] -- COMMAND [ARGUMENT...]"}
	}
	for _, p := range parameters {
		word := strings.ToUpper(p.name)
		switch {
		case p.positional && p.required:
			line += " " + word
		case p.positional:
			line += " [" + word + "]"
		case p.required:
			line += " --" + p.name + " " + p.placeholder
		}
	}
	return []string{line + " [flags]"}
}

// printUsage describes one command.
func printUsage(w io.Writer, c *command, s syntax) {
	fmt.Fprintf(w, "Usage: %s\n\n%s\n\nFlags:\n", strings.Join(usageLines(c, s.parameters), "\n       "), c.summary)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, f := range s.shown() {
		fmt.Fprintf(table, "  %s\t%s\n", f, f.help)
	}
	_ = table.Flush()
	printExamples(w, c.examples())
}

// printGroup lists a group's commands, with the first example of each.
func printGroup(w io.Writer, group []*command) {
	printCommands(w, group)
	var firsts []string
	for _, c := range group {
		examples := c.examples()
		firsts = append(firsts, examples[:min(1, len(examples))]...)
	}
	printExamples(w, firsts)
}

func printExamples(w io.Writer, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(w, "\nExamples:\n  %s\n", strings.Join(lines, "\n  "))
	}
}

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
