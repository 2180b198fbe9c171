// Package account tells the story of a task or graph as Markdown for a pull
// request. It does no I/O and reads no clock, so the same events always read the same.
package account

import (
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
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
		p := &page{detail: d, history: h, clean: clean, task: view.Task}
		if view.GraphStatusResult != nil {
			p.graph = &view.Graph
		}
		for _, section := range []func(){p.outcome, p.goal, p.plan, p.work, p.checkResults, p.overlapsAndConflicts, p.scope, p.decisions, p.release, p.cost} {
			section()
		}
		text = p.out.String()
		if len(text) <= bytesMax {
			break
		}
	}
	return text
}
