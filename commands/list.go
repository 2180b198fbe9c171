package commands

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// lister describes a list to page through.
type lister[ID ~string, State ~string] struct {
	// from yields the IDs behind after, or all of them for "".
	from    func(after ID) iter.Seq[ID]
	exists  func(ID) bool
	stateOf func(ID) State
	// words gives what a search looks in, beside the ID.
	words  func(ID) string
	states []State
	size   int
}

// page returns the IDs that a Page picks, and how many match over all pages.
func (l lister[ID, State]) page(page api.Page) (ids []ID, total int, err error) {
	limit, err := pageLimit(page.Limit)
	if err != nil {
		return nil, 0, err
	}
	if page.After != "" && !l.exists(ID(page.After)) {
		return nil, 0, invalid("--after names %s, which is not in the list", document.Quote(page.After)).WithHint("give the ID of the last entry of the page before")
	}
	i := slices.IndexFunc(l.states, func(state State) bool { return strings.EqualFold(string(state), page.Status) })
	if i < 0 && page.Status != "" {
		return nil, 0, invalid("%s is no state%s", document.Quote(page.Status), document.DidYouMean(page.Status, l.states)).WithHint("the states are: %s", joined(l.states))
	}
	if err := schemas.CheckText("the search", page.Search, schemas.TitleBytesMax); err != nil {
		return nil, 0, err
	}
	sought := strings.Fields(strings.ToLower(page.Search))
	if i < 0 && len(sought) == 0 {
		for id := range l.from(ID(page.After)) {
			ids = append(ids, id)
			if len(ids) == limit {
				break
			}
		}
		return ids, l.size, nil
	}
	var text string
	lacks := func(word string) bool { return !strings.Contains(text, word) }
	begun := page.After == ""
	for id := range l.from("") {
		if len(sought) > 0 {
			text = strings.ToLower(string(id) + " " + l.words(id))
		}
		if !slices.ContainsFunc(sought, lacks) && (i < 0 || l.stateOf(id) == l.states[i]) {
			total++
			if begun && len(ids) < limit {
				ids = append(ids, id)
			}
		}
		begun = begun || id == ID(page.After)
	}
	return ids, total, nil
}

// newestFirst pages through IDs that are kept oldest first.
func newestFirst[ID ~string](order []ID) func(after ID) iter.Seq[ID] {
	return func(after ID) iter.Seq[ID] {
		return func(yield func(ID) bool) {
			end := len(order)
			if after != "" {
				end = slices.Index(order, after)
			}
			for _, id := range slices.Backward(order[:end]) {
				if !yield(id) {
					return
				}
			}
		}
	}
}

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
