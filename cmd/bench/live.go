package main

import (
	"bufio"
	"bytes"
	"sync"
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
func measureEvent(s *sandbox) result {
	w := openSite(s)
	number, create := pageTasks, createOverMCP(s, pageTasks)
	w.opening("#/tasks", hasText, "tr[data-id]", taskTitle(number))()
	stream := w.get("/api/events/stream?")
	defer stream.Close()
	lines := bufio.NewReader(stream)
	return interleave(s.ctx, liveRounds,
		func() time.Duration {
			number++
			return timeArrival(func() { create(number) }, w.drawing("tr[data-id]", taskTitle(number)))
		},
		func() time.Duration {
			number++
			return timeArrival(func() { create(number) }, reading(taskTitle(number), func() ([]byte, error) { return lines.ReadBytes('\n') }))
		}).milliseconds()
}

// arrival waits for something, and gives the time at which it came.
type arrival func() (time.Time, error)

// drawing is the arrival of a text on the screen, in an element.
func (w site) drawing(selector, text string) arrival {
	return func() (time.Time, error) { return w.tab.Drawn(hasText, selector, text) }
}

// reading is the arrival of a text in what next reads.
func reading(text string, next func() ([]byte, error)) arrival {
	return func() (time.Time, error) {
		for {
			if data, err := next(); err != nil || bytes.Contains(data, []byte(text)) {
				return time.Now(), err
			}
		}
	}
}

// timeArrival begins to wait for an arrival, and then times from its cause.
func timeArrival(cause func(), await arrival) time.Duration {
	var at time.Time
	var err error
	var waiting sync.WaitGroup
	waiting.Go(func() { at, err = await() })
	time.Sleep(livePause)
	start := time.Now()
	cause()
	waiting.Wait()
	check(err)
	return at.Sub(start)
}

// measureKey times from a key's press until the page has drawn the terminal's echo of it.
func measureKey(s *sandbox) result {
	w := openSite(s)
	w.write("agent", "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho Listening\nwhile read -r _; do :; done\n", 0o700)
	w.do("agent", "add", graphAgent, "--command", w.path("agent"))
	opened, _ := ask[api.WorkspaceResult](s, "workspace", "create", "--planner", graphAgent, "--implementer", graphAgent)
	const screen = ".xterm-rows"
	w.opening("#/pairs/"+string(opened.Workspace.ID), hasText, screen, "Listening")()
	must(browser.Call[bool](w.tab, `() => !document.querySelector(".xterm textarea").focus()`))
	socket, _, err := websocket.Dial(w.ctx, w.at("/api/sessions/"+string(opened.Workspace.Sessions[1].ID)+"/terminal?"), nil)
	check(err)
	defer func() { _ = socket.CloseNow() }()
	nextFrame := func() ([]byte, error) {
		_, frame, err := socket.Read(w.ctx)
		return frame, err
	}

	var inPage, inSocket string
	return interleave(w.ctx, liveRounds,
		func() time.Duration {
			inPage += "="
			// A person's keys fall anywhere between two frames; without this, each would just miss one.
			const frame = time.Second / 60
			time.Sleep(frame * time.Duration(len(inPage)) / liveRounds)
			return timeArrival(func() { check(w.tab.Type("=")) }, w.drawing(screen, inPage))
		},
		func() time.Duration {
			inSocket += "@"
			return timeArrival(func() { check(socket.Write(w.ctx, websocket.MessageBinary, []byte("@"))) }, reading(inSocket, nextFrame))
		}).milliseconds()
}
