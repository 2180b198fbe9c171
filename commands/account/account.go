// Package account tells the story of a task or graph as Markdown for a pull
// request. It does no I/O and reads no clock, so the same events always read the same.
package account

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// bytesMax leaves room for a person's own words within GitHub's 65,536 characters.
const bytesMax = 60_000

// detail bounds each part of a page.
type detail struct {
	// rows bounds a table or a list, and quotes the texts that a section quotes.
	rows, quotes int
	// cellRunes bounds a text on one line, and quoteRunes one that is set apart.
	cellRunes, quoteRunes int
}

// Write tells of the task or graph in view. events are all of its own up to that
// view, oldest first, and redact masks the secrets in a text.
func Write(view api.TaskResult, events []schemas.Event, redact func(string) string) string {
	h := readHistory(events)
	clean := newScrubber(events, redact)
	var text string
	// Each level has less detail, and the last fits whatever the events hold.
	levels := []detail{{1024, 12, 240, 4000}, {512, 6, 80, 2000}, {256, 4, 40, 1000}, {64, 3, 80, 1000}, {16, 2, 40, 400}, {4, 1, 24, 200}}
	for _, d := range levels {
		p := &page{detail: d, history: h, clean: clean, task: view.Task, isGraph: view.GraphStatusResult != nil}
		if p.isGraph {
			p.graph = view.Graph
		}
		for _, section := range []func(){p.outcome, p.goal, p.plan, p.work, p.checkResults, p.overlapsAndConflicts, p.scope, p.decisions, p.release, p.cost} {
			section()
		}
		text = strings.Join(p.blocks, "\n\n") + "\n"
		if len(text) <= bytesMax {
			break
		}
	}
	return text
}

const (
	// openRowsMax is the longest table that is not folded away.
	openRowsMax = 16
	namesMax    = 8
)

// page is the report at one level of detail. Text from the journal reaches it only
// through opening, name, quote and excerpt.
type page struct {
	detail
	*history
	clean *scrubber
	task  api.Task
	// graph is zero for a single task.
	graph   api.Graph
	isGraph bool
	blocks  []string
}

// say adds a paragraph or another block.
func (p *page) say(format string, args ...any) {
	p.blocks = append(p.blocks, fmt.Sprintf(format, args...))
}

func (p *page) text(text string) string { return p.opening(text, p.cellRunes) }

func (p *page) opening(text string, runesMax int) string {
	return inline(clip(strings.TrimSpace(p.clean.scrub(text)), runesMax))
}

// sentence is text for what the outcome hangs on, which is given more room than a cell.
func (p *page) sentence(text string) string {
	return p.opening(text, min(p.quoteRunes, 600))
}

func (p *page) quote(text string) {
	text = strings.TrimSpace(p.clean.scrub(text))
	if text != "" {
		p.say("%s", quoted(clip(text, p.quoteRunes)))
	}
}

func name[Name ~string](p *page, text Name) string {
	return code(clip(p.clean.scrub(string(text)), max(p.cellRunes, 64)))
}

func names[Name ~string](p *page, all []Name) string {
	return wording.First(min(namesMax, p.rows), lists.Map(all, func(one Name) string { return name(p, one) }))
}

func (p *page) commit(commit schemas.Commit) string { return name(p, commit.Short()) }

// row is a line of a table. The notable ones are the last to be left out.
type row struct {
	cells   []string
	notable bool
}

// table leaves out the columns that are empty, and folds a long table away.
func (p *page) table(head []string, rows []row) {
	shown := p.choose(rows)
	filled := func(cells []string) (kept []string) {
		for i, cell := range cells {
			if slices.ContainsFunc(shown, func(r row) bool { return r.cells[i] != "" }) {
				kept = append(kept, cell)
			}
		}
		return kept
	}
	lines := []string{tableRow(filled(head)), "|" + strings.Repeat(" --- |", len(filled(head)))}
	for _, r := range shown {
		lines = append(lines, tableRow(filled(r.cells)))
	}
	if len(shown) > openRowsMax {
		p.fold(wording.Count(len(shown), "row"), strings.Join(lines, "\n"))
	} else {
		p.say("%s", strings.Join(lines, "\n"))
	}
	p.leftOut(len(rows)-len(shown), "more row")
}

// choose drops rows until no more are left than allowed: the earliest first, and the notable ones last.
func (p *page) choose(rows []row) []row {
	shown := slices.Clone(rows)
	for len(shown) > p.rows {
		drop := max(slices.IndexFunc(shown, func(r row) bool { return !r.notable }), 0)
		shown = slices.Delete(shown, drop, drop+1)
	}
	return shown
}

func (p *page) list(items []string) {
	if shown := last(items, p.rows); len(shown) > 0 {
		p.say("- %s", strings.Join(shown, "\n- "))
		p.leftOut(len(items)-len(shown), "earlier item")
	}
}

// listUnder adds a section that is only a list, unless that is empty.
func (p *page) listUnder(heading string, items []string) {
	if items != nil {
		p.say("## %s", heading)
		p.list(items)
	}
}

// fold hides a block behind a summary, which is HTML.
func (p *page) fold(summary, block string) {
	p.say("<details><summary>%s</summary>\n\n%s\n\n</details>", summary, block)
}

func (p *page) leftOut(n int, noun string) {
	if n > 0 {
		p.say("Left out for length: %s.", wording.Count(n, noun))
	}
}

func last[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }

func span(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	}
}

func moment(at schemas.Time) string { return at.Std().Format("2006-01-02 15:04 UTC") }
