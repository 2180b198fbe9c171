// Package render words results for people.
package render

import (
	"fmt"
	"io"

	"coordinate-agents/schemas"
)

// Printer writes results to one stream, and errors and progress to another.
type Printer struct{ out, err io.Writer }

// New returns a printer.
func New(stdout, stderr io.Writer, _ []string) *Printer { return &Printer{out: stdout, err: stderr} }

// Result prints a pointer to the result of the named command.
func (p *Printer) Result(_ string, result any) {
	data, _ := schemas.MarshalIndent(result)
	_, _ = p.out.Write(data)
}

// Error prints an error with its next step.
func (p *Printer) Error(err *schemas.Error) {
	fmt.Fprintf(p.err, "%s: %s\n%s\n", err.Code, err.Message, err.Hint)
}

// Event prints one event on a line.
func (p *Printer) Event(e schemas.Event) { fmt.Fprintln(p.out, e.Sequence, e.Type) }

// Live shows a graph's progress.
type Live struct{}

// Live starts showing progress.
func (p *Printer) Live() *Live { return &Live{} }

// Update shows the latest progress.
func (*Live) Update(schemas.Progress) {}

// Close ends the display.
func (*Live) Close() {}
