package legacy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

type lease struct {
	ClaimedAt string `json:"claimed_at"`
	ExpiresAt string `json:"expires_at"`
	Token     string `json:"claim_token"`
}

// Message reads a message, with its lease.
func (r Reader) Message(file File) (out schemas.MessageImported, err error) {
	text, err := readText(file.Path)
	if err != nil {
		return out, err
	}
	headers, body, err := splitMessage(text)
	if err != nil {
		return out, err
	}
	subject := headers["subject"]
	if schemas.UnmarshalLenient([]byte(subject), &subject) != nil {
		subject = strings.Trim(headers["subject"], `"`)
	}
	m := schemas.ImportedMessage{
		ID: schemas.MessageID(headers["id"]), CreatedAt: r.time(headers["created_at"]), Imported: true,
		Stage: schemas.MessageStage(filepath.Base(filepath.Dir(file.Path))),
		Letter: schemas.Letter{
			From: schemas.AgentID(headers["from"]), To: schemas.AgentID(headers["to"]), Type: strings.ToUpper(headers["type"]),
			Subject: r.Redact(subject), Body: r.Redact(body), RelatedCommit: headers["related_commit"], DedupeKey: headers["dedupe_key"],
		},
	}
	if commit(string(m.ID)) == "" || !m.From.Valid() || !m.To.Valid() || m.Type == "" {
		return out, errors.New("its id, from, to or type is missing or malformed")
	}
	if m.Stage == schemas.StageProcessing {
		// A claim whose lease cannot be read has expired.
		held, _ := readJSON[lease](file.Path + ".lease.json")
		m.Lease = &schemas.Lease{Token: held.Token, ClaimedAt: r.time(held.ClaimedAt), ExpiresAt: r.time(held.ExpiresAt)}
	}
	return schemas.MessageImported{Origin: schemas.Origin{Source: file.Source}, Message: m}, nil
}

func splitMessage(text string) (headers map[string]string, body string, err error) {
	headers, rest, rules := map[string]string{}, text, 0
	for line := range strings.Lines(text) {
		rest = rest[len(line):]
		line = strings.TrimSpace(line)
		if line == "---" {
			rules++
			if rules == 2 {
				return headers, rest, nil
			}
		} else if key, value, found := strings.Cut(line, ":"); rules == 1 && found {
			headers[key] = strings.TrimSpace(value)
		} else {
			break
		}
	}
	return nil, "", errors.New("it does not begin with a message's headers between two lines of ---")
}

// State reads an agent's state.
func (r Reader) State(file File) (schemas.AgentStateImported, error) {
	record, err := readJSON[schemas.AgentRecord](file.Path)
	if err == nil && (!record.Agent.Valid() || !slices.Contains(record.State.Values(), record.State)) {
		err = fmt.Errorf("%s is no agent, or %s no state", document.Quote(string(record.Agent)), document.Quote(string(record.State)))
	}
	return schemas.AgentStateImported{Origin: schemas.Origin{Source: file.Source}, State: schemas.AgentRecord{
		Agent: record.Agent, State: record.State, Details: r.Redact(record.Details), RelatedCommit: record.RelatedCommit, UpdatedAt: r.time(string(record.UpdatedAt)),
	}}, err
}
