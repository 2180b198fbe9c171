package adapters

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// geminiPolicy allows the commands that stand for the agent-side tools. Gemini judges
// each part of a compound command, and asks about any redirection. The priority is
// the lowest, so that a rule of the user's wins, and plan mode stays read-only.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = [%s]
decision = "allow"
priority = 0
modes = ["default", "autoEdit"]
`

// geminiFetchPolicy allows the one command that prints a one-shot launch's prompt. Gemini
// attaches no file from Git's folder, and its own tool reads none from there.
const geminiFetchPolicy = `[[rule]]
toolName = "run_shell_command"
commandRegex = %s
decision = "allow"
priority = 0
`

// geminiPause follows that command, since Gemini drops the output that it has not read when a command ends.
const geminiPause = "sleep 2"

func geminiFetch(request LaunchRequest) string {
	return "Use exactly this shell command: " + schemas.ShellLine("cat", request.PromptFile) + " && " + geminiPause
}

// geminiFetchPattern is matched against the JSON of the command, from after its opening quote, and of each part.
func geminiFetchPattern(request LaunchRequest) string {
	quoted, _ := schemas.Marshal(schemas.ShellLine("cat", request.PromptFile)) // A string always can be.
	prints := regexp.QuoteMeta(string(quoted[1 : len(quoted)-1]))
	return strings.Join([]string{prints + " && " + geminiPause, prints, geminiPause}, `"|`) + `"`
}

// geminiUserPolicies is read only where no --policy is given, or where one names it.
// Gemini expands the tilde.
const geminiUserPolicies = "~/.gemini/policies"

const geminiSettingsBytesMax = 4 << 20

func geminiPolicyPath(request LaunchRequest) string {
	return filepath.Join(request.SessionDir, "gemini-policy.toml")
}

func needsGeminiPolicy(request LaunchRequest) bool {
	return (request.Tools != nil || request.onlyPointed()) && request.SessionDir != ""
}

func writeGeminiPolicy(request LaunchRequest) ([]string, error) {
	if !needsGeminiPolicy(request) {
		return nil, nil
	}
	if request.Tools == nil {
		return nil, os.WriteFile(geminiPolicyPath(request), fmt.Appendf(nil, geminiFetchPolicy, tomlString(geminiFetchPattern(request))), 0o600)
	}
	var prefixes []string
	for _, tool := range request.Tools.Offers {
		prefixes = append(prefixes, tomlString("coordinate-agents "+strings.ReplaceAll(tool, "_", " ")))
	}
	var policy []byte
	if prefixes != nil { // A rule with no prefix might be read as one for every command.
		policy = fmt.Appendf(nil, geminiPolicy, strings.Join(prefixes, ", "))
	}
	return nil, os.WriteFile(geminiPolicyPath(request), policy, 0o600)
}

// geminiPolicyArguments adds geminiPolicy after the user's policies. The option
// replaces the setting policyPaths, so where that is in use nothing is added, and
// Gemini asks before it reports.
func geminiPolicyArguments(request LaunchRequest, options []string) []string {
	if !needsGeminiPolicy(request) {
		return nil
	}
	path := geminiPolicyPath(request)
	// Gemini splits the value at commas. The part that both folders share can be left out.
	if strings.Contains(path, ",") {
		path, _ = filepath.Rel(request.Dir, path)
	}
	switch {
	case path == "" || strings.Contains(path, ","):
		return nil
	case hasOption(options, "--policy"):
		return []string{"--policy", path}
	case slices.ContainsFunc(geminiSettingsPaths(request), mayNameGeminiPolicies):
		return nil
	default:
		return []string{"--policy", geminiUserPolicies, "--policy", path}
	}
}

func geminiSettingsPaths(request LaunchRequest) []string {
	system := "/etc/gemini-cli/settings.json"
	switch runtime.GOOS {
	case "darwin":
		system = "/Library/Application Support/GeminiCli/settings.json"
	case "windows":
		system = `C:\ProgramData\gemini-cli\settings.json`
	}
	system = cmp.Or(Getenv(request.Env, "GEMINI_CLI_SYSTEM_SETTINGS_PATH"), system)
	return []string{
		system,
		cmp.Or(Getenv(request.Env, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json")),
		filepath.Join(geminiFolder(request.Env), "settings.json"),
		filepath.Join(request.Dir, ".gemini", "settings.json"),
	}
}

// geminiFolder holds the user's settings and conversations.
func geminiFolder(env []string) string {
	return filepath.Join(cmp.Or(Getenv(env, "GEMINI_CLI_HOME"), Getenv(env, "HOME")), ".gemini")
}

// mayNameGeminiPolicies is false only where a settings file surely has no policyPaths.
func mayNameGeminiPolicies(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > geminiSettingsBytesMax {
		return !errors.Is(err, fs.ErrNotExist)
	}
	settings, err := os.ReadFile(path)
	return err != nil || bytes.Contains(settings, []byte(`"policyPaths"`))
}
