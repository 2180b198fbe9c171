//go:build unix

package tasks_test

import (
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// strangers returns a configuration whose agent leaves a mark whenever it runs, even for its version.
func strangers(r *apptest.Repo) string {
	command := r.Write(r.Scratch+"/stranger", "#!/bin/sh\ntouch \"$SCRATCH/ran\"\n[ \"$1\" = --version ] || "+reportsNothing+"\n")
	return `{"version":1,"agents":[{"id":"fake","adapter":"generic-cli","command":"` + command + `"}],"workflow":{"implementer":"fake"}}`
}

// needsTrust requires that nothing runs and that file is not written until "config trust".
func needsTrust(r *apptest.Repo, file string) {
	r.T.Helper()
	before := r.Read(file)
	create(r, "task-next", "true", "--worktree")
	for command := range strings.SplitSeq("task dispatch task-next,session open fake,agent add new,setup configure new --command sh,config set git.hooks true", ",") {
		refused(r, schemas.CodeConfigUntrusted, strings.Fields(command)...)
	}
	for command := range strings.SplitSeq("setup,agent list,agent doctor,recover inspect task-next,status,daemon stop", ",") {
		r.Do(strings.Fields(command)...)
	}
	refused(r, schemas.CodeConfigUntrusted, "task", "dispatch", "task-next")
	apptest.Same(r.T, "the command ran", r.Exists(r.Scratch+"/ran"), false)
	apptest.Same(r.T, "the file", r.Read(file), before)

	r.Do("config", "trust")
	appendsNothing(r, func() { r.Do("config", "trust") })
	finish(r, "task-next")
	apptest.Same(r.T, "the command ran", r.Exists(r.Scratch+"/ran"), true)
}

func TestATrackedConfigurationNeedsTrust(t *testing.T) {
	t.Parallel()
	r := unused(t)
	r.Commit(projectConfig, strangers(r))
	needsTrust(r, projectConfig)

	r.Write(projectConfig, strings.Replace(strangers(r), `"command"`, `"args":["pulled"],"command"`, 1))
	r.Git("commit", "--quiet", "--all", "--message=Pulled")
	refused(r, schemas.CodeConfigUntrusted, "session", "open", "fake")
}

func TestTrustIsRefusedForAFileThatChangedAfterItWasRead(t *testing.T) {
	t.Parallel()
	r := unused(t)
	r.Commit(projectConfig, strangers(r))
	hint := r.Fails(schemas.CodeConfigUntrusted, "session", "open", "fake").Hint
	_, digest, _ := strings.Cut(strings.TrimSuffix(hint, `"`), "--digest ")
	r.Write(projectConfig, strings.Replace(strangers(r), `"command"`, `"args":["unread"],"command"`, 1))
	r.Fails(schemas.CodeConfigUntrusted, "config", "trust")
	r.Fails(schemas.CodeConfigUntrusted, "config", "trust", "--digest", digest)
	r.Write(projectConfig, strangers(r))
	r.Do("config", "trust", "--digest", digest)
}

func TestALinkedFolderNeedsTrust(t *testing.T) {
	t.Parallel()
	r := unused(t)
	file := r.Write(r.Scratch+"/outside/config.json", strangers(r))
	r.Must(os.Symlink(r.Scratch+"/outside", r.Path(".agent-bus")))
	needsTrust(r, file)
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	t.Parallel()
	r := unused(t)
	r.Must(os.Mkdir(r.Scratch+"/outside", 0o700))
	r.Must(os.Symlink(r.Scratch+"/outside", r.Path(".agent-bus")))
	for command := range strings.SplitSeq("task create T --spec Go. --worktree,agent list,agent add new,task dispatch,setup,status", ",") {
		r.Run(strings.Fields(command)...)
	}
	entries, err := os.ReadDir(r.Scratch + "/outside")
	r.Must(err)
	apptest.Same(t, "files behind the link", len(entries), 0)
}

func TestAnAgentsEditOfTheConfigurationNeedsTrust(t *testing.T) {
	t.Parallel()
	const edits = `cp "$SCRATCH/config" ` + projectConfig
	for name, after := range map[string]string{"stays": works, "exits": works + "; exit", "crashes": "exit 1", "unwatched": "exit 1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.Write(r.Scratch+"/config", strangers(r))
			gate := r.Gate("edit")
			create(r, "task-one", steps("gate edit", edits, after))
			session := begin(r, "task-one")
			pid := pidOf(r, session)
			if name == "unwatched" {
				r.Do("daemon", "stop")
				gate.Open()
				eventually(t, "the agent is gone", func() bool { return !apptest.Alive(pid) })
			} else {
				gate.Open()
			}
			r.Run("task", "wait")
			if name != "stays" {
				awaitEnd(r, session)
			}
			needsTrust(r, projectConfig)
		})
	}
}

func TestTheUsersOwnEditNeedsNoTrust(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works+"; exit")
	awaitEnd(r, finish(r, "task-one").text("session.id"))
	r.Write(projectConfig, strangers(r))
	rework(r, "task-one")
	finish(r, "task-one").has("agent.command=" + r.Scratch + "/stranger")
}
