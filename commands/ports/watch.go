// Package ports finds out whether a command talked to a server that runs from another
// copy of the project. It only reads the system's tables, and so needs no privilege.
package ports

import (
	"maps"
	"slices"
	"time"

	"coordinate-agents/sessions"
)

const (
	// A closed connection stays in the table for 30 seconds or more. Only the short-lived
	// servers of other checks need the quicker pace.
	paceAlone   = 250 * time.Millisecond
	paceCrowded = 50 * time.Millisecond
	// fixedPortsEnd is the first port that a system hands out by itself.
	fixedPortsEnd = 32768
)

// Subject is a command to watch.
type Subject struct {
	// Marker is an entry of its environment that no other command has.
	Marker string
	// Copies lists the other working trees of the project.
	Copies func() []string
	// Crowded reports whether another check has run at the same time.
	Crowded func() bool
	// Thorough has the servers looked at before the subject starts. That takes time, and clears those that stay idle.
	Thorough bool
}

// Seen is what a Subject did on the machine's ports.
type Seen struct {
	// Used are the servers of other copies that got a connection which may have been the subject's.
	Used []Server
	// Suspected are those that may have got a connection which left no trace, as one does that ends with an answer unread.
	Suspected []Server
	// Unclaimed is true if a connection went to a fixed port whose server ended unseen.
	Unclaimed bool
}

type watch struct {
	Subject
	// links holds each connection that was seen, and whether it may be the subject's.
	links map[link]bool
	// examined are the sockets whose owners have been looked for.
	examined map[socket]bool
	// served holds each port that was listened on, and otherCopies those servers that run from a copy.
	served      map[uint16]bool
	otherCopies map[uint16]Server
	// acceptedBefore is the system's count of connections at the start, and traced counts those seen since.
	acceptedBefore, traced uint64
	// idleAt holds the time that each of those servers had run for at the start.
	idleAt map[int]uint64
}

// Watch is called before the subject starts, and its result after all of the subject has ended.
func Watch(subject Subject) (end func() Seen) {
	w := &watch{Subject: subject, links: map[link]bool{}, examined: map[socket]bool{}, served: map[uint16]bool{}, otherCopies: map[uint16]Server{}, idleAt: map[int]uint64{}}
	w.begin()
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			pace := paceAlone
			if w.Crowded() {
				pace = paceCrowded
			}
			select {
			case <-stop:
				return
			case <-time.After(pace):
				if w.Crowded() || !w.quiet() {
					w.examine(w.note(table()))
				}
			}
		}
	}()
	return func() Seen {
		close(stop)
		<-stopped
		return w.conclude()
	}
}

func (w *watch) begin() {
	w.acceptedBefore, _ = accepted()
	sockets := table()
	for _, s := range sockets {
		if earlier, local := s.link(); local {
			w.links[earlier] = false
		}
	}
	if w.Thorough {
		w.examine(sockets)
	}
	for _, server := range w.otherCopies {
		w.idleAt[server.PID] = timeRun(server.PID)
	}
}

// quiet reports whether no server at all has got a connection since the start.
func (w *watch) quiet() bool {
	count, known := accepted()
	return known && count == w.acceptedBefore
}

// note records the new connections among sockets, and returns sockets.
func (w *watch) note(sockets []socket) []socket {
	for _, s := range sockets {
		ports, local := s.link()
		if _, known := w.links[ports]; local && !known {
			w.links[ports] = true
			w.traced++
		}
	}
	return sockets
}

// examine finds the owners of new listeners, and then of new clients of the servers of other copies.
// A client that is not the subject's, such as the user's browser, does not count.
func (w *watch) examine(sockets []socket) {
	for listener, pid := range w.outsideOwners(sockets, func(s socket) bool { return s.listening }) {
		if server := serverOf(listener.local.Port(), pid, w.Copies()); server.Copy != "" {
			w.otherCopies[listener.local.Port()] = server
		}
	}
	callsOtherCopy := func(s socket) bool {
		ports, local := s.link()
		return local && w.links[ports] && w.otherCopies[s.remote.Port()].PID != 0
	}
	for client := range w.outsideOwners(sockets, callsOtherCopy) {
		ports, _ := client.link()
		w.links[ports] = false
	}
}

// outsideOwners gives the owners of the wanted sockets that are new, and belong to a process outside the subject.
func (w *watch) outsideOwners(sockets []socket, wanted func(socket) bool) map[socket]int {
	var fresh []socket
	for _, s := range sockets {
		if wanted(s) && !w.examined[s] {
			fresh = append(fresh, s)
			w.examined[s] = true
			w.served[s.local.Port()] = w.served[s.local.Port()] || s.listening
		}
	}
	if fresh == nil {
		return nil
	}
	// Listed first, the subject's processes include one that ends during the search.
	own := sessions.ProcessTree{Marker: w.Marker}.Living()
	found := owners(fresh)
	maps.DeleteFunc(found, func(_ socket, pid int) bool { return slices.Contains(own, pid) })
	return found
}

func (w *watch) conclude() (seen Seen) {
	if w.quiet() {
		return seen
	}
	sockets := w.note(table())
	count, _ := accepted()
	untraced := count > w.acceptedBefore+w.traced
	if untraced || slices.Contains(slices.Collect(maps.Values(w.links)), true) {
		w.examine(sockets)
	}
	for _, server := range w.otherCopies {
		if before := w.idleAt[server.PID]; untraced && (before == 0 || timeRun(server.PID) != before) {
			seen.Suspected = append(seen.Suspected, server)
		}
	}
	for ports, suspect := range w.links {
		for _, port := range ports {
			if server, found := w.otherCopies[port]; suspect && found && !slices.Contains(seen.Used, server) {
				seen.Used = append(seen.Used, server)
			}
		}
		if suspect && ports[0] < fixedPortsEnd && !w.served[ports[0]] && !w.served[ports[1]] {
			seen.Unclaimed = true
		}
	}
	return seen
}
