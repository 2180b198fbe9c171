package main

import (
	"bufio"
	"strings"
	"time"

	"github.com/coder/websocket"

	"coordinate-agents/cmd/internal/browser"
	"coordinate-agents/schemas/api"
)

const (
	liveRounds = 31
	// livePause keeps trials apart, as a person's keys are. It is no multiple of a frame.
	livePause = 207 * time.Millisecond
)

// measureEvent times from asking for a task until the open list of 10,000 has drawn it.
func measureEvent(w site) (times medians) {
	w.withMCP(func(peer *mcpPeer) {
		number := pageTasks
		w.createTasks(peer, 1, number)
		w.opening("#/tasks", hasText, "tr[data-id]", taskTitle(number))()
		stream := w.get("/api/events/stream?")
		defer stream.Close()
		lines := bufio.NewReader(stream)
		creating := func(arrival func(title string) (time.Time, error)) trial {
			return func() time.Duration {
				number++
				return timeArrival(func() { w.createTasks(peer, number, number) }, func() (time.Time, error) { return arrival(taskTitle(number)) })
			}
		}
		times = interleave(w.ctx, liveRounds,
			creating(func(title string) (time.Time, error) { return w.tab.Drawn(hasText, "tr[data-id]", title) }),
			creating(func(title string) (time.Time, error) {
				for {
					if line, err := lines.ReadString('\n'); err != nil || strings.Contains(line, title) {
						return time.Now(), err
					}
				}
			}))
	})
	return times
}

// timeArrival begins to wait for an arrival, and then times from its cause.
func timeArrival(cause func(), arrival func() (time.Time, error)) time.Duration {
	var at time.Time
	arrived := make(chan error, 1)
	go func() {
		var err error
		at, err = arrival()
		arrived <- err
	}()
	time.Sleep(livePause)
	start := time.Now()
	cause()
	check(<-arrived)
	return at.Sub(start)
}

// measureKey times from a key's press until the page has drawn the terminal's echo of it.
func measureKey(w site) medians {
	w.write("agent", "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho Listening\nwhile read -r _; do :; done\n", 0o700)
	w.do("agent", "add", graphAgent, "--command", w.path("agent"))
	opened, _ := ask[api.WorkspaceResult](w.sandbox, "workspace", "create", "--planner", graphAgent, "--implementer", graphAgent)
	const screen = ".xterm-rows"
	w.opening("#/pairs/"+string(opened.Workspace.ID), hasText, screen, "Listening")()
	must(browser.Call[bool](w.tab, `() => !document.querySelector(".xterm textarea").focus()`))
	socket, _, err := websocket.Dial(w.ctx, w.at("/api/sessions/"+string(opened.Workspace.Sessions[1].ID)+"/terminal?"), nil)
	check(err)
	defer func() { _ = socket.CloseNow() }()

	var inPage, inSocket string
	return interleave(w.ctx, liveRounds,
		func() time.Duration {
			inPage += "="
			// A person's keys fall anywhere between two frames; without this, each would just miss one.
			const frame = time.Second / 60
			time.Sleep(frame * time.Duration(len(inPage)) / liveRounds)
			return timeArrival(func() { check(w.tab.Type("=")) }, func() (time.Time, error) { return w.tab.Drawn(hasText, screen, inPage) })
		},
		func() time.Duration {
			inSocket += "@"
			return timeArrival(func() { check(socket.Write(w.ctx, websocket.MessageBinary, []byte("@"))) }, func() (time.Time, error) {
				for {
					if _, screen, err := socket.Read(w.ctx); err != nil || strings.Contains(string(screen), inSocket) {
						return time.Now(), err
					}
				}
			})
		})
}
