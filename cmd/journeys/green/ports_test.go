//go:build unix

package green_test

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

// server serves page.txt from its folder, and says when it listens.
const server = `require("http").createServer((_, response) => response.end(require("fs").readFileSync(__dirname + "/page.txt")))
	.on("error", (error) => console.log(process.argv[2] === "quietly" ? "" : error.message)).listen(process.env.PORT, "127.0.0.1", () => console.log("up"))`

// check starts the server as careless scripts do: it goes on whether or not that has worked.
const check = `const server = require("child_process").spawn("node", ["server.js", ...process.argv.slice(2)])
server.stdout.once("data", async (said) => {
	console.log(String(said))
	if (process.env.MEET) require("child_process").execSync(process.env.MEET)
	const page = await (await fetch("http://127.0.0.1:" + process.env.PORT)).text()
	console.log("served: " + page)
	process.exit(page.includes("BAD") ? 1 : 0)
})`

var lastPort atomic.Int32

// site commits a project whose check serves on a fixed port. That is above those which Linux hands out to other tests.
func site(r *apptest.Repo) (_ *apptest.Repo, port string) {
	r.NeedNode()
	for port == "" {
		candidate := strconv.Itoa(61000 + int(lastPort.Add(1)))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+candidate); err == nil {
			port = candidate
			r.Must(listener.Close())
		}
	}
	commit(r, "server.js", server, "check.js", check, "page.txt", "good\n")
	return r.With("PORT=" + port), port
}

// serve starts the user's own server of the checkout, from the folder above it.
func serve(r *apptest.Repo) *apptest.Process {
	cmd := r.Command("node", "repo/server.js")
	cmd.Dir = r.Path("..")
	out, err := cmd.StdoutPipe()
	r.Must(err)
	process := r.Launch(cmd)
	line, _ := bufio.NewReader(out).ReadString('\n')
	apptest.Same(r.T, "the user's server", line, "up\n")
	return process
}

func TestAServerThatAnAgentLeftDecidesNothing(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		r, _ = site(r)
		r.Need("mkfifo")
		const serves = "mkfifo $SCRATCH/up$$; nohup node server.js > $SCRATCH/up$$ 2>&1 & read -r _ < $SCRATCH/up$$; echo $$ > a.txt; "
		begin(r, "task-first", serves+"report", "--worktree").Wait()
		// The test needs what the build has left, and remembers a pass, as task runners do.
		r.Do("check", "add", "build", "--", "touch", "built")
		r.Do("check", "add", "test", "--", "sh", "-c", "[ -e built ] && { [ -e passed ] || node check.js quietly && touch passed; }")
		fails(r, work(r, "task-bad", "echo BAD > page.txt"), "served: BAD")
		first := apptest.Get[api.SessionResult](r, "session", "status", string(status(r, "task-first").SessionID)).Session
		apptest.Same(r.T, "the first agent lives", first.State.Live(), true)

		// The agent's own server has what it did not commit.
		begin(r, "task-own", serves+"echo BAD > page.txt; git add -A; git commit -qm bad; echo good > page.txt; coordinate-agents done --allow-dirty", "--worktree").Wait()
		fails(r, status(r, "task-own"), "served: BAD")
	})
}

func TestTheUsersServerIsNamedAndNeverEnded(t *testing.T) {
	apptest.OnEachMachine(t, func(r *apptest.Repo) {
		r, port := site(r)
		users := serve(r)
		r.Do("check", "add", "test", "--", "true")
		passes(r, work(r, "task-unrelated", "echo a > a.txt"))

		named := fmt.Sprintf("port %s, which node (process %d) serves from %s", port, users.Cmd.Process.Pid, r.Root)
		r.Do("check", "add", "test", "--", "node", "-e", `require("net").createServer().listen(process.env.PORT, "127.0.0.1", () => process.exit(0))`)
		blocked(r, work(r, "task-good", "echo a > a.txt"), named)
		r.Do("check", "add", "test", "--", "node", "check.js", "quietly")
		hint := blocked(r, work(r, "task-bad", "echo BAD > page.txt"), named)
		apptest.Contains(r.T, "the hint", hint, "check add test --allow "+port)
		apptest.Same(r.T, "the user's server lives", apptest.Alive(users.Cmd.Process.Pid), true)

		r.Do("check", "add", "test", "--allow", port)
		passes(r, checkedAgain(r, "task-good"))
		r.Must(users.Cmd.Process.Kill())
		users.Wait()
		fails(r, checkedAgain(r, "task-bad"), "served: BAD")
	})
}

func TestCommitsThatAreCheckedAtOnceOnOnePortGetTheirOwnResults(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ page, flag string }{"both-good": {"fine", "loudly"}, "one-bad": {"BAD", "quietly"}} {
		t.Run(name, func(t *testing.T) {
			apptest.OnEachMachine(t, func(r *apptest.Repo) {
				r, _ = site(r)
				// The first run of each waits, with its server up, until the test has seen both.
				r = r.With(`MEET=n=$(basename $(dirname $PWD)); [ -e $SCRATCH/met ] || read -r _ < $SCRATCH/gate-$n`)
				first, second := r.Gate("task-first"), r.Gate("task-second")
				r.Do("check", "add", "test", "--allow", r.Scratch, "--", "node", "check.js", c.flag)
				runs := []*apptest.Process{begin(r, "task-first", "echo a > a.txt; report; exit", "--worktree")}
				first.Reached()
				runs = append(runs, begin(r, "task-second", "echo "+c.page+" > page.txt; report; exit", "--worktree"))
				second.Reached()
				r.Write(r.Scratch+"/met", "")
				second.Open()
				first.Open()
				runs[0].Wait()
				runs[1].Wait()
				passes(r, status(r, "task-first"))
				apptest.Contains(r.T, "the second's page", result(r, status(r, "task-second")).Output, "served: "+c.page)
				apptest.Same(r.T, "the second passed", result(r, status(r, "task-second")).Passed, c.page != "BAD")
			})
		})
	}
}
