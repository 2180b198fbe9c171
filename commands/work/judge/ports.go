package judge

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/ports"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

const serverGrace = 2 * time.Second

// turns lets checks run side by side, or one of them alone.
type turns struct {
	places *semaphore.Weighted
	made   sync.Once
	// begun and ended count the turns.
	begun, ended atomic.Int64
}

// take waits for a turn. crowded reports whether any other has overlapped with it so far.
func (t *turns) take(ctx context.Context, alone bool) (crowded func() bool, end func(), err error) {
	t.made.Do(func() { t.places = semaphore.NewWeighted(schemas.ConcurrencyMax) })
	places := int64(1)
	if alone {
		places = schemas.ConcurrencyMax
	}
	if err := t.places.Acquire(ctx, places); err != nil {
		return nil, nil, err
	}
	over := t.ended.Load()
	t.begun.Add(1)
	crowded = func() bool { return t.begun.Load() > over+1 }
	end = func() {
		t.ended.Add(1)
		t.places.Release(places)
	}
	return crowded, end, nil
}

// interference is what may have decided a check in place of its commit.
type interference struct {
	// servers answered the check, or held a port that it wanted.
	servers []ports.Server
	// neighbour is true if another check may have done either.
	neighbour bool
}

func (i interference) any() bool { return i.neighbour || len(i.servers) > 0 }

// watchPorts is called before a check starts, and its result with the check's.
func (x *Confined) watchPorts(commit schemas.Commit, crowded func() bool, alone bool) func(schemas.CheckResult) interference {
	copies := func() []string { return CopiesBeside(x.Call, x.site.Worktree) }
	end := ports.Watch(ports.Subject{Marker: "TMPDIR=" + x.site.Temporary, Copies: copies, Crowded: crowded, Thorough: alone})
	return func(result schemas.CheckResult) interference {
		seen := end()
		named, clashed := ports.InUse(result.Output)
		servers := seen.Used
		if len(servers) == 0 {
			servers = x.onKnownPorts(seen.Suspected, commit)
		}
		if len(servers) == 0 && clashed {
			servers = x.portHolders(ports.Servers(copies()), named, commit, result.Passed)
		}
		allowed := func(server ports.Server) bool { return slices.Contains(x.check.Allow, strconv.Itoa(server.Port)) }
		return interference{slices.DeleteFunc(servers, allowed), crowded() && (clashed || seen.Unclaimed)}
	}
}

// portHolders picks the servers that a check has clashed with: those on the ports that its error named.
// Where that names none, they are the servers of other copies whose port the project knows or,
// failing that and the check, all of those.
func (x *Confined) portHolders(servers []ports.Server, named []int, commit schemas.Commit, passed bool) []ports.Server {
	if len(named) > 0 {
		return slices.DeleteFunc(servers, func(server ports.Server) bool {
			return !slices.Contains(named, server.Port) || passed && server.Copy == ""
		})
	}
	servers = slices.DeleteFunc(servers, func(server ports.Server) bool { return server.Copy == "" })
	if known := x.onKnownPorts(servers, commit); len(known) > 0 || passed {
		return known
	}
	return servers
}

// onKnownPorts picks the servers whose port the check can know: from its command, a script of the user's, its environment or the commit.
func (x *Confined) onKnownPorts(servers []ports.Server, commit schemas.Commit) []ports.Server {
	return slices.DeleteFunc(slices.Clone(servers), func(server ports.Server) bool {
		given := slices.Concat(x.check.Command, x.Env)
		for _, script := range x.scripts() {
			text, _ := os.ReadFile(script) // the check has failed if it cannot be read
			given = append(given, string(text))
		}
		port := strconv.Itoa(server.Port)
		return !slices.ContainsFunc(given, regexp.MustCompile(`\b`+port+`\b`).MatchString) && !x.Git().Mentions(x.Life, commit, port)
	})
}

// endAgentsServers ends those of servers that an agent started for its work, and reports whether
// there was any. The agent itself lives on, and so does whatever the user started.
func endAgentsServers(c *call.Call, servers []ports.Server) (ended bool) {
	for _, server := range servers {
		id := schemas.SessionID(sessions.Getenv(server.PID, call.EnvSession))
		isAgents := store.View(c.Store, func(s *projections.State) bool {
			session := s.Session(id)
			return session != nil && session.Record.TaskID != "" && (session.Record.PID == nil || *session.Record.PID != server.PID)
		})
		if isAgents {
			c.Log.Printf("ending %s (process %d), which %s left on port %d", server.Program, server.PID, id, server.Port)
			sessions.ProcessTree{Leader: server.PID, Birth: sessions.BirthOf(server.PID)}.End(serverGrace)
			ended = true
		}
	}
	return ended
}

// serverObstacle names the servers that are in a check's way.
func serverObstacle(check schemas.Check, servers []ports.Server) *Obstacle {
	var names []string
	for _, server := range servers {
		name := fmt.Sprintf("port %d, which %s (process %d) serves", server.Port, server.Program, server.PID)
		if server.Copy != "" {
			name += " from " + server.Copy
		}
		names = append(names, name)
	}
	cause := schemas.Cause{Kind: schemas.CausePortTaken}
	if first := servers[0]; first.Copy != "" {
		cause = schemas.Cause{Kind: schemas.CausePortTakenByCopy, Check: check.Name, Path: fmt.Sprint(first.Port)}
	}
	return &Obstacle{"has no result, since it ran into " + wording.List(names), cause}
}
