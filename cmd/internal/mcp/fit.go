package mcp

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// resultBytesDefault is about 12,000 tokens, which hosts pass on whole.
	resultBytesDefault = 48 << 10
	resultBytesMin     = 8 << 10
	resultBytesMax     = 4 << 20
	// omittedBytesMax is the room kept for saying what was cut.
	omittedBytesMax = 2 << 10
	placesMax       = 12
)

// omitted is the field that a cut envelope gains.
type omitted struct {
	// Places say where something is missing, as in "tasks[].spec".
	Places []string `json:"places"`
	Hint   string   `json:"hint"`
	// NextPatchOffset is set when the patch goes on.
	NextPatchOffset int `json:"nextPatchOffset,omitzero"`
}

// fit gives the answer's envelope, cut to what the caller can take.
func (t *Tool) fit(answer client.Answer, input any, asked options) []byte {
	budget := cmp.Or(asked.MaxResultBytes, resultBytesDefault)
	envelope := answer.Envelope()
	if (!t.bounded && answer.Error == nil) || (len(envelope) <= budget && asked.PatchOffset == 0) {
		return envelope
	}
	room := budget - omittedBytesMax
	note := omitted{Hint: t.hintForRest(len(envelope))}
	tail, _ := input.(*api.JournalTailInput)
	var diff api.DiffResult
	switch {
	case answer.Error != nil && answer.Error.Faults != nil:
		note.Hint = fmt.Sprintf("There are %d faults: mend those shown and check again, or call task_graph_validate with a larger maxResultBytes.",
			len(answer.Error.Faults))
	case answer.Error != nil:
	case tail != nil && tail.After != nil:
		answer.Result = pageEvents(answer.Result, room-(len(envelope)-len(answer.Result)), &note)
	case t.Input.Properties["patchOffset"] != nil && schemas.Unmarshal(answer.Result, &diff) == nil:
		return note.addTo(pagePatch(answer, diff, asked.PatchOffset, room, &note))
	}
	envelope, places := shrink(answer.Envelope(), room)
	note.Places = append(note.Places, places...)
	return note.addTo(envelope)
}

func (t *Tool) hintForRest(whole int) string {
	if !t.ReadOnly {
		return "Only this result was cut, not what the call did. Read the rest with task_status and a larger maxResultBytes."
	}
	return fmt.Sprintf("The whole result has %d bytes: call again with a larger maxResultBytes%s.", whole,
		wording.When(t.Input.Properties["limit"] != nil, ", or page through it with limit and after"))
}

func (o *omitted) addTo(envelope []byte) []byte {
	if o.Places == nil {
		return envelope
	}
	o.Places = o.Places[:min(len(o.Places), placesMax)]
	note, _ := schemas.Marshal(o)
	return fmt.Appendf(bytes.TrimSuffix(envelope, []byte("}")), `,"omitted":%s}`, note)
}

// pageEvents keeps the first events that fit, at least one, and moves the cursor
// back to the last of them, so that reading on skips none.
func pageEvents(result schemas.Raw, room int, note *omitted) schemas.Raw {
	var page api.JournalTailResult
	if schemas.Unmarshal(result, &page) != nil {
		return result
	}
	for i, event := range page.Events {
		data, _ := schemas.Marshal(event)
		room -= len(data) + 1
		if room < 64 && i > 0 {
			page.Events, page.Sequence = page.Events[:i], page.Events[i-1].Sequence
			note.Places = []string{"events"}
			note.Hint = fmt.Sprintf("More events follow: call again with after %d. %s", page.Sequence, note.Hint)
			result, _ = schemas.Marshal(page)
			break
		}
	}
	return result
}

// pagePatch gives as much of the patch from offset as fits, in whole lines if it
// can. The lists of files get at most half of the room.
func pagePatch(answer client.Answer, diff api.DiffResult, offset, room int, note *omitted) []byte {
	patch, truncated := diff.Patch, diff.Truncated
	offset = len(cutText(patch, offset))
	if diff.PatchBase64 != nil {
		note.Places = append(note.Places, "patchBase64")
	}
	diff.Patch, diff.PatchBase64 = "", nil
	rest, _ := schemas.Marshal(diff)
	rest, places := shrink(rest, room/2)
	note.Places = append(note.Places, places...)
	_ = schemas.Unmarshal(rest, &diff)
	for size := room - len(rest); ; {
		diff.Patch = cutText(patch[offset:], size)
		if line := strings.LastIndexByte(diff.Patch, '\n'); line >= 0 && offset+len(diff.Patch) < len(patch) {
			diff.Patch = diff.Patch[:line+1]
		}
		end := offset + len(diff.Patch)
		diff.Truncated = truncated || end < len(patch) || places != nil
		answer.Result, _ = schemas.Marshal(diff)
		envelope := answer.Envelope()
		if len(envelope) > room && size > 256 {
			size = size * 7 / 8 // Escapes make the text longer.
			continue
		}
		if end < len(patch) {
			note.Places = slices.Insert(note.Places, 0, "patch")
			note.NextPatchOffset = end
			note.Hint = fmt.Sprintf("The patch has %d bytes: call again with patchOffset %d. %s", len(patch), end, note.Hint)
		}
		return envelope
	}
}
