package venue

import (
	"cmp"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/storage"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// The bounds of one page of output, and how long a write waits to be typed.
const (
	readLinesDefault    = 100
	ReadLinesMax        = 200
	InspectBytesDefault = 16 << 10
	ReadBytesMax        = 32 << 10
	WriteWatch          = 10 * time.Second
	AnswerWatch         = 3 * time.Second
)

// ReadBounds gives the size of the page of output that is asked for.
func ReadBounds(in api.SessionReadInput) (lines, bytes int) {
	return *cmp.Or(in.MaxLines, new(readLinesDefault)), *cmp.Or(in.MaxBytes, new(ReadBytesMax))
}

// ReadHere fills in the output of a session on this machine, up to a time unless that is zero.
func ReadHere(c *call.Call, out *api.SessionReadResult, in api.SessionReadInput, until time.Time) (err error) {
	lines, bytes := ReadBounds(in)
	out.LogGone = storage.LogGone(c, in.SessionID)
	if in.Screen {
		var frame sessions.Frame
		if until.IsZero() {
			frame, err = c.Host(in.SessionID).Screen(c.Ctx)
		} else {
			frame, err = c.Host(in.SessionID).ScreenAt(until)
		}
		out.Screen = &api.Screen{Columns: frame.Columns, Rows: frame.Rows, CursorColumn: frame.CursorColumn, CursorRow: frame.CursorRow}
		text := frame.Text()
		out.Output.Output = call.LastBytes(text, min(bytes, ReadBytesMax))
		out.Truncated = len(out.Output.Output) < len(text)
		return err
	}
	out.Output, err = c.Host(in.SessionID).Read(sessions.ReadOptions{Cursor: in.Cursor, MaxLines: min(lines, ReadLinesMax), MaxBytes: min(bytes, ReadBytesMax), Until: until})
	return err
}
