package main

import (
	"bufio"
	"context"
	"errors"
	"os"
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
func measureEvent(ctx context.Context, w site) (times medians, err error) {
	err = w.withMCP(ctx, func(peer *mcpPeer) error {
		number := pageTasks
		if err := w.createTasks(peer, 1, number); err != nil {
			return err
		}
		if _, err := w.opening("#/tasks", hasText, "tr[data-id]", taskTitle(number))(); err != nil {
			return err
		}
		stream, err := w.get(ctx, "/api/events/stream?")
		if err != nil {
			return err
		}
		defer stream.Close()
		lines := bufio.NewReader(stream)
		creating := func(arrival func(title string) (time.Time, error)) trial {
			return func() (time.Duration, error) {
				number++
				return timeArrival(func() error { return w.createTasks(peer, number, number) }, func() (time.Time, error) { return arrival(taskTitle(number)) })
			}
		}
		times, err = interleave(ctx, liveRounds,
			creating(func(title string) (time.Time, error) { return w.tab.Drawn(hasText, "tr[data-id]", title) }),
			creating(func(title string) (time.Time, error) {
				for {
					if line, err := lines.ReadString('\n'); err != nil || strings.Contains(line, title) {
						return time.Now(), err
					}
				}
			}))
		return err
	})
	return times, err
}

// timeArrival begins to wait for an arrival, and then times from its cause.
func timeArrival(cause func() error, arrival func() (time.Time, error)) (time.Duration, error) {
	var at time.Time
	arrived := make(chan error, 1)
	go func() {
		var err error
		at, err = arrival()
		arrived <- err
	}()
	time.Sleep(livePause)
	start := time.Now()
	if err := cause(); err != nil {
		return 0, err
	}
	err := <-arrived
	return at.Sub(start), err
}

// measureKey times from a key's press until the page has drawn the terminal's echo of it.
func measureKey(ctx context.Context, w site) (medians, error) {
	if err := errors.Join(
		os.WriteFile(w.path("agent"), []byte("#!/bin/sh\n[ \"$1\" = --version ] && exit\necho Listening\nwhile read -r _; do :; done\n"), 0o700),
		w.do(ctx, "agent", "add", graphAgent, "--command", w.path("agent")),
	); err != nil {
		return medians{}, err
	}
	opened, _, err := ask[api.WorkspaceResult](ctx, w.sandbox, "workspace", "create", "--planner", graphAgent, "--implementer", graphAgent)
	if err != nil {
		return medians{}, err
	}
	const screen = ".xterm-rows"
	if _, err := w.opening("#/pairs/"+string(opened.Workspace.ID), hasText, screen, "Listening")(); err != nil {
		return medians{}, err
	}
	if _, err := browser.Call[bool](w.tab, `() => !document.querySelector(".xterm textarea").focus()`); err != nil {
		return medians{}, err
	}
	socket, _, err := websocket.Dial(ctx, w.at("/api/sessions/"+string(opened.Workspace.Sessions[1].ID)+"/terminal?"), nil)
	if err != nil {
		return medians{}, err
	}
	defer func() { _ = socket.CloseNow() }()
	var inPage, inSocket string
	return interleave(ctx, liveRounds,
		func() (time.Duration, error) {
			inPage += "="
			// A person's keys fall anywhere between two frames; without this, each would just miss one.
			const frame = time.Second / 60
			time.Sleep(frame * time.Duration(len(inPage)) / liveRounds)
			return timeArrival(func() error { return w.tab.Type("=") }, func() (time.Time, error) { return w.tab.Drawn(hasText, screen, inPage) })
		},
		func() (time.Duration, error) {
			inSocket += "@"
			return timeArrival(func() error { return socket.Write(ctx, websocket.MessageBinary, []byte("@")) }, func() (time.Time, error) {
				for {
					if _, screen, err := socket.Read(ctx); err != nil || strings.Contains(string(screen), inSocket) {
						return time.Now(), err
					}
				}
			})
		})
}
