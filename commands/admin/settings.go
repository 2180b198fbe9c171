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
	key string
	get func(schemas.ProjectConfig) any
	set func(*schemas.ProjectConfig, string) error
	// unset is nil where setting the empty text gives the default.
	unset func(*schemas.ProjectConfig)
}

func (s projectSetting) reset(p *schemas.ProjectConfig) error {
	if s.unset == nil {
		return s.set(p, "")
	}
	s.unset(p)
	return nil
}

func projectSettings() []projectSetting {
	return []projectSetting{
		{"worktrees.dir", func(p schemas.ProjectConfig) any { return schemas.Optional(p.Worktrees.Dir) },
			func(p *schemas.ProjectConfig, v string) error {
				p.Worktrees.Dir = v
				if slices.Contains(strings.Split(filepath.ToSlash(v), "/"), ".git") {
					return call.Invalid("worktrees cannot lie inside Git's own directory").WithHint("name a folder such as ../worktrees")
				}
				return nil
			}, nil},
		{"worktrees.setup", func(p schemas.ProjectConfig) any { return p.Worktrees.Setup },
			func(p *schemas.ProjectConfig, v string) error {
				p.Worktrees.Setup = nil
				if v != "" && schemas.Unmarshal([]byte(v), &p.Worktrees.Setup) != nil {
					return call.Invalid("worktrees.setup must be a JSON array of strings, since no shell reads it").WithHint(`for example: '["npm", "ci"]'; '[]' removes it`)
				}
				if len(p.Worktrees.Setup) == 0 {
					p.Worktrees.Setup = nil
				}
				return nil
			}, nil},
		timeLimitSetting("worktrees.setupTimeLimit", judge.CheckTimeDefault, func(p *schemas.ProjectConfig) *schemas.TimeLimit { return &p.Worktrees.SetupTimeLimit }),
		{"worktrees.allow", func(p schemas.ProjectConfig) any { return p.Worktrees.Allow },
			func(p *schemas.ProjectConfig, v string) error {
				p.Worktrees.Allow = nil
				if v != "" && schemas.Unmarshal([]byte(v), &p.Worktrees.Allow) != nil {
					return call.Invalid("worktrees.allow must be a JSON array of paths").WithHint(`for example: '["~/.npmrc"]'; '[]' removes it`)
				}
				return nil
			}, nil},
		{"tests.paths", func(p schemas.ProjectConfig) any { return p.Tests.Paths }, setTestPaths, nil},
		{"git.hooks", func(p schemas.ProjectConfig) any { return p.Git.HooksOnCommits() },
			func(p *schemas.ProjectConfig, v string) error {
				on, err := strconv.ParseBool(v)
				if err != nil {
					return call.Invalid("git.hooks must be true or false, not %s", document.Quote(v))
				}
				p.Git.Hooks = &on
				return nil
			}, func(p *schemas.ProjectConfig) { p.Git.Hooks = nil }},
		{"git.commitTimeoutSeconds", func(p schemas.ProjectConfig) any { return int(git.CommitTimeout(p.Git).Seconds()) },
			func(p *schemas.ProjectConfig, v string) (err error) {
				p.Git.CommitTimeoutSeconds, err = parseCount("git.commitTimeoutSeconds", v)
				return err
			}, func(p *schemas.ProjectConfig) { p.Git.CommitTimeoutSeconds = 0 }},
		{"sessions.keep", func(p schemas.ProjectConfig) any { return p.SessionsKept() },
			func(p *schemas.ProjectConfig, v string) error {
				keep, err := parseCount("sessions.keep", v)
				p.Sessions.Keep = &keep
				return err
			}, func(p *schemas.ProjectConfig) { p.Sessions.Keep = nil }},
		{"logs.megabytes", func(p schemas.ProjectConfig) any { return storage.LogsMegabytes(p) },
			func(p *schemas.ProjectConfig, v string) (err error) {
				p.Logs.Megabytes, err = parseCount("logs.megabytes", v)
				if err == nil && p.Logs.Megabytes == 0 {
					return call.Invalid("logs.megabytes must be at least 1").WithHint("to remove the logs that there are: coordinate-agents gc --older-than 0")
				}
				return err
			}, func(p *schemas.ProjectConfig) { p.Logs.Megabytes = 0 }},
		timeLimitSetting("tasks.timeLimit", "", func(p *schemas.ProjectConfig) *schemas.TimeLimit { return &p.Tasks.TimeLimit }),
		{"tasks.checkConcurrency", func(p schemas.ProjectConfig) any { return p.ChecksAtOnce() },
			func(p *schemas.ProjectConfig, v string) (err error) {
				p.Tasks.CheckConcurrency, err = parseCount("tasks.checkConcurrency", v)
				return err
			}, func(p *schemas.ProjectConfig) { p.Tasks.CheckConcurrency = 0 }},
	}
}

func setTestPaths(p *schemas.ProjectConfig, value string) error {
	const example = `for example: '["checks/**", "**/*.golden"]'; '[]' removes them`
	var paths []string
	if value != "" && schemas.Unmarshal([]byte(value), &paths) != nil {
		return call.Invalid("tests.paths must be a JSON array of patterns").WithHint(example)
	}
	p.Tests.Paths = nil
	for _, path := range paths {
		if _, err := pattern.Normalize(path); err != nil {
			return call.Invalid("tests.paths cannot hold %s: %v", document.Quote(path), err).WithHint(example)
		}
		p.Tests.Paths = append(p.Tests.Paths, path)
	}
	return nil
}

func timeLimitSetting(key string, byDefault schemas.TimeLimit, field func(*schemas.ProjectConfig) *schemas.TimeLimit) projectSetting {
	get := func(p schemas.ProjectConfig) any { return schemas.Optional(cmp.Or(*field(&p), byDefault)) }
	set := func(p *schemas.ProjectConfig, v string) error {
		*field(p) = schemas.TimeLimit(v)
		return call.CheckTimeLimit(*field(p))
	}
	return projectSetting{key: key, get: get, set: set}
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

func parseCount(key, value string) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 0 {
		return 0, call.Invalid("%s must be a whole number, not %s", key, document.Quote(value))
	}
	return n, nil
}
