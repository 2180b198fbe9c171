package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/validate"
)

// ChangeEvents records p if the journal does not hold it yet.
func ChangeEvents(c *call.Call, s *projections.State, p Project, source string) decide.Events {
	if s.Config.Fingerprint == p.fingerprint && !s.Config.Distrusted {
		return nil
	}
	return decide.Events{decide.Note(schemas.ConfigChanged{Source: source, Config: RedactProject(c, p.ProjectConfig), Fingerprint: p.fingerprint})}
}

// RedactProject returns a copy with the secrets in its command lines masked.
func RedactProject(c *call.Call, config schemas.ProjectConfig) schemas.ProjectConfig {
	config.Agents = slices.Clone(config.Agents)
	for i := range config.Agents {
		config.Agents[i].Args = c.RedactArgs(config.Agents[i].Args)
	}
	config.Worktrees.Setup = c.RedactArgs(config.Worktrees.Setup)
	config.Checks = slices.Clone(config.Checks)
	for i := range config.Checks {
		config.Checks[i].Command = c.RedactArgs(config.Checks[i].Command)
	}
	return config
}

// KeepProject makes sure that a trusted configuration is on disk: it restores a
// missing file, and keeps a copy from which to do so.
func KeepProject(c *call.Call, p Project) error {
	if p.Distrust != nil || c.Journal == nil {
		return nil
	}
	defer c.Locks.Lock(Lock)()
	now, err := readProjectFile(c)
	if err != nil || now.fingerprint != p.fingerprint {
		return err
	}
	return storeProject(c, now, now.Missing)
}

// KeepExistingProject is KeepProject for a query, which makes no configuration
// where there has never been one. A page that is only looked at writes nothing at all.
func KeepExistingProject(c *call.Call, p Project) error {
	if c.Actor.Door == schemas.DoorWeb || !EverConfigured(c, p) {
		return nil
	}
	return KeepProject(c, p)
}

// EverConfigured reports whether the project has a configuration, or has had one.
func EverConfigured(c *call.Call, p Project) bool {
	return !p.Missing || p.kept || isRecorded(c)
}

// storeProject writes the copy first: a file that equals it is known to be
// ours, even if a crash comes before its event.
func storeProject(c *call.Call, file projectFile, write bool) error {
	if err := excludeBusDir(c); err != nil {
		return err
	}
	if !file.kept {
		if err := platform.WriteFile(keptConfigPath(c), file.content, true); err != nil {
			return err
		}
	}
	if !write {
		return nil
	}
	return writeConfigFile(c.Repo.ConfigPath(), file.content)
}

// writeConfigFile replaces a configuration file, through a link if it is one.
// A file with comments or in another encoding is first copied to NAME.bak,
// because writing it anew drops what made it differ from plain JSON.
func writeConfigFile(path string, content []byte) error {
	path = platform.RealPath(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if old, err := os.ReadFile(path); err == nil && !schemas.Raw(old).IsValid() {
		if _, err := repo.BackUp(path, old); err != nil {
			return err
		}
	}
	return platform.WriteFile(path, content, true)
}

// CommitOnProject is Call.Commit for a decision after which the project's commands are run.
// It records the configuration with it, since that is where they are taken from.
func CommitOnProject(c *call.Call, choose func(*projections.State, Project) (decide.Events, error), attachments ...call.Attachment) (decide.Events, error) {
	p, err := TrustedProject(c)
	if err == nil {
		err = KeepProject(c, p)
	}
	if err != nil {
		return nil, err
	}
	return c.Commit(func(s *projections.State) (decide.Events, error) {
		events, err := choose(s, p)
		if events == nil {
			return nil, err
		}
		return append(ChangeEvents(c, s, p, "file"), events...), err
	}, attachments...)
}

// EditProject changes the project's file and records the result.
func EditProject(c *call.Call, edit func(*schemas.ProjectConfig) error) (schemas.ProjectConfig, error) {
	defer c.Locks.Lock(Lock)()
	p, err := readProjectLocked(c)
	if err := cmp.Or(err, p.Distrust); err != nil {
		return p.ProjectConfig, err
	}
	return editLocked(c, p, "command", edit)
}

// editLocked is EditProject for a caller that holds the lock, and has read p and found it trusted.
func editLocked(c *call.Call, p Project, source string, edit func(*schemas.ProjectConfig) error) (schemas.ProjectConfig, error) {
	if err := c.Journal.Writable(); err != nil {
		return p.ProjectConfig, err
	}
	before, _ := schemas.MarshalIndent(p.ProjectConfig) // it was just read from JSON
	if err := edit(&p.ProjectConfig); err != nil {
		return p.ProjectConfig, err
	}
	after, err := schemas.MarshalIndent(p.ProjectConfig)
	if err != nil {
		return p.ProjectConfig, err
	}
	changed := !slices.Equal(before, after)
	if changed {
		if _, err := validate.ProjectConfig(schemas.Document{Name: "the new " + c.Repo.ConfigPath(), Bytes: after}); err != nil {
			return p.ProjectConfig, err
		}
		p.content, p.kept = after, false
		p.digest()
	}
	if err := storeProject(c, p.projectFile, changed || p.Missing); err != nil {
		return p.ProjectConfig, err
	}
	c.Record(func(s *projections.State) decide.Events { return ChangeEvents(c, s, p, source) })
	return p.ProjectConfig, nil
}
