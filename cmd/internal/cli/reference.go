package cli

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas/lists"
)

const referenceHead = `# Commands

<!-- Written by "make generate" from the commands' own help. -->

` + "`coordinate-agents COMMAND --help`" + ` prints what stands here. A word in capitals in a usage line can also be given as the flag of that name. The exit code is 0 for success, 1 for a failure, 2 for a command line that cannot be understood, and 130 if you stopped watching; ` + "`bus wait`" + ` alone gives 2 for a time-out, and so 1 for a bad command line.

Every command takes ` + "`--root` and `--json`, and every one that changes the journal takes `--request-id`" + `:
`

// Reference is the manual's page of every command, as Markdown.
func Reference() []byte {
	var index, sections strings.Builder
	var shared flags
	group := ""
	for _, c := range shown(allCommands()) {
		if first, _, _ := strings.Cut(c.words(), " "); first != group {
			group = first
			index.WriteString("\n-")
		}
		fmt.Fprintf(&index, " [`%s`](#%s)", c.words(), strings.ReplaceAll(c.words(), " ", "-"))
		s := syntaxOf(c)
		all := s.shown()
		own := slices.Index(all, s.find("--root"))
		if len(all[own:]) > len(shared) {
			shared = all[own:]
		}
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n```text\n%s\n```\n%s\n```sh\n%s\n```\n", c.words(), c.summary,
			strings.Join(usageLines(c, s.parameters), "\n"), flagTable(all[:own]), strings.Join(c.examples(), "\n"))
	}
	return []byte(referenceHead + flagTable(shared) + index.String() + "\n" + sections.String())
}

func flagTable(all flags) string {
	escape := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace
	rows := lists.Map(all, func(f *flag) string { return fmt.Sprintf("| `%s` | %s |\n", escape(f.String()), escape(f.help)) })
	return wording.After("\n| Flag | Meaning |\n|---|---|\n", strings.Join(rows, ""))
}
