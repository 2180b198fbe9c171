package conformance

import (
	"cmp"
	"context"
	_ "embed" // for the stand-in
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/google/uuid"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// awkwardName is part of every path that an adapter is given.
const awkwardName = "a folder; $HOME & 'one' \"two\" `three` (é) *"

const spawnTimeMax = 20 * time.Second

var errStillRunning = errors.New("what the plan started did not end in time")

//go:embed standin.sh
var standInScript []byte

// marker is what the stand-in prints.
const marker = "stand-in"

// stage is a temporary folder with a stand-in agent, an empty home and an empty working directory.
type stage struct {
	kit Kit
	// top is the temporary folder, base the awkwardly named one in it, and work the working directory.
	top, base, work string
	// standIn is the configured command, script its copy for the fixture, and missing a command that is not there.
	standIn, script, missing string
	// env is the stand-in's, and a built-in adapter's.
	env []string
}

func newStage(kit Kit) (*stage, error) {
	top, err := os.MkdirTemp("", "coordinate-agents-conformance-")
	if err != nil {
		return nil, err
	}
	s := &stage{kit: kit, top: top, base: filepath.Join(top, awkwardName)}
	s.work = s.path("work")
	s.standIn = s.path("stand-in")
	s.script = s.path("stand-in.cjs")
	s.missing = s.path("stand-in-missing")
	s.env = []string{"PATH=" + adapters.Getenv(kit.Env, "PATH"), "HOME=" + s.path("home"), "TERM=xterm-256color"}
	err = errors.Join(os.MkdirAll(s.work, 0o700), os.MkdirAll(s.path("home"), 0o700), writeStandIn(s.standIn), writeStandIn(s.script))
	if err != nil {
		_ = os.RemoveAll(top)
		return nil, err
	}
	return s, nil
}

func (s *stage) path(name string) string { return filepath.Join(s.base, name) }

func (s *stage) fixture(node string) *external.Fixture {
	return &external.Fixture{
		Root: s.work, Repository: s.work, Command: node, Script: s.script, Prefix: []string{s.script}, Marker: marker, Prompt: awkwardPrompt,
	}
}

func (s *stage) isScript(path string) bool { return platform.SameFile(path, s.script) }

func (s *stage) isStandIn(path string) bool {
	return platform.SameFile(path, s.standIn) || s.isScript(path)
}

// writeStandIn keeps a process that is forked meanwhile from holding the file open,
// which would make running it fail as busy.
func writeStandIn(path string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, standInScript, 0o700)
}

// complete fills in what a session's start would.
func (s *stage) complete(request adapters.LaunchRequest) (_ adapters.LaunchRequest, err error) {
	request.Dir = s.work
	request.Language = "en"
	request.Env = s.env
	request.NewConversation = uuid.NewString()
	request.Tools = &adapters.ToolServer{Name: "coordinate_agents", Command: s.kit.Executable, Args: []string{"mcp", "--agent"}}
	request.SessionDir, err = os.MkdirTemp(s.base, "session-")
	return request, err
}

// sighting is what reached the stand-in.
type sighting struct {
	dir  string
	args []string
	// prompted is the text of a prompt over the Agent Client Protocol.
	prompted string
}

// spawn starts a launch in a terminal, as a session does.
func (s *stage) spawn(ctx context.Context, launch adapters.Launch, env []string) (sighting, error) {
	planned, err := s.standInArgs(launch)
	if err != nil {
		return sighting{}, err
	}
	argv := slices.Concat([]string{launch.Command}, launch.Args)
	if launch.Wrapper != nil {
		argv = slices.Concat([]string{s.kit.Executable}, launch.Wrapper, argv)
	}
	_ = os.Remove(s.path("seen"))
	_ = os.Remove(s.path("prompted"))
	ended := s.runInTerminal(ctx, argv, slices.Concat(s.env, env))
	seen, err := s.sighting()
	switch {
	case errors.Is(ended, errStillRunning):
		return seen, ended
	case err != nil:
		return seen, fmt.Errorf("the plan did not start the configured command: %w", cmp.Or(ended, err))
	case !slices.Equal(seen.args, planned):
		return seen, fmt.Errorf("the agent got the arguments %.200q, not the planned %.200q", seen.args, planned)
	default:
		return seen, nil
	}
}

// standInArgs gives the arguments that the stand-in should get. It refuses a plan
// that would start anything else, which might be a real agent.
func (s *stage) standInArgs(launch adapters.Launch) ([]string, error) {
	if s.isStandIn(launch.Command) {
		return launch.Args, nil
	}
	at := slices.IndexFunc(launch.Args, s.isStandIn)
	if at < 0 || !slices.Contains([]string{"sh", "bash", "dash", "env", "node", "nodejs"}, filepath.Base(launch.Command)) {
		return nil, fmt.Errorf("the plan starts %q, which is not the configured command, nor sh, env or Node running it", launch.Command)
	}
	return launch.Args[at+1:], nil
}

func (s *stage) runInTerminal(ctx context.Context, argv, env []string) error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	defer slave.Close()
	go func() { _, _ = io.Copy(io.Discard, master) }() // It ends with the terminal.
	ctx, cancel := context.WithTimeout(ctx, spawnTimeMax)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.work, env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	runErr := adapters.RunIsolated(cmd)
	if ctx.Err() == nil {
		return runErr
	}
	return errStillRunning
}

func (s *stage) sighting() (sighting, error) {
	record, err := os.ReadFile(s.path("seen"))
	if err != nil {
		return sighting{}, err
	}
	fields := strings.Split(strings.TrimSuffix(string(record), "\x00"), "\x00")
	seen := sighting{dir: fields[0], args: fields[1:]}
	var call struct {
		Params struct {
			Prompt []struct {
				Text string `json:"text"`
			} `json:"prompt"`
		} `json:"params"`
	}
	if line, _ := os.ReadFile(s.path("prompted")); schemas.Unmarshal(line, &call) == nil {
		for _, block := range call.Params.Prompt {
			seen.prompted += block.Text
		}
	}
	return seen, nil
}
