package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/alecthomas/kong"
)

const introduction = `coordinate-agents puts AI coding agents to work on a Git repository.

Start here:
  coordinate-agents demo                      see a whole run, with a scripted agent
  coordinate-agents setup discover            find the agents on this machine
  coordinate-agents run --input graph.json    carry a task graph through to review

`

// printCommands lists commands, with a gap between groups.
func printCommands(w io.Writer, list []*command) {
	fmt.Fprint(w, "Usage: coordinate-agents COMMAND [flags]\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	previous := "none"
	for _, c := range list {
		if c.hidden {
			continue
		}
		group, _, grouped := strings.Cut(c.words(), " ")
		if !grouped {
			group = ""
		}
		if group != previous {
			fmt.Fprintln(table)
		}
		previous = group
		fmt.Fprintf(table, "  %-18s\t%s\n", c.words(), c.summary)
	}
	_ = table.Flush()
	fmt.Fprint(w, "\nEvery command takes --root PATH and --json. Add --help to one for its flags.\n")
}

// printUsage describes one command.
func printUsage(w io.Writer, c *command, parameters []parameter, flags []*kong.Flag) {
	line := "coordinate-agents " + c.words()
	for _, p := range parameters {
		switch word := strings.ToUpper(p.flag); {
		case p.positional && p.required:
			line += " " + word
		case p.positional:
			line += " [" + word + "]"
		case p.required:
			line += " --" + p.flag + " " + p.placeholder()
		}
	}
	fmt.Fprintf(w, "Usage: %s [flags]\n\n%s\n\nFlags:\n", line, c.summary)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, flag := range flags {
		switch {
		case flag.Hidden || flag.Name == "help":
		case flag.Tag.Negatable != "":
			fmt.Fprintf(table, "  --[no-]%s\t%s\n", flag.Name, flag.Help)
		default:
			fmt.Fprintf(table, "  --%s %s\t%s\n", flag.Name, flag.PlaceHolder, flag.Help)
		}
	}
	_ = table.Flush()
}
