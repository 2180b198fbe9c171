package external

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The bounds of one run of an adapter.
const (
	runTimeMax      = 10 * time.Second
	outputBytesMax  = 4 << 20
	detailBytesMax  = 4 << 10
	messageBytesMax = 500
	// drainTimeMax lets a busy machine read the replies of a process that has ended.
	drainTimeMax = time.Second
)

// The methods. describe stands for a module's default export.
const (
	methodDescribe = "describe"
	methodDetect   = "detect"
	methodValidate = "validateConfiguration"
	methodOneShot  = "resolveLaunch"
	methodSession  = "resolveSessionLaunch"
	methodPolicy   = "launchPolicy"
)

//go:embed bridge
var bridge embed.FS

// program is an adapter's file, and the environment to run it in.
type program struct {
	// registration has only a path until the adapter has described itself.
	registration schemas.AdapterRegistration
	env          []string
}

// config is what create(config) gets.
type config struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Fixture *Fixture `json:"conformanceFixture,omitzero"`
}

// Fixture is what the conformance kit offers a module to plan with, in place of its own agent.
type Fixture struct {
	// Root and Repository are both the working directory.
	Root       string `json:"root"`
	Repository string `json:"repository"`
	// Command is Node, Script the stand-in for it to run, and Prefix holds just Script.
	Command string   `json:"command"`
	Script  string   `json:"script"`
	Prefix  []string `json:"prefix"`
	// Marker is a word that the stand-in prints, and Prompt that of the ordinary launches.
	Marker string `json:"marker"`
	Prompt string `json:"prompt"`
}

type call struct {
	method string
	params any
}

type request struct {
	ID     int     `json:"id"`
	Method string  `json:"method"`
	Config *config `json:"config"`
	Params any     `json:"params"`
}

type reply struct {
	ID     int         `json:"id"`
	Result schemas.Raw `json:"result"`
	Error  *struct {
		Message string `json:"message"`
		Details string `json:"details"`
	} `json:"error"`
}

// answers is what came of one run.
type answers struct {
	program program
	replies map[string]reply
	// failure is set if the process could not be started, or had to be ended.
	failure error
	// ended and printed say how it ended and what else it wrote.
	ended, printed string
}

// run starts the adapter once, and makes all the calls. They are written before any
// reply is read, so that an adapter need not flush its output.
func (p program) run(ctx context.Context, config *config, calls ...call) answers {
	got := answers{program: p, replies: map[string]reply{}}
	var input []byte
	for i, call := range calls {
		line, err := schemas.Marshal(request{ID: i + 1, Method: call.method, Config: config, Params: cmp.Or[any](call.params, api.None{})})
		if err != nil {
			got.failure = err
			return got
		}
		input = append(append(input, line...), '\n')
	}
	stderr, stray := adapters.Tail{BytesMax: detailBytesMax}, adapters.Tail{BytesMax: detailBytesMax}
	var stdout []byte
	stdout, got.ended, got.failure = p.exchange(ctx, input, &stderr)
	for line := range bytes.Lines(stdout) {
		var r reply
		err := schemas.Unmarshal(line, &r)
		if err == nil && r.ID >= 1 && r.ID <= len(calls) && (r.Result != nil || r.Error != nil) {
			got.replies[calls[r.ID-1].method] = r
		} else if len(bytes.TrimSpace(line)) > 0 {
			_, _ = stray.Write(line)
		}
	}
	complaints, _ := stderr.Text()
	_, _ = io.WriteString(&stray, complaints)
	printed, _ := stray.Text()
	got.printed = strings.TrimSpace(printed)
	return got
}

var errFlood = errors.New("wrote more than 4 MiB to its standard output")

