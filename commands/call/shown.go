package call

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// An answer or a decision names the question, plan, commit or configuration that it is
// for. One that names none means the one that was last shown to its caller, which is kept here.

// shownMax bounds what is kept. To forget is safe: the caller is then asked for the name.
const shownMax = 4096

// shownNames holds the name that each caller was last shown of each subject.
type shownNames struct {
	sync.Mutex
	names map[shownKey]string
}

type shownKey struct {
	caller [sha256.Size]byte
	// subject is the ID of a session or a graph, a DiffSubject or ConfigSubject.
	subject string
}

// ConfigSubject is the subject under which the project's configuration is noted as shown.
const ConfigSubject = "config"

// DiffSubject is the subject under which a job's diff is noted as shown.
func DiffSubject(id schemas.TaskID) string { return "diff " + string(id) }

// shownKey tells callers apart by their door and their environment, in which terminals differ.
func (c *Call) shownKey(subject string) shownKey {
	env := slices.DeleteFunc(slices.Sorted(slices.Values(c.Env)), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "_", platform.LimitsVariable}, name)
	})
	return shownKey{sha256.Sum256([]byte(string(c.Actor.Door) + "\x00" + strings.Join(env, "\x00"))), subject}
}

// NoteShown remembers the name under which the caller was shown a subject. An empty name forgets it.
func (c *Call) NoteShown(subject, name string) {
	if c.Actor.Door == schemas.DoorWeb {
		return // One server calls for all its tabs and scripts.
	}
	key, shown := c.shownKey(subject), Memory[shownNames](c.Runtime)
	shown.Lock()
	defer shown.Unlock()
	if shown.names == nil || len(shown.names) >= shownMax {
		shown.names = map[shownKey]string{}
	}
	shown.names[key] = name
}

// LastShown is empty if the caller was shown nothing of the subject.
func (c *Call) LastShown(subject string) string {
	key, shown := c.shownKey(subject), Memory[shownNames](c.Runtime)
	shown.Lock()
	defer shown.Unlock()
	return shown.names[key]
}

// NoteResult notes the question or the plan that a result shows. That of a write
// does not count, or else a repeated answer would be taken for the next question's.
func (c *Call) NoteResult(result any) {
	switch r := result.(type) {
	case api.SessionResult:
		c.NoteSession(r.Session)
	case api.SessionInspectResult:
		c.NoteSession(r.Session)
	case api.SessionReadResult:
		c.NoteSession(r.Session)
	case api.RunResult:
		c.notePlan(r.Graph)
	case api.GraphResult:
		c.notePlan(r.Graph)
	case api.GraphStatusResult:
		c.notePlan(r.Graph)
	case api.GraphInspectResult:
		c.notePlan(r.Graph)
	case api.GraphPlanResult:
		c.notePlan(api.Graph{ID: r.ParentTaskID, PlanID: r.PlanID})
	}
}

// NoteSession notes a live session's question as shown.
func (c *Call) NoteSession(session api.Session) {
	if session.State.Live() {
		c.NoteShown(string(session.ID), session.QuestionID)
	}
}

func (c *Call) notePlan(g api.Graph) {
	if g.PlanID != "" {
		c.NoteShown(string(g.ID), g.PlanID)
	}
}

// PlanMeant gives the plan that a decision is for. Once a plan is accepted, only a name counts.
func (c *Call) PlanMeant(g *projections.Graph, named api.PlanRef) string {
	if named.PlanID != "" || g.WaitingPlan() == "" {
		return named.PlanID
	}
	return c.LastShown(string(g.ID()))
}
