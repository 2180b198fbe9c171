//go:build unix

package display_test

import (
	"bufio"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/demo"
	"coordinate-agents/schemas"
)

// newcomer has nothing but Git and this program on PATH, and no Git identity.
func newcomer(t *testing.T) *apptest.Repo {
	r := apptest.Empty(t, "folder")
	r.Must(os.Remove(filepath.Join(r.Home, ".gitconfig")))
	tools, err := os.ReadDir(r.Bin)
	r.Must(err)
	for _, tool := range tools {
		if tool.Name() != "git" && tool.Name() != "coordinate-agents" {
			r.Must(os.Remove(filepath.Join(r.Bin, tool.Name())))
		}
	}
	return r
}

func files(r *apptest.Repo, dir string) map[string]string {
	found := map[string]string{}
	r.Must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		found[path] = ""
		if err == nil && entry.Type().IsRegular() {
			found[path] = r.Read(path)
		}
		return err
	}))
	return found
}

func wantNothingLeft(r *apptest.Repo) {
	r.T.Helper()
	if !apptest.Eventually(func() bool { return r.Processes() == nil }) {
		r.T.Errorf("processes are left: %v", r.Processes())
	}
	for _, dir := range []string{r.Scratch, r.Root} {
		if left := files(r, dir); len(left) > 1 {
			r.T.Errorf("files are left: %q", left)
		}
	}
}

func TestTheDemoTellsTheWholeStoryOnATerminal(t *testing.T) {
	t.Parallel()
	r := newcomer(t)
	screen, raw := onTerminal(r, 160, 400, "demo").end(0)
	rest := screen
	for _, part := range []string{
		"the scripted agent", "$ coordinate-agents run 'Show the weekly sales", "PLAN_READY", "Draw sales.csv as bars", "task-sales  APPROVED",
		"Nothing was released", "$ git log --oneline main", "Open the shop", "$ coordinate-agents report", "**Not released.**",
		"**failed its checks**", "All tests pass.", "a check failed", "Only a person", "release approve", "release land", "LANDED",
		"| Assam   |   18 |", "Assam   ##################", "matches the live state", "coordinate-agents init",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing, or out of turn:\n%s", part, screen)
		}
	}
	_, log, _ := strings.Cut(screen, "$ git log --oneline main")
	log, _, _ = strings.Cut(log, "5. The report")
	if strings.Contains(strings.TrimSpace(log), "\n") {
		t.Errorf("main moved before the release:%s", log)
	}
	wantAll(t, raw, "RUNNING")
	wantNothingLeft(r)
}

func TestTheDemoIgnoresAndKeepsTheUsersSettings(t *testing.T) {
	t.Parallel()
	r := newcomer(t)
	hooks := filepath.Join(r.Home, "hooks")
	for _, hook := range []string{"pre-commit", "post-checkout", "reference-transaction"} {
		r.Write(filepath.Join(hooks, hook), "#!/bin/sh\necho ran > \"$HOME/ran\"\nexit 1\n")
	}
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[commit]\ngpgSign = true\n[gpg]\nprogram = missing\n[user]\nuseConfigOnly = true\n[core]\nhooksPath = "+hooks+"\n")
	r.Write(filepath.Join(r.Home, ".config", "git", "ignore"), "*.csv\n")
	r.Write(filepath.Join(r.Home, ".coordinate-agents", "config.json"), "not JSON")
	before := files(r, r.Home)

	result := r.With("GIT_DIR="+r.Root, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=commit.gpgSign", "GIT_CONFIG_VALUE_0=true").Run("demo", "--json")
	envelope, came := apptest.Decode[demo.Result](r, result)
	if !envelope.OK || result.Stderr != "" || came.Graph.State != schemas.GraphApproved || len(came.Diff.Files) != 4 || !came.Replay.MatchesLive {
		t.Fatalf("%+v", result)
	}
	wantAll(t, came.Report, "**Checks passed**", "**Landed** on `main`")
	if after := files(r, r.Home); !maps.Equal(before, after) {
		t.Errorf("the home folder changed: %q", after)
	}
	wantNothingLeft(r)
}

func TestTheDemoKeepsItsRepositoryIfAsked(t *testing.T) {
	t.Parallel()
	r := newcomer(t)
	came := apptest.Get[demo.Result](r, "demo", "--keep")
	if !came.Kept || !apptest.Eventually(func() bool { return r.Processes() == nil }) {
		t.Fatalf("kept: %v, processes: %v", came.Kept, r.Processes())
	}
	kept := r.In(came.Repository)
	wantAll(t, kept.Git("show", came.Graph.Integration.Branch+":README.md"), "| Jasmine |   11 |", "Jasmine ###########")
	apptest.Same(t, "main", kept.Git("rev-parse", "main"), string(came.Graph.Review.AggregateCommit))
	apptest.Same(t, "the report", kept.Run("report", "task-sales").Stdout, came.Report)
	// The failed check went back to the session that had claimed success.
	var sessions []schemas.SessionID
	for _, e := range kept.Events("--type", "IMPLEMENTATION_DONE") {
		if e.SubtaskID == "chart" {
			sessions = append(sessions, e.SessionID)
		}
	}
	if len(sessions) != 2 || sessions[0] != sessions[1] {
		t.Errorf("chart was reported from %v", sessions)
	}
}

func TestCtrlCEndsTheDemoCleanly(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{"1. An agent", "--planner scripted", "data RUNNING", "6. The release"} {
		r := newcomer(t)
		term := onTerminal(r, 160, 400, "demo")
		term.await(moment)
		term.interrupt()
		screen, _ := term.end(130)
		wantAll(t, screen, "the demo was interrupted")
		wantNothingLeft(r)
	}
}

func TestAClosedPipeEndsTheDemoCleanly(t *testing.T) {
	t.Parallel()
	r := newcomer(t)
	cmd := r.Command("coordinate-agents", "demo")
	stdout, err := cmd.StdoutPipe()
	r.Must(err)
	process := r.Launch(cmd)
	_, err = bufio.NewReader(stdout).ReadString('$')
	r.Must(err)
	r.Must(stdout.Close())
	if result := process.Wait(); result.Code == 0 {
		t.Errorf("%+v", result)
	}
	wantNothingLeft(r)
}

func TestTheDemoWithoutGitSaysSo(t *testing.T) {
	t.Parallel()
	r := newcomer(t)
	r.Must(os.Remove(filepath.Join(r.Bin, "git")))
	if failure := r.Fails(schemas.CodeGitFailed, "demo"); !strings.Contains(failure.Hint, "needs Git") {
		t.Errorf("%+v", failure)
	}
	wantNothingLeft(r)
}

func TestTheDemoLeavesNoWorktreesInTheHome(t *testing.T) {
	t.Parallel()
	r := newcomer(t)
	r.Write("../package.json", "{}")
	result := r.Run("demo")
	apptest.Same(t, "the exit code", result.Code, 0)
	wantNothingLeft(r)
	apptest.Same(t, "files in the home", len(files(r, r.Home)), 1)
}
