package prompt

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// summariesBytesMax is shared by all the summaries of a brief, of which each has at least summaryBytesMin.
	summariesBytesMax = 32 << 10
	summaryBytesMin   = 400
	// filesListedMax bounds the list of a reviewer's files.
	filesListedMax = 1000
)

//go:embed briefs/*.tmpl
var briefFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"quote": projections.Indent, "clip": clip, "line": line, "path": projections.OneLine, "trim": strings.TrimSpace,
		"list": wording.List[string], "names": Joined[string], "subtasks": Joined[schemas.SubtaskID],
		"shell":   func(words []string) string { return schemas.ShellLine(words...) },
		"outline": wording.Outline, "comments": projections.WithComments, "findings": projections.WithFindings,
		"workLines": WorkLines, "json": indentedJSON, "tools": func() string { return ToolServerName },
	}).ParseFS(briefFiles, "briefs/*.tmpl"))
})

// page is what the templates read. Order is set for an agent that works from the bus.
type page struct {
	api.Brief
	Order *api.Message
}

// Text words an assignment in full. It is the agent's first prompt, the
// content of its brief file, and what "brief" shows a reader.
func Text(b api.Brief) string {
	switch {
	case b.Planning != nil:
		return page{Brief: b}.render("planner.tmpl")
	case b.Review != nil:
		return page{Brief: b}.render("reviewer.tmpl")
	default:
		return page{Brief: b}.render("implementer.tmpl")
	}
}

// TextOnBus is Text for an order whose agent works from the bus, and reports there.
func TextOnBus(order api.Message) string {
	return page{Brief: *order.Brief, Order: &order}.render("implementer.tmpl")
}

// SpecForWorker is all of a brief that is not about the machine. The worker adds its own folder, checks and way to report.
func SpecForWorker(b api.Brief) string {
	return strings.TrimSpace(page{Brief: b}.render("worker.tmpl"))
}

// Instructions are the end of an assignment's text, which no field of its brief holds.
func Instructions(b api.Brief) string {
	text := Text(b)
	return text[strings.LastIndex(text, "\n## Rules\n")+1:]
}

// render panics on a fault in a template, which no brief can cause.
func (p page) render(name string) string {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, name, p); err != nil {
		panic(err)
	}
	return text.String()
}

// Shortened cuts summaries to their share of the room that all those of the brief have.
func (p page) Shortened(summaries []api.Summary) []api.Summary {
	count := len(p.Earlier.Summaries)
	for _, sibling := range p.Siblings {
		count += len(sibling.Summaries)
	}
	if p.Review != nil {
		for _, subtask := range p.Review.Subtasks {
			count += len(subtask.Summaries)
		}
	}
	summaries = slices.Clone(summaries)
	for i := range summaries {
		summaries[i].Text = clip(max(summariesBytesMax/count, summaryBytesMin), summaries[i].Text)
	}
	return summaries
}

// ListedFiles are the changed files that a reviewer's brief has room to name.
func (p page) ListedFiles() []api.FileChange {
	return p.Review.Diff.Files[:min(len(p.Review.Diff.Files), filesListedMax)]
}

// IsGenerated reports whether a changed file is a lock file or a tool's output.
func (p page) IsGenerated(path string) bool { return slices.Contains(p.Review.GeneratedPaths, path) }

// IsOmitted reports whether the patch in a reviewer's brief lacks a changed file.
func (p page) IsOmitted(path string) bool { return slices.Contains(p.Review.OmittedPaths, path) }

// clip cuts text to bytesMax, and marks the cut.
func clip(bytesMax int, text string) string {
	if len(text) <= bytesMax {
		return text
	}
	return fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(text[:bytesMax], ""), len(text)-bytesMax)
}

// line puts text on one line, so that none of it can pass for a line of ours.
func line(text string) string { return strings.Join(strings.Fields(text), " ") }

func indentedJSON(value any) (string, error) {
	data, err := schemas.MarshalIndent(value)
	return string(data), err
}
