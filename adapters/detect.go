package adapters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	probeTimeout     = 5 * time.Second
	probeOutputMax   = 4 << 10
	versionLengthMax = 200
)

// Detect locates an agent's executable and asks it for its version. One that is
// found but tells no version is available, with a warning.
func Detect(ctx context.Context, agent api.Agent, env []string, root string) api.Detection {
	path, err := Locate(agent, env, root)
	if err != nil {
		fault := schemas.AsError(err)
		return api.Detection{Code: fault.Code, Details: fault.Message}
	}
	args := agent.VersionArgs
	if len(args) == 0 {
		args = []string{"--version"}
	}
	found := api.Detection{Available: true, ResolvedCommand: schemas.Optional(path)}
	version, err := probe(ctx, path, args, env)
	if err != nil {
		found.Warning = fmt.Sprintf("`%s %s` told no version: %v", agent.Command, strings.Join(args, " "), err)
	}
	found.Version = schemas.Optional(version)
	return found
}

func probe(ctx context.Context, path string, args, env []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	stdout, stderr := Head{BytesMax: probeOutputMax}, Head{BytesMax: probeOutputMax}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = env
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := RunAside(cmd, nil)
	version := cmp.Or(firstLine(stdout.Kept), firstLine(stderr.Kept))
	switch {
	case err != nil && ctx.Err() != nil:
		return "", errors.New("it did not finish in time")
	case err != nil:
		return "", err
	case version == "":
		return "", errors.New("it printed nothing")
	default:
		return version, nil
	}
}

func firstLine(output []byte) string {
	line, _, _ := strings.Cut(strings.TrimSpace(ansi.Strip(string(output))), "\n")
	runes := []rune(strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
	return string(runes[:min(len(runes), versionLengthMax)])
}
