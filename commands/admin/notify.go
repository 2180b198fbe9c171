package admin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const notifyTimeout = 15 * time.Second

// notifier runs the user's notify command for each thing that comes to need a
// person while this daemon runs. It is a reader of the state, and records nothing.
type notifier struct {
	since schemas.Time
	woken chan struct{}
	// fault says why the last notification failed, if it did.
	fault atomic.Pointer[schemas.Error]

	mu sync.Mutex
	// touched are the tasks and graphs with events that have not been looked at.
	touched map[schemas.TaskID]bool
}

// WakeNotifier tells the notifier of events that were just applied.
func WakeNotifier(c *call.Call, events []schemas.Event) {
	n := notifierOf(c)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.woken == nil {
		return
	}
	for _, e := range events {
		n.touched[e.TaskID] = true
	}
	select {
	case n.woken <- struct{}{}:
	default:
	}
}

// StartNotifier tells the user of each thing that comes to need them, until the daemon stops.
func StartNotifier(c *call.Call) {
	n := notifierOf(c)
	n.since, n.woken, n.touched = schemas.TimeOf(time.Now()), make(chan struct{}, 1), map[schemas.TaskID]bool{}
	c.Watchers.Go(func() {
		// The sessions' items are kept under the empty ID.
		told := map[schemas.TaskID][]api.Attention{}
		for {
			select {
			case <-c.Serving.Done():
				return
			case <-n.woken:
			}
			for _, item := range findNews(c, told) {
				sent := make(chan struct{})
				c.Calls.Go(func() { // so that a daemon that stops lets it finish
					defer close(sent)
					notify(c.CallerOf(item.TaskID), item)
				})
				<-sent
			}
		}
	})
}

// findNews returns what needs a person and is not in told, and brings told up to date.
func findNews(c *call.Call, told map[schemas.TaskID][]api.Attention) (news []api.Attention) {
	n := notifierOf(c)
	n.mu.Lock()
	touched := n.touched
	n.touched = map[schemas.TaskID]bool{}
	n.mu.Unlock()
	touched[""] = true // for the sessions
	for id := range touched {
		items := store.View(c.Store, func(s *projections.State) []api.Attention {
			if id == "" {
				return view.SessionAttention(s)
			}
			return view.WorkAttention(s, id)
		})
		for _, item := range items {
			if item.Since >= n.since && !slices.ContainsFunc(told[id], item.Equal) {
				news = append(news, item)
			}
		}
		told[id] = items
		if len(items) == 0 {
			delete(told, id)
		}
	}
	slices.SortStableFunc(news, func(a, b api.Attention) int { return cmp.Compare(a.Since, b.Since) })
	return news
}

// notify runs the caller's notify command, if there is one.
func notify(c *call.Call, item api.Attention) {
	user, _ := config.ReadUser(c) // a broken file is named by every command that reads it
	if len(user.Notify.Command) == 0 {
		return
	}
	var fault *schemas.Error
	if err := runNotify(c, user.Notify.Command, item); err != nil && c.Life.Err() == nil {
		fault = c.RedactError(schemas.Errorf(schemas.CodeSpawnFailed, "the notify command failed: %v", err).
			WithHint("mend it with \"coordinate-agents config set notify.command\""))
		c.Log.Print(fault.Message)
	}
	notifierOf(c).fault.Store(fault)
}

// locateNotify looks for a relative path in the user's own folder, never in a repository, where an agent could put it.
func locateNotify(c *call.Call, program string) (string, error) {
	return locate(c, program, filepath.Dir(config.UserConfigPath(c)))
}

// runNotify fills placeholders with our own words alone. What an agent wrote
// comes only as JSON on standard input, so no command line can run it.
func runNotify(c *call.Call, command []string, item api.Attention) error {
	path, err := locateNotify(c, command[0])
	if err != nil {
		return err
	}
	input, err := schemas.Marshal(struct {
		api.Attention
		Root string `json:"root"`
	}{item, c.Repo.Home})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Life, notifyTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path)
	words := strings.NewReplacer("{kind}", string(item.Kind), "{message}", item.Message, "{next}", string(item.Next))
	for _, arg := range command[1:] {
		cmd.Args = append(cmd.Args, words.Replace(arg))
	}
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = filepath.Dir(config.UserConfigPath(c)), bytes.NewReader(append(input, '\n')), time.Second
	cmd.Env = append(call.WithoutSession(c.Env), call.EnvRoot+"="+c.Repo.Home, "COORDINATE_AGENTS_KIND="+string(item.Kind),
		"COORDINATE_AGENTS_MESSAGE="+item.Message, "COORDINATE_AGENTS_NEXT="+string(item.Next))
	platform.ApplyLimits(cmd)
	_, err = cmd.Output() // which keeps a bounded part of standard error
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("it took over %s", notifyTimeout)
	case exited:
		return fmt.Errorf("%w: %s", err, call.LastBytes(strings.TrimSpace(string(exit.Stderr)), 200))
	case errors.Is(err, exec.ErrWaitDelay):
		return nil // it left something playing in the background
	default:
		return err
	}
}

func notifierOf(c *call.Call) *notifier { return call.Memory[notifier](c.Runtime) }
