package wording

import (
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// Section is a text under a heading.
type Section struct{ Heading, Text string }

// Outline words the parts that an outline has, for agents and people alike.
func Outline(o schemas.Outline) []Section {
	sections := []Section{
		{"Acceptance criteria", bullets(o.AcceptanceCriteria)},
		{"Assumptions", bullets(o.Assumptions)},
		{"Shared design", strings.TrimSpace(o.Design)},
		{"Shared interfaces", bullets(o.Interfaces)},
	}
	return slices.DeleteFunc(sections, func(s Section) bool { return s.Text == "" })
}

func bullets(items []string) string {
	var lines []string
	for _, item := range items {
		if text := strings.TrimSpace(item); text != "" {
			lines = append(lines, "- "+strings.ReplaceAll(text, "\n", "\n  "))
		}
	}
	return strings.Join(lines, "\n")
}
