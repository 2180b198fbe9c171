package adapters

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Locate returns the absolute path of an agent's executable, and runs nothing.
// A bare name is looked up in the absolute entries of env's PATH, "~/" is env's
// HOME, and any other relative path starts at root.
func Locate(agent api.Agent, env []string, root string) (string, error) {
	var files []string
	for _, place := range places(agent.Command, env, root) {
		files = append(files, platform.ProgramFiles(place, env)...)
	}
	var refusal error
	for _, path := range files {
		info, err := os.Stat(path)
		if err != nil {
			if errors.Is(err, fs.ErrPermission) && isPath(agent.Command) {
				return "", notRunnable(agent, path, "is in a folder that this user may not enter")
			}
			continue
		}
		// As in a shell, the search passes over what is not marked as a program.
		if fault := modeFault(path, info); fault != "" {
			refusal = cmp.Or(refusal, notRunnable(agent, path, fault))
			continue
		}
		if missing := missingInterpreter(path, env); missing != "" {
			return "", notRunnable(agent, path, fmt.Sprintf("needs the interpreter %q, which is missing", missing))
		}
		return path, nil
	}
	if refusal != nil {
		return "", refusal
	}
	err := schemas.Errorf(schemas.CodeExecutableNotFound, "the command %q%s was not found", agent.Command, ofAgent(agent))
	return "", about(agent, err).
		Because(schemas.Cause{Kind: schemas.CauseAgentMissing, Agent: agent.ID})
}

// Anchor makes a command that is a path absolute, as Locate does, and leaves a bare name.
func Anchor(command string, env []string, root string) string {
	if paths := places(command, env, root); isPath(command) && paths != nil {
		return paths[0]
	}
	return command
}

func isPath(command string) bool { return strings.Contains(filepath.ToSlash(command), "/") }

// places lists the absolute paths that command may mean, best first.
func places(command string, env []string, root string) []string {
	var paths []string
	add := func(dir, name string) {
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	switch {
	case command == "":
	case filepath.IsAbs(command):
		add(command, "")
	case strings.HasPrefix(filepath.ToSlash(command), "~/"):
		add(Getenv(env, "HOME"), command[2:])
	case isPath(command):
		add(root, command)
	default:
		for _, dir := range filepath.SplitList(Getenv(env, "PATH")) {
			add(dir, command)
		}
	}
	return paths
}

func modeFault(path string, info fs.FileInfo) string {
	switch {
	case info.IsDir():
		return "is a folder"
	case !info.Mode().IsRegular() || !platform.Executable(path):
		return "is not executable"
	default:
		return ""
	}
}

// missingInterpreter names the program that a script's #! line needs and that
// is not there, looking through a plain "env NAME".
func missingInterpreter(path string, env []string) string {
	file, err := os.Open(path)
	if err != nil {
		return "" // A program need not be readable.
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	rest, isScript := strings.CutPrefix(string(line), "#!")
	// A carriage return is part of the name, as it is for the kernel.
	words := strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' })
	if !isScript || len(words) == 0 {
		return ""
	}
	if filepath.IsAbs(words[0]) && !platform.Executable(words[0]) {
		return words[0]
	}
	if filepath.Base(words[0]) != "env" || len(words) != 2 || strings.HasPrefix(words[1], "-") || Getenv(env, "PATH") == "" {
		return ""
	}
	if slices.ContainsFunc(places(words[1], env, ""), platform.Executable) {
		return ""
	}
	return words[1]
}

func notRunnable(agent api.Agent, path, fault string) error {
	err := about(agent, schemas.Errorf(schemas.CodeExecutableNotRunnable, "%q, the command%s, %s", path, ofAgent(agent), fault))
	err.ResolvedCommand = path
	return err.Because(schemas.Cause{Kind: schemas.CauseAgentBroken, Agent: agent.ID})
}

// ofAgent is empty for a program that is no agent.
func ofAgent(agent api.Agent) string {
	if agent.ID == "" {
		return ""
	}
	return " of agent " + string(agent.ID)
}

func about(agent api.Agent, err *schemas.Error) *schemas.Error {
	err.Agent, err.Adapter, err.Command = agent.ID, agent.Adapter, agent.Command
	return err
}
