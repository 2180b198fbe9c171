package projections

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Bus holds the agents' inboxes and states.
type Bus struct {
	Messages Table[schemas.MessageID, Message]
	Inboxes  map[schemas.AgentID]*Inbox
	// Updated is the sequence of the last event that changed the bus.
	Updated uint64
}

// Message is a message without its body, which stays in the journal.
type Message struct {
	Record api.Message
	// Sequence is that of the event which made it, and Stored that event's journal message.
	Sequence, Stored uint64
	// Notice is true where it only tells of something that has happened, and nobody sent it.
	Notice bool `json:",omitzero"`
}

// Inbox is one agent's part of the bus.
type Inbox struct {
	// New and Processing are oldest first.
	New, Processing []schemas.MessageID  `json:",omitempty"`
	Processed       int                  `json:",omitzero"`
	State           *schemas.AgentRecord `json:",omitzero"`
	// Failure is the latest state that was an error, and FailedAt its event.
	Failure  *schemas.AgentRecord `json:",omitzero"`
	FailedAt uint64               `json:",omitzero"`
}

// noticesMax bounds an inbox that nobody reads. Beyond it, the oldest notice counts as processed.
const noticesMax = 1000

// MessageIDOf is the ID of every message between two agents that has the given dedupe key.
func MessageIDOf(from, to schemas.AgentID, key string) schemas.MessageID {
	sum := sha256.Sum256([]byte(string(from) + "\x00" + string(to) + "\x00" + key))
	return schemas.MessageID(hex.EncodeToString(sum[:]))
}

// Inbox returns a copy of an agent's inbox, which may be empty.
func (b *Bus) Inbox(agent schemas.AgentID) Inbox { return *cmp.Or(b.Inboxes[agent], &Inbox{}) }

// Queue counts an inbox's messages.
func (i Inbox) Queue() api.Queue {
	return api.Queue{New: len(i.New), Processing: len(i.Processing), Processed: i.Processed}
}

func older(a, b *Message) int {
	return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Record.ID, b.Record.ID))
}

func (b *Bus) open(agent schemas.AgentID) *Inbox {
	if b.Inboxes[agent] == nil {
		b.Inboxes[agent] = &Inbox{}
	}
	return b.Inboxes[agent]
}

// post puts a message where its stage says, in place of any with its ID.
func (b *Bus) post(e schemas.Event, record api.Message, notice bool) {
	b.Updated = e.Sequence
	b.remove(b.Messages.Get(record.ID))
	record.Body, record.CreatedAt, record.Stage = "", cmp.Or(record.CreatedAt, e.Timestamp), cmp.Or(record.Stage, schemas.StageNew)
	b.insert(&Message{Record: record, Sequence: e.Sequence, Stored: e.Message, Notice: notice})
	if inbox := b.Inboxes[record.To]; len(inbox.New) > noticesMax {
		if i := slices.IndexFunc(inbox.New[:len(inbox.New)-noticesMax], func(id schemas.MessageID) bool { return b.Messages.Get(id).Notice }); i >= 0 {
			b.remove(b.Messages.Get(inbox.New[i]))
			inbox.Processed++
		}
	}
}

func (b *Bus) insert(m *Message) {
	b.Messages.put(m.Record.ID, m)
	inbox := b.open(m.Record.To)
	switch m.Record.Stage {
	case schemas.StageNew:
		at := len(inbox.New)
		for at > 0 && older(m, b.Messages.Get(inbox.New[at-1])) < 0 {
			at--
		}
		inbox.New = slices.Insert(inbox.New, at, m.Record.ID)
	case schemas.StageProcessing:
		inbox.Processing = append(inbox.Processing, m.Record.ID)
	default:
		inbox.Processed++
	}
}

func (b *Bus) remove(m *Message) {
	if m == nil {
		return
	}
	b.Messages.put(m.Record.ID, nil)
	without := func(ids []schemas.MessageID) []schemas.MessageID {
		at := slices.Index(ids, m.Record.ID)
		return slices.Delete(ids, at, at+1)
	}
	inbox := b.Inboxes[m.Record.To]
	switch m.Record.Stage {
	case schemas.StageNew:
		inbox.New = without(inbox.New)
	case schemas.StageProcessing:
		inbox.Processing = without(inbox.Processing)
	default:
		inbox.Processed--
	}
}

// move passes over a message that is not there, so that a later release may keep other notices.
func (b *Bus) move(id schemas.MessageID, stage schemas.MessageStage, lease *schemas.Lease) {
	if m := b.Messages.Get(id); m != nil {
		b.remove(m)
		moved := *m // Readers may share m.
		moved.Record.Stage, moved.Record.Lease = stage, lease
		b.insert(&moved)
	}
}

func (b *Bus) setState(e schemas.Event, record schemas.AgentRecord) {
	b.Updated = e.Sequence
	record.UpdatedAt = cmp.Or(record.UpdatedAt, e.Timestamp)
	inbox := b.open(record.Agent)
	inbox.State = &record
	if record.State == schemas.BusError {
		inbox.Failure, inbox.FailedAt = &record, e.Sequence
	}
}

func (s *State) foldBus(e schemas.Event) {
	s.Bus.Updated = e.Sequence
	switch d := e.Data.(type) {
	case schemas.MessageSent:
		if w := s.Work(e.Work()); w != nil && d.Type == schemas.MessageDone && d.To == s.Report(w).To {
			// It stands for the notice of the report that it made.
			s.Bus.remove(s.Bus.Messages.Get(s.Report(w).ID))
		}
		s.Bus.post(e, api.Message{ID: e.MessageID, Letter: d.Letter, TaskID: e.TaskID, SubtaskID: e.SubtaskID, Round: d.Round}, false)
	case schemas.MessageClaimed:
		s.Bus.move(e.MessageID, schemas.StageProcessing, &d.Lease)
	case schemas.MessageCompleted:
		s.Bus.move(e.MessageID, schemas.StageProcessed, nil)
	case schemas.MessageRecovered:
		s.Bus.move(e.MessageID, schemas.StageNew, nil)
	case schemas.AgentStateSet:
		s.changeState(e, schemas.AgentRecord{Agent: e.AgentID, State: d.State, Details: d.Details, RelatedCommit: d.RelatedCommit, TaskID: e.TaskID})
	case schemas.BusCleared:
		s.Bus.Inboxes = map[schemas.AgentID]*Inbox{}
		for _, m := range slices.Backward(s.Bus.Messages.holdAll()) {
			if s.Outlasts(m) {
				s.Bus.insert(m)
			} else {
				s.Bus.Messages.put(m.Record.ID, nil)
			}
		}
	}
}

func (m *Message) row() Row {
	r := m.Record
	return Row{Rank: m.Sequence, Status: string(r.Stage), Words: strings.Join([]string{string(r.From), string(r.To), r.Type, r.Subject}, " ")}
}
