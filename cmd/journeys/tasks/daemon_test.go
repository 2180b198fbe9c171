//go:build unix

package tasks_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// together starts n commands at once, and returns their answers.
func together(r *apptest.Repo, n int, args ...string) []answer {
	r.T.Helper()
	processes, answers := make([]*apptest.Process, n), make([]answer, n)
	for i := range processes {
		processes[i] = r.Start(append(args[:len(args):len(args)], "--json")...)
	}
	for i, p := range processes {
		answers[i] = answer{r, p.Wait().Stdout}
	}
	return answers
}

func daemonPID(r *apptest.Repo) int {
	r.T.Helper()
	daemon := r.Daemon()
	if !daemon.Running {
		r.T.Fatal("no daemon runs")
	}
	return *daemon.PID
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	eventually(t, fmt.Sprintf("process %d is gone", pid), func() bool { return !apptest.Alive(pid) })
}

func socketOf(r *apptest.Repo) string {
	return answer{r, r.Read(".git/agent-bus/daemon.json")}.text("socket")
}

func TestTwentyFirstCommandsShareOneDaemon(t *testing.T) {
	t.Parallel()
	r := unused(t)
	for _, created := range together(r, 20, "task", "create", "T") {
		created.has("ok=true")
	}
	pid := daemonPID(r)
	ask(r, "task", "list").has("total=20")
	for _, other := range r.Processes() {
		apptest.Same(t, "a process that remains", other, pid)
	}
	apptest.Same(t, "entries that exclude our folder", strings.Count(r.Read(".git/info/exclude"), ".agent-bus"), 1)
}

func TestStatusAndStopStartNoDaemon(t *testing.T) {
	t.Parallel()
	r := unused(t)
	for _, verb := range []string{"status", "stop"} {
		ask(r, "daemon", verb).hasKeys("daemon", "journalDir copyPath").has("command=daemon."+verb, "daemon.running=false", "daemon.pid=null")
	}
	apptest.Same(t, "state was made", r.Exists(".git/agent-bus") || r.Exists(".agent-bus"), false)
	r.Do("task", "list")
	r.KillDaemon()
	ask(r, "daemon", "status").has("daemon.running=false", "daemon.pid=null")
	apptest.Same(t, "processes", len(r.Processes()), 0)
}

func TestStopLeavesSessionsAlive(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := open(r, "echoer", echoes)
	agent, daemon := pidOf(r, id), daemonPID(r)
	ask(r, "daemon", "stop").has("daemon.running=false")
	awaitExit(t, daemon)
	r.Do("session", "write", id, "again")
	shows(r, id, "got:again")
	apptest.Same(t, "the agent", pidOf(r, id), agent)
}

func TestAnIdleDaemonExits(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	refused(r, schemas.CodeDaemonUnavailable, "daemon", "run")
	id := open(r, "echoer", echoes)
	r.Do("daemon", "stop")

	cmd := r.Command("coordinate-agents", "daemon", "run", "--idle", "20ms", "--json")
	stdout, err := cmd.StdoutPipe()
	r.Must(err)
	daemon := r.Launch(cmd)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	r.Must(err)
	answer{r, line}.has("daemon.running=true")
	// No event says that the daemon has stayed, so it is given ten chances to leave.
	time.Sleep(200 * time.Millisecond)
	apptest.Same(t, "the daemon while a session lives", daemonPID(r), cmd.Process.Pid)
	r.Do("session", "close", id)
	apptest.Same(t, "its exit code", daemon.Wait().Code, 0)
	apptest.Same(t, "a daemon runs", r.Daemon().Running, false)
}

func TestTheDaemonGoesWithItsRepository(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	pid := daemonPID(r)
	r.Must(os.RemoveAll(r.Root))
	awaitExit(t, pid)
	apptest.Same(t, "the folder is back", r.Exists(r.Root), false)
}

