package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// redrawPause is how soon a new second, or a new size of the terminal, shows.
const redrawPause = 200 * time.Millisecond

// Live shows a graph's progress on standard error: as a table that is redrawn in
// place, or where the cursor cannot move, as a line for each change of state.
//
// Between writes the cursor rests on an empty line above the table, and no mode
// of the terminal is changed. So erasing downwards is right whatever a resize did
// to the lines, and the echo of Ctrl-C or Enter harms nothing.
type Live struct {
	printer *Printer

	mu       sync.Mutex
	progress api.Progress
	// drawn is the frame on the screen.
	drawn string
	// notes wait to be written above the table, where they stay.
	notes  []note
	closed bool
	// redraw draws the table again, from its first drawing on.
	redraw *time.Timer
}

// Live returns a display that is empty until its first Update. The caller must Close it.
func (p *Printer) Live() *Live { return &Live{printer: p} }

// tick draws the table, and goes on doing so until the display is closed.
func (l *Live) tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.draw()
		l.redraw.Reset(redrawPause)
	}
}

// Update shows the latest progress, and rings the bell for what has come to need a person.
func (l *Live) Update(progress api.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.progress
	l.progress = progress
	fresh := slices.DeleteFunc(slices.Clone(progress.Attention), func(item api.Attention) bool { return slices.ContainsFunc(before.Attention, item.Equal) })
	// What was so when the watch began is no news to whoever began it.
	if len(fresh) > 0 && before.TaskID != "" && l.printer.err.terminal && !progress.Silent {
		_, _ = io.WriteString(l.printer.err, "\a")
	}
	switch {
	case l.closed:
	case !OfGraph(progress):
		// Whatever else a single task can need ends the watch, whose result then says so.
		fresh = slices.DeleteFunc(fresh, func(item api.Attention) bool {
			return item.Kind != schemas.AttentionNeedsInput && item.Kind != schemas.AttentionNoReport
		})
		l.printer.print(l.printer.err, func(pg *page) {
			pg.attentionItems(fresh)
			if progress.Checking && !before.Checking {
				pg.say(faint, "Running the project's checks for %s…", progress.TaskID)
			}
		})
	case l.printer.err.redraws:
		l.notes = append(l.notes, l.printer.news(progress)...)
		l.draw()
		if l.redraw == nil {
			l.redraw = time.AfterFunc(redrawPause, l.tick)
		}
	default:
		l.printer.print(l.printer.err, func(pg *page) { pg.changes(before, progress, l.printer.news(progress)) })
	}
}

// OfGraph reports whether progress is that of a graph's work, and not of a single task or a landing.
func OfGraph(progress api.Progress) bool { return len(progress.Subtasks)+len(progress.Duties) > 0 }

// note is something that is said once.
type note struct {
	label span
	text  string
}

// news returns the terms and the warnings that have not been shown, and counts them as shown.
func (p *Printer) news(progress api.Progress) []note {
	notes := lists.Map(progress.Warnings, func(warning string) note { return note{span{"Warning: ", caution}, flat(warning)} })
	if progress.Terms != (schemas.RunTerms{}) {
		notes = slices.Insert(notes, 0, note{span{"Running " + string(progress.TaskID) + ": ", strong}, terms(progress.Terms)})
	}
	notes = slices.DeleteFunc(notes, func(n note) bool { return slices.Contains(p.told, n) })
	p.told = append(p.told, notes...)
	return notes
}

// writeNotes puts the waiting notes where the table was.
func (l *Live) writeNotes() {
	l.printer.print(l.printer.err, func(pg *page) {
		for _, n := range l.notes {
			pg.hang(n.label, plain(n.text))
		}
	})
	l.notes = nil
}

func (l *Live) erase() {
	if l.drawn != "" && l.printer.err.foreground() {
		_, _ = io.WriteString(l.printer.err, "\r"+ansi.EraseScreenBelow)
		l.drawn = ""
	}
}

// Close ends the display, and takes the table off the screen.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.erase()
	l.writeNotes()
}

func (l *Live) draw() {
	screen := l.printer.err
	if !OfGraph(l.progress) || !screen.foreground() {
		return
	}
	if len(l.notes) > 0 {
		l.erase()
		l.writeNotes()
	}
	columns, rows := screen.size()
	writes := frameWrites(l.printer.frame(l.progress, columns, rows-1))
	sized := fmt.Sprint(columns, rows, writes)
	if sized == l.drawn {
		return
	}
	l.drawn = sized
	for _, write := range writes {
		_, _ = io.WriteString(screen, write)
	}
}

// frame lays progress out in at most so many rows, each short of the last column.
// If not all subtasks fit, those that most need attention are shown.
func (p *Printer) frame(progress api.Progress, columns, rows int) []string {
	layout := func(shown []api.ProgressRow) []string {
		pg := &page{terminal: true, color: p.err.color, width: max(columns-1, 1), now: p.now()}
		pg.progress(progress, shown)
		return strings.Split(ansi.Hardwrap(strings.TrimSuffix(pg.out.String(), "\n"), pg.width, true), "\n")
	}
	urgent := progressRows(progress)
	if len(urgent) < rows {
		if lines := layout(urgent); len(lines) <= rows {
			return lines
		}
	}
	slices.SortStableFunc(urgent, func(a, b api.ProgressRow) int { return cmp.Compare(urgency(a), urgency(b)) })
	shown := sort.Search(min(len(urgent), rows), func(n int) bool { return len(layout(urgent[:n+1])) > rows })
	lines := layout(urgent[:shown])
	return lines[:min(len(lines), rows)]
}

