package green_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestAConnectionThatLeavesNoTraceIsNoticed(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		r, port := site(r)
		serve(r)
		const resets = `const socket = require("net").connect(process.env.PORT, "127.0.0.1", () => socket.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n"))
			socket.once("data", () => socket.resetAndDestroy())`
		r.Do("check", "add", "test", "--", "node", "-e", resets)
		blocked(r, work(r, "task-bad", "echo BAD > page.txt"), "port "+port)
	})
}
