package verify

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// A report that cannot be recorded when it is made is held, in the session's
// folder and in memory, and is verified as soon as the journal takes writes: at
// the latest when the session ends, or on "graph recover". It is only a claim
// until then.

func heldReportPath(r repo.Repo, id schemas.SessionID) string {
	return filepath.Join(r.SessionDir(id), "report.json")
}

// HoldReport is for a client whose report ended in cause. If that is a fault of
// the journal or the daemon, it leaves the report for the next daemon, and says so.
func HoldReport(r repo.Repo, id schemas.SessionID, report schemas.Report, cause *schemas.Error) *schemas.Error {
	if cause == nil || !store.JournalFault(cause) || !id.Valid() {
		return cause
	}
	report.Summary = call.LastBytes(redact.New(os.Environ()).String(report.Summary), schemas.DetailsBytesMax)
	report.Message = redact.New(os.Environ()).String(report.Message)
	report.ChangesTests = redact.New(os.Environ()).String(report.ChangesTests)
	data, err := schemas.Marshal(report)
	if err != nil || (platform.WriteFile(heldReportPath(r, id), data, true) != nil && holdInReserve(r, id, report) != nil) {
		return cause
	}
	return held(cause)
}

// reserveBytes of disk are set aside with each assignment, so that its report
// can be held on a full disk with no daemon running.
const reserveBytes = 4 << 10

func reservePath(r repo.Repo, id schemas.SessionID) string { return heldReportPath(r, id) + ".reserve" }

// ReserveForReport sets aside the room in which a session's report can be held.
func ReserveForReport(r repo.Repo, id schemas.SessionID) error {
	return os.WriteFile(reservePath(r, id), bytes.Repeat([]byte(" "), reserveBytes), 0o600)
}

// holdInReserve writes over the reserve's blanks, which takes no new space.
func holdInReserve(r repo.Repo, id schemas.SessionID, report schemas.Report) error {
	report.Summary = call.LastBytes(report.Summary, reserveBytes/8)
	data, err := schemas.Marshal(report)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(reservePath(r, id), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return platform.Rename(file.Name(), heldReportPath(r, id))
}

func held(cause error) *schemas.Error {
	err := schemas.AsError(cause)
	if err.Stage == schemas.StageReportHeld {
		return err
	}
	return err.At(schemas.StageReportHeld).WithHint("your report is kept, and will be verified once that is mended; for the user: %s", err.Hint)
}

// pendingReports is what is known of each live session's reports, and is not in the journal.
type pendingReports struct {
	// held has the schemas.Report that could not be recorded, and refusals the words with which the last one was refused.
	held, refusals sync.Map
}

func reportsOf(c *call.Call) *pendingReports { return call.Memory[pendingReports](c.Runtime) }

// noteRefusal keeps why an agent's answer was refused, to be told if it then exits.
func noteRefusal(c *call.Call, w call.Work, err error) {
	if err != nil && w.Attempt.Venue != projections.OnBus && !store.JournalFault(err) {
		reportsOf(c).refusals.Store(w.Attempt.Session, c.RedactError(err).Message)
	}
}

// LastRefusal gives the words with which a session's last answer was refused, if one was.
func LastRefusal(c *call.Call, id schemas.SessionID) string {
	refusal, _ := reportsOf(c).refusals.Load(id)
	words, _ := refusal.(string)
	return words
}

// ForgetReports is for a session that has ended, or gets a new assignment.
func ForgetReports(c *call.Call, id schemas.SessionID) {
	reportsOf(c).held.Delete(id)
	reportsOf(c).refusals.Delete(id)
	if c.Life.Err() == nil {
		_ = os.Remove(heldReportPath(c.Repo, id))
	}
}

// KeepReport keeps a report in memory, which works on a full disk too.
func KeepReport(c *call.Call, id schemas.SessionID, report schemas.Report, cause error) error {
	reportsOf(c).held.Store(id, report)
	c.Engine.Wake()
	return held(cause)
}

// Holding gives the sessions that have a report kept in memory.
func Holding(c *call.Call) map[schemas.SessionID]bool {
	holding := map[schemas.SessionID]bool{}
	for id := range reportsOf(c).held.Range {
		holding[id.(schemas.SessionID)] = true
	}
	return holding
}

// WatchJournal verifies a session's held report as soon as the journal takes writes again.
func WatchJournal(ctx context.Context, c *call.Call, id schemas.SessionID) {
	for c.Journal.Writable() != nil {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
	}
	AcceptHeldReport(c, id)
}

// AcceptHeldReport verifies a session's held report, if it has one, and tells whether that was accepted.
func AcceptHeldReport(c *call.Call, id schemas.SessionID) bool {
	defer c.Locks.Lock(heldReportPath(c.Repo, id))()
	kept, inMemory := reportsOf(c).held.Load(id)
	report, _ := kept.(schemas.Report)
	if !inMemory {
		data, err := os.ReadFile(heldReportPath(c.Repo, id))
		if err != nil || schemas.Unmarshal(data, &report) != nil {
			return false
		}
	}
	err := c.Store.Persist(func() error {
		w, err := c.WorkOf(id, report.Round)
		if err != nil {
			return err
		}
		report.Round = w.Record.Round
		events, err := TakeReport(c, w, report, nil)
		if err != nil {
			return err
		}
		return AwaitCommit(c, events)
	})
	ForgetReports(c, id)
	return err == nil
}
