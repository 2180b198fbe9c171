package commands

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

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

func logsMegabytes(config schemas.ProjectConfig) int {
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

func (log stored) weight() int64 { return max(log.bytes, logWeightMin) }

func (rt *Runtime) checkLogsDir() string { return filepath.Join(rt.repo.StateDir(), "checks") }

// logGone reports whether a session has ended and has no folder any more.
func (rt *Runtime) logGone(id schemas.SessionID) bool {
	return store.View(rt.store, func(s *projections.State) bool { return !s.Session(id).Record.State.Live() }) && disk.Missing(rt.repo.SessionDir(id))
}

// endedLogs lists the logs that nothing writes to or needs, oldest first.
func (rt *Runtime) endedLogs(ctx context.Context) (logs []stored) {
	for _, path := range pathsIn(rt.repo.SessionsDir()) {
		id := schemas.SessionID(filepath.Base(path))
		var known bool
		needed := store.View(rt.store, func(s *projections.State) bool {
			known = s.Session(id) != nil
			return known && (s.Session(id).Record.State.Live() || s.AssignmentOf(id) != nil)
		})
		if needed || !id.Valid() {
			continue
		}
		// A folder is made before its session is recorded, and a repair may have lost a session that lives.
		if log := measure(ctx, path); known || time.Since(log.written) > leftoverAge && !sessions.InUse(path) {
			logs = append(logs, log)
		}
	}
	for _, path := range pathsIn(rt.checkLogsDir()) {
		if _, open := rt.logs().open.Load(path); !open && strings.HasSuffix(path, ".log") {
			logs = append(logs, measure(ctx, path))
		}
	}
	if ctx.Err() != nil {
		return nil // Their ages are not known.
	}
	slices.SortStableFunc(logs, func(a, b stored) int { return a.written.Compare(b.written) })
	return logs
}

// leftovers lists the temporary files of processes that were killed.
func (rt *Runtime) leftovers(ctx context.Context) (found []stored) {
	named := func(dir, pattern string) []string {
		return slices.DeleteFunc(pathsIn(dir), func(path string) bool {
			matches, _ := filepath.Match(pattern, filepath.Base(path))
			return !matches
		})
	}
	paths := slices.Concat(named(rt.repo.StateDir(), ".*.[0-9]*"), named(rt.repo.StateDir(), trashPrefix+"*"))
	if !rt.anyLaunched() {
		paths = append(paths, named(launchDir(rt.repo), "run-*")...)
	}
	for _, path := range paths {
		if left := measure(ctx, path); ctx.Err() == nil && time.Since(left.written) > leftoverAge {
			found = append(found, left)
		}
	}
	return found
}

// discard moves a log or a leftover away first, so that nobody reads half of one.
func (rt *Runtime) discard(path string) error {
	trash := filepath.Join(rt.repo.StateDir(), trashPrefix+filepath.Base(path))
	if os.Rename(path, trash) != nil {
		trash = path // A full disk may have no room for a new name.
	}
	return os.RemoveAll(trash)
}

// logEnded counts a log that is complete. Once the logs pass their bound, the
// oldest go until a tenth of it is free, so that they are seldom listed.
func (rt *Runtime) logEnded(path string) {
	rt.watchers.Go(func() {
		bound := int64(logsMegabytes(rt.settings())) << 20
		rt.logs().Lock()
		defer rt.logs().Unlock()
		if rt.logs().weight > 0 {
			rt.logs().weight += measure(rt.serving, path).weight()
			if rt.logs().weight <= bound {
				return
			}
		}
		logs, doomed := rt.endedLogs(rt.life), rt.leftovers(rt.life)
		rt.logs().weight = 0
		for _, log := range logs {
			rt.logs().weight += log.weight()
		}
		// The newest stays whatever its size, as somebody is about to read it.
		for over := rt.logs().weight > bound; over && len(logs) > 1 && rt.logs().weight > bound-bound/10; logs = logs[1:] {
			doomed, rt.logs().weight = append(doomed, logs[0]), rt.logs().weight-logs[0].weight()
		}
		for _, old := range doomed {
			if err := rt.discard(old.path); err != nil {
				rt.options.Log.Printf("remove an old log: %v", err)
			}
		}
	})
}

func (rt *Runtime) logs() *logKeeper { return memoryOf[logKeeper](rt) }
