package call

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

// PageLimit checks how many entries a page is to have.
func PageLimit(limit *int) (int, error) {
	n := *cmp.Or(limit, new(schemas.ListDefault))
	if n < 1 || n > schemas.ListMax {
		return 0, Invalid("--limit must be from 1 to %d, not %d", schemas.ListMax, n)
	}
	return n, nil
}

// Listing is a list to page through.
type Listing[State ~string] struct {
	Rows iter.Seq[projections.Row]
	Size int
	// States are those that a page may ask for. StateOf gives that of a row that does not tell.
	States  []State
	StateOf func(id string) State
}

// Page returns the IDs that a Page picks, and how many match over all pages.
func (l Listing[State]) Page(page api.Page) (ids []string, total int, err error) {
	limit, err := PageLimit(page.Limit)
	if err != nil {
		return nil, 0, err
	}
	matches, err := l.filter(page)
	if err != nil {
		return nil, 0, err
	}
	begun := page.After == ""
	for row := range l.Rows {
		if matches == nil || matches(row) {
			total++
			if begun && len(ids) < limit {
				ids = append(ids, row.ID)
			}
		}
		if matches == nil && len(ids) == limit {
			return ids, l.Size, nil
		}
		begun = begun || row.ID == page.After
	}
	if !begun {
		return nil, 0, Invalid("--after names %s, which is not in the list", document.Quote(page.After)).WithHint("give the ID of the last entry of the page before")
	}
	return ids, total, nil
}

// filter gives nil for a page that asks for every row.
func (l Listing[State]) filter(page api.Page) (func(projections.Row) bool, error) {
	i := slices.IndexFunc(l.States, func(state State) bool { return strings.EqualFold(string(state), page.Status) })
	if i < 0 && page.Status != "" {
		return nil, Invalid("%s is no state%s", document.Quote(page.Status), document.DidYouMean(page.Status, l.States)).WithHint("the states are: %s", wording.All(l.States))
	}
	sought := strings.Fields(strings.ToLower(page.Search))
	if err := schemas.CheckText("the search", page.Search, schemas.TitleBytesMax); err != nil || i < 0 && len(sought) == 0 {
		return nil, err
	}
	return func(row projections.Row) bool {
		text := strings.ToLower(row.ID + " " + row.Words)
		if slices.ContainsFunc(sought, func(word string) bool { return !strings.Contains(text, word) }) {
			return false
		}
		return i < 0 || State(row.Status) == l.States[i] || row.Status == "" && l.StateOf(row.ID) == l.States[i]
	}, nil
}

// Latest gives the first page of a table's IDs.
func Latest(all iter.Seq[schemas.TaskID]) (ids []schemas.TaskID) {
	for id := range all {
		ids = append(ids, id)
		if len(ids) == schemas.ListDefault {
			break
		}
	}
	return ids
}

// PathsIn lists a folder, which may be missing.
func PathsIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	return lists.Map(entries, func(entry os.DirEntry) string { return filepath.Join(dir, entry.Name()) })
}

// LatestEvents returns the last limit events about a task or session, through
// a sequence, that match, oldest first.
func (c *Call) LatestEvents(id string, through uint64, limit int, matches func(schemas.Event) bool) ([]schemas.Event, error) {
	before, err := c.Journal.HeadAt(c.Ctx, through)
	if err != nil {
		return nil, err
	}
	var found []schemas.Event
	messages := store.View(c.Store, func(s *projections.State) []uint64 { return slices.Clone(s.MessagesAbout(id)) })
	for _, number := range slices.Backward(messages) {
		if number > before.Message+1 {
			continue
		}
		events, err := c.Journal.Message(c.Ctx, number)
		if err != nil {
			return nil, err
		}
		for _, e := range slices.Backward(events) {
			if e.Sequence <= through && matches(e) && len(found) < limit {
				found = append(found, e)
			}
		}
		if len(found) == limit {
			break
		}
	}
	slices.Reverse(found)
	return found, nil
}
