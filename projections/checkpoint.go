package projections

import (
	"crypto/sha256"
	"encoding/hex"

	"coordinate-agents/schemas"
)

// tables says, for each table, how a record is listed and whether it has to stay in memory.
func (s *State) tables() []table {
	return []table{
		s.Tasks.describe("tasks", s.taskRow, func(t *Task) bool { return t.active() || t.Landing() || s.HasLiveSession(t.ID.TaskID) }),
		s.Graphs.describe("graphs", (*Graph).row, func(g *Graph) bool { return g.active() || g.Landing() || s.HasLiveSession(g.ID()) }),
		s.Sessions.describe("sessions", (*Session).row, func(session *Session) bool { return session.Record.State.Live() }),
		s.Workspaces.describe("pairs", (*Workspace).row, (*Workspace).Starting),
		s.Bus.Messages.describe("messages", (*Message).row, nil),
		s.Requests.describe("requests", nil, nil),
		s.Tokens.describe("tokens", nil, nil),
		s.Imports.describe("imports", nil, nil),
	}
}

// active reports whether the work is being done, or has an effect outstanding.
func (w *Work) active() bool { return w.Phase == Running || w.CutOff != 0 || w.Worktree.changing() }

func (g *Graph) active() bool {
	for w := range g.AllWork() {
		if w.active() {
			return true
		}
	}
	for _, worktree := range g.OtherWorktrees {
		if worktree.changing() {
			return true
		}
	}
	return g.RunActive() || g.Paused() || g.Integrating() || g.BaseChecks.Open()
}

// InMemory reports whether a job can be looked at without a read of the archive.
func (s *State) InMemory(id schemas.TaskID) bool {
	return s.Tasks.Held[id] != nil || s.Graphs.Held[id] != nil
}

// Attach says where the records are that s does not hold.
func (s *State) Attach(archive Archive) {
	for _, t := range s.tables() {
		t.attach(archive)
	}
}

// Evict returns s without its finished records, and those records. s itself stays as it is. The two
// share the rest, so only one of them may go on: next, once it is attached to an archive with the records.
func (s *State) Evict() (next *State, evicted []Archived, err error) {
	next = new(*s)
	for _, t := range next.tables() {
		records, err := t.evict()
		if err != nil {
			return nil, nil, err
		}
		evicted = append(evicted, records...)
	}
	return next, evicted, nil
}

// Encode returns what s holds in memory, in a form that belongs to one build of the program.
func (s *State) Encode() ([]byte, error) { return schemas.Marshal(s) }

// Decode reads what Encode wrote.
func Decode(data []byte, archive Archive) (*State, error) {
	s := New()
	err := schemas.UnmarshalStrict(data, s)
	s.Attach(archive)
	return s, err
}

// Hash digests s, for which it reads the whole archive. Equal states have equal hashes, whichever of their records are in memory.
func (s *State) Hash() (string, error) {
	rest, sum := new(*s), sha256.New()
	for _, t := range rest.tables() {
		records, err := t.digest()
		if err != nil {
			return "", err
		}
		sum.Write(records[:])
	}
	data, err := rest.Encode()
	sum.Write(data)
	return hex.EncodeToString(sum.Sum(nil)), err
}
