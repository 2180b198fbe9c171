package mcp

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"coordinate-agents/schemas"
)

// namesPerRecord is how many plain values a list keeps for each record that it
// could keep: a frontier's IDs say more for their size than a subtask does.
const namesPerRecord = 16

// shrinker copies JSON, less the ends of long texts and lists. Every field of a
// record stays, with its type, so the copy fits the same schema.
type shrinker struct {
	textBytesMax, recordsMax int

	in     *jsontext.Decoder
	places []string
}

// shrink cuts ever more until data fits, and says where it has cut. Texts go first.
func shrink(data []byte, room int) (cut []byte, places []string) {
	const all = math.MaxInt / namesPerRecord
	cut = data
	for _, s := range []shrinker{
		{textBytesMax: 16 << 10, recordsMax: all}, {textBytesMax: 4 << 10, recordsMax: all}, {textBytesMax: 1 << 10, recordsMax: all},
		{textBytesMax: 256, recordsMax: 64}, {textBytesMax: 256, recordsMax: 32}, {textBytesMax: 256, recordsMax: 16}, {textBytesMax: 256, recordsMax: 8},
		{textBytesMax: 256, recordsMax: 4}, {textBytesMax: 256, recordsMax: 2}, {textBytesMax: 256, recordsMax: 1}, {textBytesMax: 160, recordsMax: 0},
	} {
		if len(cut) <= room {
			break
		}
		s.in = jsontext.NewDecoder(bytes.NewBuffer(data))
		cut = s.value(nil, "")
		places = s.places
	}
	return cut, places
}

// value appends the next value, which is at place. The JSON is this program's own, and so valid.
func (s *shrinker) value(out []byte, place string) []byte {
	switch s.in.PeekKind() {
	case '{':
		return s.object(out, place)
	case '[':
		return s.list(out, place)
	}
	raw, _ := s.in.ReadValue()
	var text string
	textBytesMax := s.textBytesMax
	if place == "error.message" || place == "error.details" {
		textBytesMax *= 8 // They list a graph's faults.
	}
	if len(raw) <= textBytesMax || schemas.Unmarshal(raw, &text) != nil || len(text) <= textBytesMax {
		return append(out, raw...)
	}
	s.note(place)
	kept := cutText(text, textBytesMax)
	quoted, _ := schemas.Marshal(fmt.Sprintf("%s… [%d bytes omitted]", kept, len(text)-len(kept)))
	return append(out, quoted...)
}

func (s *shrinker) object(out []byte, place string) []byte {
	// More members than any record has make it a map, which is cut like a list.
	const fieldsMax = 48
	membersMax := max(fieldsMax, s.recordsMax)
	if strings.HasSuffix(place, ".reasons") {
		membersMax = s.recordsMax
	}
	_, _ = s.in.ReadToken()
	out = append(out, '{')
	for n := 0; s.in.PeekKind() == '"'; n++ {
		name, _ := s.in.ReadValue()
		if n >= membersMax {
			s.note(place)
			_ = s.in.SkipValue()
			continue
		}
		if n > 0 {
			out = append(out, ',')
		}
		out = append(append(out, name...), ':')
		out = s.value(out, strings.TrimPrefix(place+"."+string(name[1:len(name)-1]), "."))
	}
	_, _ = s.in.ReadToken()
	return append(out, '}')
}

func (s *shrinker) list(out []byte, place string) []byte {
	_, _ = s.in.ReadToken()
	keep := s.recordsMax
	if s.in.PeekKind() != '{' {
		keep *= namesPerRecord
	}
	var items [][]byte
	for kind := s.in.PeekKind(); kind != ']' && kind != 0; kind = s.in.PeekKind() {
		items = append(items, s.value(nil, place+"[]"))
	}
	_, _ = s.in.ReadToken()
	if len(items) > keep {
		s.note(place)
		if isHistory(place) {
			items = items[len(items)-keep:]
		}
		items = items[:keep]
	}
	return append(append(append(out, '['), bytes.Join(items, []byte(","))...), ']')
}

// isHistory reports a list whose last entries matter most.
func isHistory(place string) bool {
	return slices.Contains([]string{"events", "evidence", "reviewHistory", "waves"}, place[strings.LastIndexByte(place, '.')+1:])
}

func (s *shrinker) note(place string) {
	place = cutText(place, 100)
	if len(s.places) < placesMax && !slices.Contains(s.places, place) {
		s.places = append(s.places, place)
	}
}

// cutText gives at most the first size bytes, and never part of a character.
func cutText(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