// exchange gives the process its input, and returns once its process group is gone.
func (p program) exchange(parent context.Context, input []byte, stderr io.Writer) (stdout []byte, ended string, failure error) {
	argv, files, err := p.commandLine()
	if err != nil {
		return nil, "", err
	}
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, runTimeMax, fmt.Errorf("did not finish within %s", runTimeMax))
	defer cancel()
	out := &adapters.Head{BytesMax: outputBytesMax, Overflow: func() { stop(errFlood) }}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = p.env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), out, stderr
	cmd.WaitDelay = drainTimeMax
	err = adapters.RunAside(cmd, files)
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case parent.Err() != nil:
		failure = parent.Err()
	case err != nil && ctx.Err() != nil, errors.Is(context.Cause(ctx), errFlood):
		failure = p.fault("%v", context.Cause(ctx))
	case err != nil && !exited:
		failure = p.fault("could not be started: %v", err).WithHint("an executable adapter must be a program, or a script with a #! line")
	}
	return out.Kept, cmd.ProcessState.String(), failure
}

// commandLine also gives the files that must be in the working directory.
func (p program) commandLine() ([]string, fs.FS, error) {
	path := p.registration.Path
	if KindOf(path) == api.AdapterExecutable {
		return []string{path}, nil, nil
	}
	node, err := Node(p.env)
	if err != nil {
		return nil, nil, p.unsupported("is a JavaScript module, and there is no node on the PATH to run it").
			Because(schemas.Cause{Kind: schemas.CauseNodeMissing})
	}
	return []string{node, "bridge/bridge.mjs", path}, bridge, nil
}

// Node finds the program that runs modules.
func Node(env []string) (string, error) {
	return adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: "node"}}, env, "")
}

// decode returns a method's result, or says why there is none.
func decode[T any](got answers, method string) (result T, err error) {
	r, replied := got.replies[method]
	var fault *schemas.Error
	p := got.program
	switch {
	case got.failure != nil && !schemas.HasCode(got.failure, schemas.CodeInvalidAdapterConfig):
		return result, got.failure
	case got.failure != nil:
		fault = schemas.AsError(got.failure)
	case !replied:
		fault = p.fault("ended (%s) without answering %s", got.ended, method)
	case r.Error != nil && method == methodDescribe:
		fault = p.fault("cannot be loaded: %s", oneLine(r.Error.Message))
	case r.Error != nil:
		fault = p.fault("failed in %s: %s", method, oneLine(r.Error.Message))
	case r.Result.Kind() != '{':
		fault = p.fault("must answer %s with an object, not %s", method, oneLine(string(r.Result)))
	default:
		err = schemas.Unmarshal(r.Result, &result)
		if err == nil {
			return result, nil
		}
		fault = p.fault("answered %s with %s", method, mistyped(err))
	}
	fault.Details = got.printed
	if r.Error != nil {
		fault.Details = strings.TrimSpace(got.printed + "\n" + clip(r.Error.Details, detailBytesMax))
	}
	return result, fault
}

// mistyped words a decoding error without the names of Go's types.
func mistyped(err error) string {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return "a value of the wrong type in " + oneLine(strings.TrimPrefix(string(semantic.JSONPointer), "/"))
	}
	return "what cannot be read: " + oneLine(err.Error())
}

// oneLine puts an adapter's text on one short line.
func oneLine(text string) string {
	return clip(strings.Join(strings.Fields(text), " "), messageBytesMax)
}

func clip(text string, bytesMax int) string {
	if len(text) <= bytesMax {
		return text
	}
	return strings.ToValidUTF8(text[:bytesMax], "") + "…"
}

// fault completes the sentence "the adapter X …".
func (p program) fault(format string, args ...any) *schemas.Error {
	return p.failure(schemas.CodeInvalidAdapterConfig, format, args...)
}

func (p program) unsupported(format string, args ...any) *schemas.Error {
	return p.failure(schemas.CodeUnsupportedCapability, format, args...)
}

func (p program) changed(how string) *schemas.Error {
	return p.fault("is not run, because %s", how).
		Because(schemas.Cause{Kind: schemas.CauseAdapterChanged, Path: p.registration.Path})
}

func (p program) failure(code schemas.Code, format string, args ...any) *schemas.Error {
	err := schemas.Errorf(code, "the adapter %s %s", cmp.Or(p.registration.ID, p.registration.Path), fmt.Sprintf(format, args...))
	err.Adapter = p.registration.ID
	return err.Because(schemas.Cause{Kind: schemas.CauseAdapterFaulty, Path: p.registration.Path})
}
