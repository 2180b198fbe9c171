package sessions

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// escapes are scripts that shed what they can of a session, and then run $0 to ask Inside.
var escapes = map[string]string{
	"plain":  `"$0" inside`,
	"unset":  `env -u ` + agentMarker + ` "$0" inside`,
	"empty":  `env -i /bin/sh -c '"$0" inside; :' "$0"`,
	"setsid": `env -i setsid -w "$0" inside`,
	// The child asks only once the subshell that started it has ended.
	"orphan": `mkfifo go; { (env -i setsid /bin/sh -c 'read x <go; exec "$0" inside' "$0" &); echo >go; } | cat`,
}

func escapeArgs(script string) []string {
	return []string{"-c", "{ " + script + "; } >answer", self()}
}

func TestInsideSeesThroughAChangedEnvironment(t *testing.T) {
	for name, script := range escapes {
		t.Run(name+" in a session", func(t *testing.T) {
			start(t, Spec{Command: "/bin/sh", Args: escapeArgs(script)}).wantFile("answer", "true\n")
		})
		t.Run(name+" under a keeper", func(t *testing.T) {
			agent := Foreground{Argv: append([]string{"/bin/sh"}, escapeArgs(script)...), Cwd: t.TempDir(), Env: []string{"PATH=/usr/bin:/bin"}}
			ending, err := agent.Run(t.Context(), []string{self(), "keeper"}, nil, io.Discard, io.Discard)
			must(t, err)
			if answer, _ := os.ReadFile(filepath.Join(agent.Cwd, "answer")); string(answer) != "true\n" {
				t.Errorf("Inside says %q, and the agent ends with %+v", answer, ending)
			}
		})
	}
}

// The tests may themselves run in a session, so "no" is whatever holds for this process.
func TestInsideGoesOnlyByMarkersThatAreSet(t *testing.T) {
	for _, c := range []struct {
		entry  string
		marked bool
	}{
		{"MINE=1", true}, {agentMarker + "=1", true}, {hostMarker + "=1", true},
		{"MINE=", false}, {"MINE_TOO=1", false}, {"NOT_MINE=1", false}, {"OTHER=" + agentMarker + "=1", false},
	} {
		cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", `env -i "$0" inside MINE; :`, self(), hostMarker+"=an argument")
		cmd.Env = []string{"PATH=/usr/bin:/bin", c.entry}
		answer, err := cmd.Output()
		must(t, err)
		if got := strings.TrimSpace(string(answer)) == "true"; got != (c.marked || Inside()) {
			t.Errorf("under %s, Inside says %s", c.entry, answer)
		}
	}
}

func TestInsideIsNotChangedByASessionBelow(t *testing.T) {
	before := Inside()
	start(t, shell("echo up; read x")).printed("up")
	if Inside() != before {
		t.Error("starting a session put its starter inside it")
	}
}