func TestARepositoryMadeAnewStartsEmpty(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-old", works)
	old := daemonPID(r)
	r.Must(os.RemoveAll(r.Path(".git")))
	r.Git("init", "--quiet")
	create(r, "task-new", works)
	successor := daemonPID(r)
	awaitExit(t, old)
	apptest.Same(t, "tasks", ask(r, "task", "list").column("tasks", "id"), "task-new")
	apptest.Same(t, "the daemon", daemonPID(r), successor)
}

func TestANewerProgramReplacesTheDaemon(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("work")
	create(r, "task-one", "gate work; "+works)
	begin(r, "task-one")
	old := daemonPID(r)

	newer := *r
	newer.Bin = r.Scratch
	program := filepath.Join(newer.Bin, "coordinate-agents")
	apptest.Same(t, "cp's exit code", r.Launch(r.Command("cp", filepath.Join(r.Bin, "coordinate-agents"), program)).Wait().Code, 0)
	r.Must(os.Chtimes(program, time.Time{}, time.Now().Add(time.Hour)))
	apptest.Same(t, "the daemon after a look", daemonPID(&newer), old)
	ask(&newer, "task", "status").has("task.status=WAITING_IMPLEMENTER")
	awaitExit(t, old)

	successor := daemonPID(r)
	gate.Open()
	ask(r, "task", "wait").has("task.status=REVIEWING")
	apptest.Same(t, "the daemon after an older client", daemonPID(r), successor)
	apptest.Same(t, "launches", launches(r), "task-one 1")
}

func TestEveryWayInReachesTheSameDaemon(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("deep/er/file", "x\n")
	create(r, "task-one", works, "--worktree")
	ours, theirs, link := finish(r, "task-one").text("task.worktreePath"), r.Scratch+"/theirs", r.Scratch+"/link"
	r.Git("worktree", "add", "--quiet", theirs)
	r.Must(os.Symlink(r.Root, link))
	pid := daemonPID(r)
	for _, dir := range []string{"deep/er", ours, theirs, theirs + "/deep", link} {
		ask(r.In(dir), "task", "status").has("task.id=task-one")
		ask(r.In(r.Home), "daemon", "status", "--root", r.Path(dir)).has(fmt.Sprint("daemon.pid=", pid))
	}
	ask(r.In("deep/er"), "task", "list").has("root=" + r.Root)

	create(r.In(theirs), "task-two", works)
	finish(r, "task-two").has("session.cwd=" + theirs)
}

func TestARemovedSocketComesBack(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works)
	pid := daemonPID(r)
	r.Must(os.Remove(socketOf(r)))
	ask(r, "task", "list").has("total=1")
	apptest.Same(t, "the daemon", daemonPID(r), pid)
}

func TestAReportStartsADaemonThatOutlivesItsSession(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	work, end := r.Gate("work"), r.Gate("end")
	create(r, "task-one", steps("gate work", "echo x > work.txt", says("done", "done --commit-all"), "gate end"))
	session := begin(r, "task-one")
	r.Do("daemon", "stop")
	work.Open()
	end.Open()
	heard(r, "done").has("ok=true")

	pid := daemonPID(r)
	ask(r, "session", "close", session).has("session.state=exited")
	apptest.Same(t, "the daemon", daemonPID(r), pid)
	ask(r, "task", "review", "--decision", "REVIEW_APPROVED").has("task.implementationCommit=" + r.Git("rev-parse", "HEAD"))
}

func TestARestartAdoptsTheLivingAndMarksTheDead(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("work")
	create(r, "task-live", "gate work; "+works, "--worktree")
	create(r, "task-dead", "[ $ROUND = 1 ] || { "+works+"; }", "--worktree")
	begin(r, "task-live")
	dead := pidOf(r, begin(r, "task-dead"))
	r.KillDaemon()
	r.Kill(dead)

	apptest.Same(t, "the stage", r.Fails(schemas.CodeAgentExitNonzero, "task", "wait", "task-dead").Stage, "interrupted")
	gate.Open()
	ask(r, "task", "wait", "task-live").has("task.status=REVIEWING", "task.round=1")
	r.Do("task", "resume", "task-dead")
	finish(r, "task-dead")
	apptest.Same(t, "launches of the living", strings.Count(launches(r), "task-live"), 1)
}
