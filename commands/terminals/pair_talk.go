package terminals

import (
	"strings"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/sessions"
)

const partnerWaitMax = 10 * time.Minute

// partnerOf returns the implementer that the caller may talk to, in the named pair or else in its own.
func partnerOf(c *call.Call, id schemas.WorkspaceID) (projections.Session, error) {
	return store.Query(c.Store, func(s *projections.State) (projections.Session, error) {
		if own := s.Session(c.Actor.SessionID); own != nil && id == "" {
			id = own.Record.WorkspaceID
		}
		partner, err := decide.Partner(s, id, c.Actor.SessionID)
		if err != nil {
			return projections.Session{}, err
		}
		return *s.Session(partner), nil
	})
}

// WorkspaceSend types a message to a pair's implementer, and never into a dialog.
func WorkspaceSend(c *call.Call, in api.WorkspaceSendInput) (out api.WorkspaceSendResult, err error) {
	session, err := partnerOf(c, in.WorkspaceID)
	partner, id := session.Record.ID, session.Record.WorkspaceID

	if err == nil && strings.TrimSpace(in.Text) == "" {
		err = call.Invalid("the message is blank").WithHint("say what the implementer is to do")
	}
	if err != nil {
		return out, err
	}
	before, _ := c.Host(partner).Read(sessions.ReadOptions{MaxLines: 1, MaxBytes: venue.ReadBytesMax}) // with no log yet, the answer begins at 0
	written, err := SessionWrite(c, api.SessionWriteInput{SessionRef: api.SessionRef{SessionID: partner}, Input: in.Text})
	if schemas.HasCode(err, schemas.CodeSessionNotHealthy) {
		return out, schemas.Errorf(schemas.CodeSessionNotHealthy, "the implementer of %s has ended or is closing, and takes no input", id).
			WithHint("the user can start both agents afresh: coordinate-agents workspace restart %s", id)
	}
	return api.WorkspaceSendResult{Workspace: pairRecord(c, id), Delivery: written.Delivery, NextCursor: before.NextCursor}, err
}

// WorkspaceRead gives the output and the screen of a pair's implementer. It may first wait for its turn to end.
func WorkspaceRead(c *call.Call, in api.WorkspaceReadInput) (out api.WorkspaceReadResult, err error) {
	found, err := partnerOf(c, in.WorkspaceID)
	partner, wait := found.Record.ID, time.Duration(in.WaitMs)*time.Millisecond
	switch {
	case err != nil:
	case in.WaitMs < 0 || int64(in.WaitMs) > partnerWaitMax.Milliseconds():
		err = call.Invalid("--wait-ms must be from 0 to %d, not %d", partnerWaitMax.Milliseconds(), in.WaitMs)
	case in.Cursor != nil && *in.Cursor < 0:
		err = call.Invalid("the cursor must be at least 0, not %d", *in.Cursor)
	case wait > 0:
		err = c.AwaitFor(store.Subject(partner), wait, func(s *projections.State) bool {
			session := s.Session(partner)
			return !session.Usable() || session.Record.NeedsInput || session.Record.TurnEnded && len(session.Queued) == 0
		})
	}
	if err != nil {
		return out, err
	}
	page := api.SessionReadInput{SessionInspectInput: api.SessionInspectInput{SessionRef: api.SessionRef{SessionID: partner}, MaxLines: new(venue.ReadLinesMax)}, Cursor: in.Cursor}
	log, err := SessionRead(c, page)
	if err != nil {
		return out, err
	}
	page.Cursor, page.Screen = nil, true
	screen, err := SessionRead(c, page)
	// Stripping can join the parts of a secret.
	log.Output.Output = c.Redact(sessions.PlainText(log.Output.Output))
	out = api.WorkspaceReadResult{Output: log.Output, Screen: screen.Output.Output, Session: screen.Session, LogGone: log.LogGone}
	if adapter, _, _ := adapters.Lookup(schemas.UserConfig{}, found.Record.Adapter); adapter != nil && adapter.FullScreen {
		out.FullScreen, out.Output.Output = true, withoutPadding(out.Output.Output)
	}
	return out, err
}

// withoutPadding drops the blanks with which a full-screen agent clears its rows.
func withoutPadding(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \n")
		if line != "" {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

func pairLanguage(asked string) (string, error) {
	switch strings.ToLower(asked) {
	case "", "en":
		return "en", nil
	case "zh", "zh-cn":
		return "zh-CN", nil
	default:
		return "", call.Invalid("the language must be en or zh-CN, not %s", document.Quote(asked))
	}
}
