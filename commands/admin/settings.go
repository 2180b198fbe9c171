package admin

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/pattern"
)

// projectSetting is a key of the project's file that "config" can get and set.
type projectSetting struct {
	// key is the setting's place in the file, as GROUP.FIELD.
	key   string
	parse func(key, text string) (any, error)
	// get gives the value that holds, which may be the default.
	get func(schemas.ProjectConfig) any
}

var projectSettings = []projectSetting{
	{"worktrees.dir", parseWorktreesDir, func(p schemas.ProjectConfig) any { return schemas.Optional(p.Worktrees.Dir) }},
	{"worktrees.setup", listParser("strings, since no shell reads it", `["npm", "ci"]`), func(p schemas.ProjectConfig) any { return p.Worktrees.Setup }},
	{"worktrees.setupTimeLimit", parseTimeLimit, func(p schemas.ProjectConfig) any { return cmp.Or(p.Worktrees.SetupTimeLimit, judge.CheckTimeDefault) }},
	{"worktrees.allow", listParser("paths", `["~/.npmrc"]`), func(p schemas.ProjectConfig) any { return p.Worktrees.Allow }},
	{"tests.paths", parseTestPaths, func(p schemas.ProjectConfig) any { return p.Tests.Paths }},
	{"git.hooks", parseBool, func(p schemas.ProjectConfig) any { return p.Git.HooksOnCommits() }},
	{"git.commitTimeoutSeconds", parseCount, func(p schemas.ProjectConfig) any { return int(git.CommitTimeout(p.Git).Seconds()) }},
	{"sessions.keep", parseCount, func(p schemas.ProjectConfig) any { return p.SessionsKept() }},
	{"logs.megabytes", parseMegabytes, func(p schemas.ProjectConfig) any { return storage.LogsMegabytes(p) }},
	{"tasks.timeLimit", parseTimeLimit, func(p schemas.ProjectConfig) any { return schemas.Optional(p.Tasks.TimeLimit) }},
	{"tasks.checkConcurrency", parseCount, func(p schemas.ProjectConfig) any { return p.ChecksAtOnce() }},
}

func (s projectSetting) set(p *schemas.ProjectConfig, text string) error {
	value, err := s.parse(s.key, text)
	if err != nil {
		return err
	}
	return s.store(p, value)
}

func (s projectSetting) reset(p *schemas.ProjectConfig) error { return s.store(p, nil) }

// store merges a document that has only this setting into p. A nil value removes the setting.
func (s projectSetting) store(p *schemas.ProjectConfig, value any) error {
	group, field, _ := strings.Cut(s.key, ".")
	patch, err := schemas.Marshal(map[string]map[string]any{group: {field: value}})
	if err != nil {
		return err
	}
	return schemas.Unmarshal(patch, p)
}

func parseWorktreesDir(_, text string) (any, error) {
	if slices.Contains(strings.Split(filepath.ToSlash(text), "/"), ".git") {
		return nil, call.Invalid("worktrees cannot lie inside Git's own directory").WithHint("name a folder such as ../worktrees")
	}
	return text, nil
}

func listParser(items, example string) func(key, text string) (any, error) {
	return func(key, text string) (any, error) {
		var list []string
		if text != "" && schemas.Unmarshal([]byte(text), &list) != nil {
			return nil, call.Invalid("%s must be a JSON array of %s", key, items).WithHint("for example: '%s'; '[]' removes it", example)
		}
		if len(list) == 0 {
			return nil, nil
		}
		return list, nil
	}
}

func parseTestPaths(key, text string) (any, error) {
	const example = `["checks/**", "**/*.golden"]`
	value, err := listParser("patterns", example)(key, text)
	paths, _ := value.([]string)
	for _, path := range paths {
		if _, err := pattern.Normalize(path); err != nil {
			return nil, call.Invalid("%s cannot hold %s: %v", key, document.Quote(path), err).WithHint("for example: '%s'", example)
		}
	}
	return value, err
}

func parseTimeLimit(_, text string) (any, error) {
	return text, call.CheckTimeLimit(schemas.TimeLimit(text))
}

func parseBool(key, text string) (any, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return nil, call.Invalid("%s must be true or false, not %s", key, document.Quote(text))
	}
	return on, nil
}

func parseCount(key, text string) (any, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return nil, call.Invalid("%s must be a whole number, not %s", key, document.Quote(text))
	}
	return n, nil
}

func parseMegabytes(key, text string) (any, error) {
	n, err := parseCount(key, text)
	if n == 0 {
		return nil, call.Invalid("%s must be at least 1", key).WithHint("to remove the logs that there are: coordinate-agents gc --older-than 0")
	}
	return n, err
}

// setNotify takes a command as a JSON array, or as one executable that is given the message.
func setNotify(c *call.Call, key, value string) error {
	var command []string
	bell, notBool := strconv.ParseBool(value)
	switch {
	case key == keyNotifyBell && notBool != nil:
		return call.Invalid("%s must be true or false, not %s", key, document.Quote(value))
	case key == keyNotifyBell || value == "":
	case !strings.HasPrefix(strings.TrimSpace(value), "["):
		command = []string{value, "{message}"}
	case schemas.Unmarshal([]byte(value), &command) != nil:
		return call.Invalid("%s must be a JSON array of strings", key).WithHint(notifyExample)
	}
	if len(command) > 0 {
		if _, err := locateNotify(c, command[0]); err != nil {
			return schemas.AsError(err).WithHint("no shell reads the command, so give its words as a JSON array; " + notifyExample)
		}
	}
	return config.EditUserFile(c, func(cfg *schemas.UserConfig) (schemas.Payload, error) {
		if key == keyNotifyBell {
			cfg.Notify.Bell = &bell
			return config.SettingChanged(key, bell)
		}
		cfg.Notify.Command = command
		// Its arguments often hold a secret of no known shape, such as a web hook's address.
		return config.SettingChanged(key, command[:min(len(command), 1)])
	})
}
