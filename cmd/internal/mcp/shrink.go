package mcp

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"coordinate-agents/projections/wording"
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
		cut = s.value("")
		places = s.places
	}
	return cut, places
}

// value copies the next value, which is at place. The JSON is this program's own, and so valid.
func (s *shrinker) value(place string) []byte {
	switch s.in.PeekKind() {
	case '{':
		return s.object(place)
	case '[':
		return s.list(place)
	}
	raw, _ := s.in.ReadValue()
	var text string
	textBytesMax := s.textBytesMax
	if place == "error.message" || place == "error.details" {
		textBytesMax *= 8 // They list a graph's faults.
	}
	if len(raw) <= textBytesMax || schemas.Unmarshal(raw, &text) != nil || len(text) <= textBytesMax {
		return raw.Clone()
	}
	s.note(place)
	kept := cutText(text, textBytesMax)
	quoted, _ := schemas.Marshal(fmt.Sprintf("%s… [%d bytes omitted]", kept, len(text)-len(kept)))
	return quoted
}

func (s *shrinker) object(place string) []byte {
	// More members than any record has make it a map, which is cut like a list.
	const fieldsMax = 48
	membersMax := wording.Either(strings.HasSuffix(place, ".reasons"), s.recordsMax, max(fieldsMax, s.recordsMax))
	_, _ = s.in.ReadToken()
	var members [][]byte
	for s.in.PeekKind() == '"' {
		quoted, _ := s.in.ReadValue()
		if len(members) == membersMax {
			s.note(place)
			_ = s.in.SkipValue()
			continue
		}
		name := string(quoted[1 : len(quoted)-1])
		members = append(members, fmt.Appendf(nil, `"%s":%s`, name, s.value(strings.TrimPrefix(place+"."+name, "."))))
	}
	_, _ = s.in.ReadToken()
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}

func (s *shrinker) list(place string) []byte {
	_, _ = s.in.ReadToken()
	keep := wording.Either(s.in.PeekKind() == '{', s.recordsMax, s.recordsMax*namesPerRecord)
	var items [][]byte
	for kind := s.in.PeekKind(); kind != ']' && kind != 0; kind = s.in.PeekKind() {
		items = append(items, s.value(place+"[]"))
	}
	_, _ = s.in.ReadToken()
	if len(items) > keep {
		s.note(place)
		items = wording.Either(isHistory(place), items[len(items)-keep:], items[:keep])
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(items, []byte(",")))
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
