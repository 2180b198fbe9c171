package storage

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// Logs lie outside the journal, and so does their removal: the folder is the fact.

const (
	logsMegabytesDefault = 1024
	// logWeightMin is the least that a log counts for, which bounds their number too.
	logWeightMin = 256 << 10
	// leftoverAge tells what a killed process left from what a living one is making.
	leftoverAge = time.Hour
	trashPrefix = ".removing-"
)

// LogsMegabytes is the bound on the logs of ended sessions and checks.
func LogsMegabytes(config schemas.ProjectConfig) int {
	return cmp.Or(config.Logs.Megabytes, logsMegabytesDefault)
}

// logKeeper holds the logs of ended sessions and checks within their bound.
type logKeeper struct {
	// Mutex is held while logs are listed and removed.
	sync.Mutex
	// weight is at least that of those logs, and 0 until they have been listed.
	weight int64
	// open has the paths of the check logs that are being written.
	open sync.Map
}

func (log Measured) weight() int64 { return max(log.Bytes, logWeightMin) }

// CheckLogsDir is the folder of the logs of checks and set-up commands.
func CheckLogsDir(c *call.Call) string { return filepath.Join(c.Repo.StateDir(), "checks") }

// LogGone reports whether a session has ended and has no folder any more.
func LogGone(c *call.Call, id schemas.SessionID) bool {
	return store.View(c.Store, func(s *projections.State) bool { return !s.Session(id).Record.State.Live() }) && disk.Missing(c.Repo.SessionDir(id))
}

// EndedLogs lists the logs that nothing writes to or needs, oldest first.
func EndedLogs(ctx context.Context, c *call.Call) (logs []Measured) {
	for _, path := range call.PathsIn(c.Repo.SessionsDir()) {
		id := schemas.SessionID(filepath.Base(path))
		var known bool
		needed := store.View(c.Store, func(s *projections.State) bool {
			known = s.Session(id) != nil
			return known && (s.Session(id).Record.State.Live() || s.AssignmentOf(id) != nil)
		})
		if needed || !id.Valid() {
			continue
		}
		// A folder is made before its session is recorded, and a repair may have lost a session that lives.
		if log := Measure(ctx, path); known || time.Since(log.Written) > leftoverAge && !sessions.InUse(path) {
			logs = append(logs, log)
		}
	}
	for _, path := range call.PathsIn(CheckLogsDir(c)) {
		if _, open := keeperOf(c).open.Load(path); !open && strings.HasSuffix(path, ".log") {
			logs = append(logs, Measure(ctx, path))
		}
	}
	if ctx.Err() != nil {
		return nil // Their ages are not known.
	}
	slices.SortStableFunc(logs, func(a, b Measured) int { return a.Written.Compare(b.Written) })
	return logs
}

// FindLeftovers lists the temporary files of processes that were killed.
func FindLeftovers(ctx context.Context, c *call.Call) (found []Measured) {
	named := func(dir, pattern string) []string {
		return slices.DeleteFunc(call.PathsIn(dir), func(path string) bool {
			matches, _ := filepath.Match(pattern, filepath.Base(path))
			return !matches
		})
	}
	paths := slices.Concat(named(c.Repo.StateDir(), ".*.[0-9]*"), named(c.Repo.StateDir(), trashPrefix+"*"))
	if !c.AnyLaunched() {
		paths = append(paths, named(call.LaunchDir(c.Repo), "run-*")...)
	}
	for _, path := range paths {
		if left := Measure(ctx, path); ctx.Err() == nil && time.Since(left.Written) > leftoverAge {
			found = append(found, left)
		}
	}
	return found
}

// Discard moves a log or a leftover away first, so that nobody reads half of one.
func Discard(c *call.Call, path string) error {
	trash := filepath.Join(c.Repo.StateDir(), trashPrefix+filepath.Base(path))
	if os.Rename(path, trash) != nil {
		trash = path // A full disk may have no room for a new name.
	}
	return os.RemoveAll(trash)
}

// LogEnded counts a log that is complete. Once the logs pass their bound, the
// oldest go until a tenth of it is free, so that they are seldom listed.
func LogEnded(c *call.Call, path string) {
	c.Watchers.Go(func() {
		bound := int64(LogsMegabytes(c.Settings())) << 20
		keeper := keeperOf(c)
		keeper.Lock()
		defer keeper.Unlock()
		if keeper.weight > 0 {
			keeper.weight += Measure(c.Serving, path).weight()
			if keeper.weight <= bound {
				return
			}
		}
		logs, doomed := EndedLogs(c.Life, c), FindLeftovers(c.Life, c)
		keeper.weight = 0
		for _, log := range logs {
			keeper.weight += log.weight()
		}
		// The newest stays whatever its size, as somebody is about to read it.
		for over := keeper.weight > bound; over && len(logs) > 1 && keeper.weight > bound-bound/10; logs = logs[1:] {
			doomed = append(doomed, logs[0])
			keeper.weight -= logs[0].weight()
		}
		for _, old := range doomed {
			if err := Discard(c, old.Path); err != nil {
				c.Log.Printf("remove an old log: %v", err)
			}
		}
	})
}

func keeperOf(c *call.Call) *logKeeper { return call.Memory[logKeeper](c.Runtime) }

// HoldLogs keeps everybody else from listing and removing logs.
func HoldLogs(c *call.Call) (release func()) {
	keeper := keeperOf(c)
	keeper.Lock()
	return keeper.Unlock
}

// BeginCheckLog keeps a check's log from being removed while it is written.
func BeginCheckLog(c *call.Call, path string) (end func()) {
	keeperOf(c).open.Store(path, true)
	return func() {
		keeperOf(c).open.Delete(path)
		LogEnded(c, path)
	}
}
