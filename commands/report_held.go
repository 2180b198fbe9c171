package commands

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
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

// journalFault reports whether err is the journal's doing, and not the report's.
func journalFault(err error) bool {
	return schemas.HasCode(err, schemas.CodeEventWriteFailed) || schemas.HasCode(err, schemas.CodeJournalDamaged) ||
		schemas.HasCode(err, schemas.CodeDaemonUnavailable) || schemas.HasCode(err, schemas.CodeUpgradeRequired) ||
		schemas.HasCode(err, schemas.CodeClusterUnreachable) || schemas.HasCode(err, schemas.CodeClusterUnfit) || schemas.HasCode(err, schemas.CodeLeaseHeld)
}

// HoldReport is for a client whose report ended in cause. If that is a fault of
// the journal or the daemon, it leaves the report for the next daemon, and says so.
func HoldReport(r repo.Repo, id schemas.SessionID, report schemas.Report, cause *schemas.Error) *schemas.Error {
	if cause == nil || !journalFault(cause) || !id.Valid() {
		return cause
	}
	report.Summary = lastBytes(redact.New(os.Environ()).String(report.Summary), schemas.DetailsBytesMax)
	report.Message = redact.New(os.Environ()).String(report.Message)
	data, err := schemas.Marshal(report)
	if err != nil || (repo.WriteFile(heldReportPath(r, id), data, true) != nil && holdInReserve(r, id, report) != nil) {
		return cause
	}
	return held(cause)
}

// reserveBytes of disk are set aside with each assignment, so that its report
// can be held on a full disk with no daemon running.
const reserveBytes = 4 << 10

func reservePath(r repo.Repo, id schemas.SessionID) string { return heldReportPath(r, id) + ".reserve" }

func reserveForReport(r repo.Repo, id schemas.SessionID) error {
	return os.WriteFile(reservePath(r, id), bytes.Repeat([]byte(" "), reserveBytes), 0o600)
}

// holdInReserve writes over the reserve's blanks, which takes no new space.
func holdInReserve(r repo.Repo, id schemas.SessionID, report schemas.Report) error {
	report.Summary = lastBytes(report.Summary, reserveBytes/8)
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

// holdReport keeps a report in memory, which works on a full disk too, and
// verifies it when the journal recovers.
func (c *Call) holdReport(id schemas.SessionID, report schemas.Report, cause error) error {
	rt := c.rt
	rt.memory.Lock()
	_, waiting := rt.memory.heldReports[id]
	rt.memory.heldReports[id] = report
	rt.memory.Unlock()
	background := c.detached()
	if !waiting {
		rt.watchers.Go(func() {
			for rt.journal.Writable() != nil {
				select {
				case <-time.After(time.Second):
				case <-rt.serving.Done():
					return
				}
			}
			background.settleHeldReport(id)
		})
	}
	return held(cause)
}

// settleHeldReport is acceptHeldReport for a caller that holds no lock.
func (c *Call) settleHeldReport(id schemas.SessionID) bool {
	j, err := c.rt.jobOf(id, 0)
	if err != nil {
		return false
	}
	defer c.rt.lockWork(j.ID)()
	return c.acceptHeldReport(id)
}

// acceptHeldReport verifies a session's held report, if it has one, and tells
// whether that ended the assignment. The caller holds the work's lock.
func (c *Call) acceptHeldReport(id schemas.SessionID) bool {
	rt := c.rt
	rt.memory.Lock()
	report, found := rt.memory.heldReports[id]
	rt.memory.Unlock()
	if !found {
		data, err := os.ReadFile(heldReportPath(rt.repo, id))
		if err != nil || schemas.Unmarshal(data, &report) != nil {
			return false
		}
	}
	j, err := rt.jobOf(id, report.Round)
	if err == nil {
		report.Round = j.Record.Round
		err = c.persist(func() error { return c.accept(id, report) })
	}
	if rt.life.Err() == nil {
		rt.dropHeldReport(id)
	}
	return err == nil
}

func (rt *Runtime) dropHeldReport(id schemas.SessionID) {
	rt.memory.Lock()
	defer rt.memory.Unlock()
	delete(rt.memory.heldReports, id)
	delete(rt.memory.refusals, id)
	_ = os.Remove(heldReportPath(rt.repo, id))
}
