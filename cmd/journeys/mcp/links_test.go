//go:build unix

package mcp_test

import (
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
)

// The server's client, with shorter times than a server's and a daemon's own.
func TestAnIdleLinkLetsTheDaemonExit(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("daemon", "stop")
	cmd := r.Command("coordinate-agents", "daemon", "run", "--idle", "1s", "--json")
	ready, err := cmd.StdoutPipe()
	r.Must(err)
	daemon := r.Launch(cmd)
	_, err = ready.Read(make([]byte, 1))
	r.Must(err)

	links := client.NewLinks(10 * time.Millisecond)
	defer links.Close()
	op := commands.Find("task.list")
	c := client.Client{Door: schemas.DoorMCP, Env: r.Env, Links: links}
	if answer := c.Do(t.Context(), client.Call{Operation: op, Input: op.NewInput(), Root: r.Root}); answer.Error != nil {
		t.Fatal(answer.Error)
	}
	if result := daemon.Wait(); result.Code != 0 {
		t.Errorf("the daemon ended with %+v", result)
	}
}