// progressRows lists the planner, the subtasks, and then the other duties.
func progressRows(progress api.Progress) []api.ProgressRow {
	planners := either(len(progress.Duties) > 0 && progress.Duties[0].ID == schemas.PlannerID, 1, 0)
	return slices.Concat(progress.Duties[:planners], progress.Subtasks, progress.Duties[planners:])
}

// round says which round a row is in, from the second on. Only a subtask's are bounded.
func round(row api.ProgressRow, t schemas.RunTerms) string {
	return when(row.Round > 1, fmt.Sprintf("round %d", row.Round)+when(row.Round <= t.MaxRounds && !row.ID.IsDuty(), fmt.Sprintf(" of %d", t.MaxRounds)))
}

func integrationState(progress api.Progress) string {
	return either(progress.Checking, "CHECKING", string(progress.Integration))
}

func stateOrder() []schemas.SubtaskState {
	return []schemas.SubtaskState{
		schemas.SubtaskFailed, schemas.SubtaskRunning, schemas.SubtaskStopped, schemas.SubtaskReady,
		schemas.SubtaskBlocked, schemas.SubtaskWaiting, schemas.SubtaskSucceeded,
	}
}

func urgency(row api.ProgressRow) int {
	return either(row.Attention != "", -1, slices.Index(stateOrder(), row.State))
}

// tally sums up all the subtasks, and says what else is under way.
func tally(progress api.Progress) string {
	counts := map[schemas.SubtaskState]int{}
	for _, row := range progress.Subtasks {
		counts[row.State]++
	}
	parts := []string{when(len(progress.Subtasks) > 0, fmt.Sprintf("%d/%d succeeded", counts[schemas.SubtaskSucceeded], len(progress.Subtasks)))}
	for _, s := range stateOrder() {
		parts = append(parts, when(counts[s] > 0 && s != schemas.SubtaskSucceeded, fmt.Sprintf("%d %s", counts[s], strings.ToLower(string(s)))))
	}
	parts = append(parts, after("integration ", strings.ToLower(integrationState(progress))))
	for _, duty := range progress.Duties {
		parts = append(parts, when(duty.State == schemas.SubtaskRunning, doing(duty.ID)))
	}
	return cmp.Or(join(", ", parts...), "no plan yet")
}

func (p *page) progress(progress api.Progress, shown []api.ProgressRow) {
	cut := func(text string, used int) string { return ansi.Truncate(safe(text, ""), max(p.width-used, 0), "…") }
	p.line(span{string(progress.TaskID), strong}, plain(cut("  "+tally(progress), len(progress.TaskID))))
	t := &table{margin: indent, headless: true, cuts: true, columns: []column{{}, {}, {spare: 1}, {right: true}, {}}}
	for _, row := range shown {
		note := span{cmp.Or(excerpt(row.Reason), row.Commit.Short()), faint}
		switch {
		case row.Attention != "":
			note.text = ""
		case row.State == schemas.SubtaskFailed:
			note.tone = normal
		case row.State == schemas.SubtaskSucceeded && row.Reason != "":
			note.tone = caution
		}
		note.text = join(": ", round(row, progress.Terms), note.text)
		// The time keeps its room while empty, so that the notes do not jump.
		t.add(plain(row.ID.Label()), rowState(row.ID, row.State, row.Attention, row.Checking), agentOn(row.Agent, row.Worker),
			plain(fmt.Sprintf("%5s", p.elapsed(row.State, row.StartedAt, row.FinishedAt))), note)
	}
	widths := t.widths(p.width)
	widths[1] = max(widths[1], len(schemas.SubtaskSucceeded))
	for i, row := range t.rows {
		if p.cramped(t, widths) {
			row[len(row)-1].text = ""
		}
		p.row(t, widths, row)
		if shown[i].Attention != "" {
			p.line(plain(indent+indent), span{sessionCommand("attach", shown[i].SessionID), accent})
		}
	}
	hidden := len(progress.Subtasks) + len(progress.Duties) - len(shown)
	p.line(span{cut(join(" ", when(hidden > 0, fmt.Sprintf("… and %d more.", hidden)), "Ctrl-C stops watching; the work goes on."), 0), faint})
}

// lineDown moves the cursor down, and scrolls at the bottom of the screen.
const lineDown = "\x1bD"

// frameWrites returns the writes that clear the cursor's line, put lines below
// it, and erase the rest of the screen.
//
// On Ctrl-C a terminal's driver throws away the output that it still holds. It
// passes a short write on in one piece, unless that has a newline. So each write
// is one line, has no newline, and puts the cursor back: any of them may be lost.
func frameWrites(lines []string) []string {
	var writes []string
	for row, line := range append([]string{""}, lines...) {
		// Without wrapping, a character that is wider than expected cannot add a line.
		writes = append(writes, ansi.ResetModeAutoWrap+strings.Repeat(lineDown, row)+"\r"+ansi.EraseLineRight+line+
			when(row == len(lines), ansi.EraseScreenBelow)+"\r"+when(row > 0, ansi.CursorUp(row))+ansi.SetModeAutoWrap)
	}
	return writes
}
