package render

import (
	"strings"

	"coordinate-agents/schemas/lists"

	"github.com/charmbracelet/x/ansi"
)

const (
	gutter = "  "
	// flexColumnsMin is the least room in which prose is worth showing.
	flexColumnsMin = 24
)

// column describes one column of a table.
type column struct {
	title string
	// spare, if not 0, lets the column go on a narrow terminal; the highest goes first.
	spare int
	right bool
}

// table is rows in aligned columns. The last column holds prose, and takes the
// room that the others leave; those are never cut. An empty column is left out.
type table struct {
	columns []column
	rows    [][]span
	// margin comes before each line.
	margin string
	// cuts shortens the last column in place of wrapping it.
	cuts bool
	// headless leaves the titles out.
	headless bool
}

func (t *table) add(cells ...span) {
	for i := range cells {
		cells[i].text = safe(cells[i].text, "")
	}
	t.rows = append(t.rows, cells)
}

// widths gives each column's width on a page so wide; 0 leaves the column out.
func (t *table) widths(pageWidth int) []int {
	widths := make([]int, len(t.columns))
	for i, c := range t.columns {
		widths[i] = widest(t.rows, func(row []span) int { return ansi.StringWidth(row[i].text) })
		if widths[i] > 0 && !t.headless {
			widths[i] = max(widths[i], len(c.title))
		}
	}
	last := len(widths) - 1
	for pageWidth > 0 && t.lastStart(widths)+min(widths[last], flexColumnsMin*3/2) > pageWidth {
		drop := last
		for i, c := range t.columns {
			if widths[i] > 0 && c.spare > t.columns[drop].spare {
				drop = i
			}
		}
		if drop == last {
			break
		}
		widths[drop] = 0
	}
	return widths
}

// lastStart is the offset of the last column.
func (t *table) lastStart(widths []int) int {
	start := len(t.margin)
	for _, width := range widths[:len(widths)-1] {
		if width > 0 {
			start += width + len(gutter)
		}
	}
	return start
}

func (p *page) table(t *table) {
	if len(t.rows) == 0 {
		return
	}
	widths := t.widths(p.width)
	if !t.headless {
		titles := lists.Map(t.columns, func(c column) span { return span{c.title, faint} })
		if last := len(titles) - 1; widths[last] == 0 || p.cramped(t, widths) {
			titles[last].text = ""
		}
		p.row(t, widths, titles)
	}
	for _, row := range t.rows {
		p.row(t, widths, row)
	}
}

// cramped reports whether the last column has to go beneath the others.
func (p *page) cramped(t *table, widths []int) bool {
	return p.width > 0 && p.width-t.lastStart(widths) < min(widths[len(widths)-1], flexColumnsMin)
}

func (p *page) row(t *table, widths []int, cells []span) {
	lead := t.margin
	for i, cell := range cells[:len(cells)-1] {
		if widths[i] == 0 {
			continue
		}
		text, padding := p.paint(cell.text, cell.tone), strings.Repeat(" ", widths[i]-ansi.StringWidth(cell.text))
		lead += either(t.columns[i].right, padding+text, text+padding) + gutter
	}
	last, start := cells[len(cells)-1], t.lastStart(widths)
	if last.text != "" && p.cramped(t, widths) {
		p.out.WriteString(strings.TrimRight(lead, " ") + "\n")
		start = len(t.margin) + 2*len(indent)
		lead = strings.Repeat(" ", start)
	}
	room := either(p.width > 0, max(p.width-start, 1), 0)
	if t.cuts && room > 0 {
		last.text = ansi.Truncate(last.text, room, "…")
	}
	for _, line := range wrap(last.text, room) {
		// A word that is too long moves left, where the terminal need not break it.
		if over := ansi.StringWidth(line) - room; room > 0 && over > 0 {
			if strings.TrimSpace(lead) != "" {
				p.out.WriteString(strings.TrimRight(lead, " ") + "\n")
			}
			lead = strings.Repeat(" ", max(start-over, len(t.margin)+2*len(indent)))
		}
		p.out.WriteString(strings.TrimRight(lead+p.paint(line, last.tone), " ") + "\n")
		lead = strings.Repeat(" ", start)
	}
}
