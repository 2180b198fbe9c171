package commands

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

func joined[Word ~string](words []Word) string {
	var text []string
	for _, word := range words {
		text = append(text, string(word))
	}
	return strings.Join(text, ", ")
}

func pageLimit(limit *int) (int, error) {
	n := *cmp.Or(limit, new(schemas.ListDefault))
	if n < 1 || n > schemas.ListMax {
		return 0, invalid("--limit must be from 1 to %d, not %d", schemas.ListMax, n)
	}
	return n, nil
}

// listing is a list to page through.
type listing[State ~string] struct {
	rows iter.Seq[projections.Row]
	size int
	// states are those that a page may ask for. stateOf gives that of a row that does not tell.
	states  []State
	stateOf func(id string) State
}

// page returns the IDs that a Page picks, and how many match over all pages.
func (l listing[State]) page(page api.Page) (ids []string, total int, err error) {
	limit, err := pageLimit(page.Limit)
	if err != nil {
		return nil, 0, err
	}
	matches, err := l.filter(page)
	if err != nil {
		return nil, 0, err
	}
	begun := page.After == ""
	for row := range l.rows {
		if matches == nil || matches(row) {
			total++
			if begun && len(ids) < limit {
				ids = append(ids, row.ID)
			}
		}
		if matches == nil && len(ids) == limit {
			return ids, l.size, nil
		}
		begun = begun || row.ID == page.After
	}
	if !begun {
		return nil, 0, invalid("--after names %s, which is not in the list", document.Quote(page.After)).WithHint("give the ID of the last entry of the page before")
	}
	return ids, total, nil
}

// filter gives nil for a page that asks for every row.
func (l listing[State]) filter(page api.Page) (func(projections.Row) bool, error) {
	i := slices.IndexFunc(l.states, func(state State) bool { return strings.EqualFold(string(state), page.Status) })
	if i < 0 && page.Status != "" {
		return nil, invalid("%s is no state%s", document.Quote(page.Status), document.DidYouMean(page.Status, l.states)).WithHint("the states are: %s", joined(l.states))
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
		return i < 0 || State(row.Status) == l.states[i] || row.Status == "" && l.stateOf(row.ID) == l.states[i]
	}, nil
}

// latest gives the first page of a table's IDs.
func latest(all iter.Seq[schemas.TaskID]) (ids []schemas.TaskID) {
	for id := range all {
		ids = append(ids, id)
		if len(ids) == schemas.ListDefault {
			break
		}
	}
	return ids
}
