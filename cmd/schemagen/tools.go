package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/cmd/internal/shape"
)

const toolsPageHead = `# MCP tools

<!-- Written by "make generate" from cmd/internal/mcp/catalog.go. -->

Each name begins with ` + "`" + mcp.ToolPrefix + "`" + `. The descriptions are the ones that a model reads. [The MCP server](mcp.md) has the set-up and the conventions.

The tables leave out three arguments: every tool requires ` + "`root`" + `, every tool that is not read-only takes ` + "`requestId`" + `, and every read-only one but ` + "`session_read` and `session_inspect` takes `maxResultBytes`" + `. A result lists the fields that a success has beside ` + "`ok`, `command` and `root`" + `.
`

func toolsPage() string {
	var page strings.Builder
	page.WriteString(toolsPageHead)
	for _, t := range mcp.Tools() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", strings.TrimPrefix(t.Name, mcp.ToolPrefix), t.Description)
		results := without(t.Output.PropertyOrder, "ok", "command", "root", "error", "notice")
		fmt.Fprintf(&page, "Hints: %s. Command: `%s`. Result: `%s`.\n", hintsOf(t.Hints), t.Operation.Name, strings.Join(results, "`, `"))
		for i, name := range without(t.Input.PropertyOrder, "root", "requestId", "maxResultBytes") {
			if i == 0 {
				page.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n")
			}
			kind := typeOf(t.Input.Properties[name])
			if slices.Contains(t.Input.Required, name) {
				kind += ", required"
			}
			meaning := strings.NewReplacer("|", `\|`, "*", `\*`).Replace(t.Input.Properties[name].Description)
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name, kind, meaning)
		}
	}
	return page.String()
}

func without(names []string, left ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(left, name) })
}

func hintsOf(h mcp.Hints) string {
	var names []string
	for i, set := range []bool{h.ReadOnly, h.Destructive, h.Idempotent, h.OpenWorld} {
		if set {
			names = append(names, []string{"read-only", "destructive", "idempotent", "open-world"}[i])
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func typeOf(s *shape.Schema) string {
	var values []string
	for _, value := range s.Enum {
		values = append(values, fmt.Sprintf("`%s`", value))
	}
	if s.Items != nil {
		return "array of " + s.Items.Type + "s"
	}
	return cmp.Or(strings.Join(values, " or "), s.Type)
}
