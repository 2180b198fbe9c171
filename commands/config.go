package commands

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/validate"
)

// configLock is held while the project's file and its events may disagree.
const configLock = "config"

// projectFile is the project configuration as found on disk, not yet parsed.
type projectFile struct {
	content []byte
	// missing is true when content is what the file is to be restored to.
	missing bool
	// kept is true when content equals the copy of the last trusted file.
	kept bool
	// links lists the symbolic links that lead out of .agent-bus.
	links       []string
	fingerprint string
}

// project is the project configuration, and whether it may be acted on.
type project struct {
	schemas.ProjectConfig
	projectFile
	// distrust is why nothing may be run or written by it, or nil.
	distrust error
}

// keptConfigPath is an exact copy of the last trusted file. Events hold the
// same with secrets masked, so the copy is the first choice for restoring.
func (rt *Runtime) keptConfigPath() string {
	return filepath.Join(rt.repo.StateDir(), "config.kept.json")
}

// settings returns the last recorded configuration, for effects that follow a
// dispatch and must not heed an edit made since.
func (rt *Runtime) settings() schemas.ProjectConfig {
	return store.View(rt.store, (*projections.State).Settings)
}

func (rt *Runtime) readProjectFile() (projectFile, error) {
	var file projectFile
	for _, path := range []string{rt.repo.BusDir(), rt.repo.ConfigPath(), filepath.Join(rt.repo.BusDir(), "worktrees")} {
		if target, err := os.Readlink(path); err == nil {
			file.links = append(file.links, path+" -> "+target)
		}
	}
	kept, keptErr := readConfigFile(rt.keptConfigPath())
	var err error
	file.content, err = readConfigFile(rt.repo.ConfigPath())
	if errors.Is(err, fs.ErrNotExist) {
		file.missing, file.content, err = true, kept, nil
		if keptErr != nil {
			file.content, err = schemas.MarshalIndent(rt.settings())
		}
	}
	file.kept = keptErr == nil && bytes.Equal(kept, file.content)
	file.digest()
	return file, err
}

func (f *projectFile) digest() {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s", f.links, f.content))
	f.fingerprint = hex.EncodeToString(sum[:])
}

func readConfigFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var file *os.File
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	} else if err == nil {
		file, err = os.Open(path)
	}
	if err != nil {
		return nil, schemas.Errorf(schemas.CodeInvalidAgentConfig, "cannot read %s: %v", path, err).WithHint("mend or move away what is in its place")
	}
	defer file.Close()
	return document.ReadLimited(file, path, schemas.DocumentBytesMax)
}

// readProject reads the project configuration and writes nothing. Outside a
// repository it is the default one.
func (c *Call) readProject() (project, error) {
	defer c.rt.locks.lock(configLock)()
	return c.readProjectLocked()
}

func (c *Call) readProjectLocked() (project, error) {
	if c.rt.repo.Home == "" {
		return project{ProjectConfig: c.rt.settings(), projectFile: projectFile{missing: true}}, nil
	}
	file, err := c.rt.readProjectFile()
	if err != nil {
		return project{}, err
	}
	p := project{projectFile: file}
	if p.ProjectConfig, err = validate.ProjectConfig(schemas.Document{Name: c.rt.repo.ConfigPath(), Bytes: file.content}); err != nil {
		return project{}, err
	}
	if c.rt.journal != nil {
		p.distrust, err = c.vet(file)
	}
	return p, err
}

// vet says why a configuration that differs from the recorded one may not be
// the user's own doing.
func (c *Call) vet(file projectFile) (distrust, err error) {
	var recorded, exposed, attended bool
	store.View(c.rt.store, func(s *projections.State) bool {
		recorded, exposed = s.Config.Fingerprint == file.fingerprint, s.Config.Distrusted || s.SessionsIn(c.rt.repo.Home) != nil
		attended = len(s.LiveSessions)+len(s.CheckDirs) > 0
		return true
	})
	why := ""
	switch {
	case recorded:
	case file.links != nil:
		why = "lies behind a symbolic link (" + strings.Join(file.links, ", ") + ")"
	case file.missing, file.kept:
	case exposed, c.rt.anyLaunched():
		why = "changed while an agent had the checkout"
	case attended && c.rt.changesChecks(file):
		why = "had its checks or its set-up command changed while an agent was at work"
	case c.rt.repo.Home != c.rt.repo.Common:
		tracked, err := c.git().Checkout(c.rt.repo.Home).Tracks(c.rt.life, filepath.Base(c.rt.repo.BusDir()))
		if err != nil {
			return nil, err
		}
		if tracked {
			why = "is tracked by Git, so it may be somebody else's"
		}
	}
	if why == "" {
		return nil, nil
	}
	c.noteShown(configSubject, file.shortDigest())
	return schemas.Errorf(schemas.CodeConfigUntrusted, "%s %s; nothing is run or written until you trust it", c.rt.repo.ConfigPath(), why).
		Because(schemas.Cause{Kind: schemas.CauseConfigUntrusted, Digest: file.shortDigest()}), nil
}

// trustedProject is readProject for a call that will run or write something.
func (c *Call) trustedProject() (project, error) {
	p, err := c.readProject()
	return p, cmp.Or(err, p.distrust)
}

// changeEvents records p if the journal does not hold it yet.
func (c *Call) changeEvents(s *projections.State, p project, source string) decide.Events {
	if s.Config.Fingerprint == p.fingerprint && !s.Config.Distrusted {
		return nil
	}
	return decide.Events{decide.Note(schemas.ConfigChanged{Source: source, Config: c.redactProject(p.ProjectConfig), Fingerprint: p.fingerprint})}
}

func (c *Call) redactProject(config schemas.ProjectConfig) schemas.ProjectConfig {
	config.Agents = slices.Clone(config.Agents)
	for i := range config.Agents {
		config.Agents[i].Args = c.redactArgs(config.Agents[i].Args)
	}
	config.Checks, config.Worktrees.Setup = slices.Clone(config.Checks), c.redactArgs(config.Worktrees.Setup)
	for i := range config.Checks {
		config.Checks[i].Command = c.redactArgs(config.Checks[i].Command)
	}
	return config
}

// keepProject makes sure that a trusted configuration is on disk: it restores a
// missing file, and keeps a copy from which to do so.
func (c *Call) keepProject(p project) error {
	if p.distrust != nil || c.rt.journal == nil {
		return nil
	}
	defer c.rt.locks.lock(configLock)()
	now, err := c.rt.readProjectFile()
	if err != nil || now.fingerprint != p.fingerprint {
		return err
	}
	return c.storeProject(now, now.missing)
}

// keepExistingProject is keepProject for a query, which makes no configuration
// where there has never been one. A page that is only looked at writes nothing at all.
func (c *Call) keepExistingProject(p project) error {
	if c.actor.Door == schemas.DoorWeb || !c.everConfigured(p) {
		return nil
	}
	return c.keepProject(p)
}

func (c *Call) everConfigured(p project) bool {
	return !p.missing || p.kept || store.View(c.rt.store, func(s *projections.State) bool { return s.Config.Project != nil })
}

// storeProject writes the copy first: a file that equals it is known to be
// ours, even if a crash comes before its event.
func (c *Call) storeProject(file projectFile, write bool) error {
	rt, err := c.rt, c.excludeBusDir()
	if err == nil && !file.kept {
		err = repo.WriteFile(rt.keptConfigPath(), file.content, true)
	}
	if err == nil && write {
		err = writeConfigFile(rt.repo.ConfigPath(), file.content)
	}
	return err
}

// writeConfigFile replaces a configuration file, through a link if it is one.
// A file with comments or in another encoding is first copied to NAME.bak,
// because writing it anew drops what made it differ from plain JSON.
func writeConfigFile(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if old, err := os.ReadFile(path); err == nil && !schemas.Raw(old).IsValid() {
		if _, err := repo.BackUp(path, old); err != nil {
			return err
		}
	}
	return repo.WriteFile(path, content, true)
}

// configTampered reports whether the file differs from the recorded one: at all
// for an agent that had the checkout, and for any other in what judges its work.
// The caller holds the configuration's lock.
func (rt *Runtime) configTampered(inCheckout bool) bool {
	file, err := rt.readProjectFile()
	differs := store.View(rt.store, func(s *projections.State) bool {
		return !s.Config.Distrusted && (err != nil || (!file.missing && !file.kept && file.fingerprint != s.Config.Fingerprint))
	})
	return differs && (inCheckout || err == nil && rt.changesChecks(file))
}

// changesChecks reports whether a file has other checks, set-up or hooks than the trusted one, or confines them otherwise.
func (rt *Runtime) changesChecks(file projectFile) bool {
	config, err := validate.ProjectConfig(schemas.Document{Bytes: file.content})
	trusted := rt.trustedSettings()
	same := func(a, b schemas.Check) bool {
		return a.Name == b.Name && a.Dir == b.Dir && slices.Equal(a.Command, b.Command) && slices.Equal(a.Allow, b.Allow)
	}
	return err == nil && (!slices.EqualFunc(config.Checks, trusted.Checks, same) || !same(setupOf(config), setupOf(trusted)) ||
		config.Git.HooksOnCommits() != trusted.Git.HooksOnCommits() || config.Git.HooksOnLanding() != trusted.Git.HooksOnLanding())
}

// trustedSettings is settings with the checks and the set-up command unmasked, to be run.
func (rt *Runtime) trustedSettings() schemas.ProjectConfig {
	recorded := rt.settings()
	if len(recorded.Checks)+len(recorded.Worktrees.Setup) == 0 {
		return recorded
	}
	content, err := readConfigFile(rt.keptConfigPath())
	if kept, invalid := validate.ProjectConfig(schemas.Document{Bytes: content}); err == nil && invalid == nil {
		return kept
	}
	return recorded
}

// commitOnProject is commit for a decision after which the project's commands are run.
// It records the configuration with it, since that is where they are taken from.
func (c *Call) commitOnProject(choose func(*projections.State, project) (decide.Events, error), attachments ...attachment) (decide.Events, error) {
	p, err := c.trustedProject()
	if err == nil {
		err = c.keepProject(p)
	}
	if err != nil {
		return nil, err
	}
	return c.commit(func(s *projections.State) (decide.Events, error) {
		events, err := choose(s, p)
		if events == nil {
			return nil, err
		}
		return append(c.changeEvents(s, p, "file"), events...), err
	}, attachments...)
}

// projectAt is readProject, or for the past the configuration as it was recorded then.
func (c *Call) projectAt(at api.Moment) (project, error) {
	if at.At == nil {
		return c.readProject()
	}
	return queryAt(c, at, func(s *projections.State) (project, error) {
		return project{ProjectConfig: *cmp.Or(s.Config.Project, new(schemas.DefaultProjectConfig()))}, nil
	})
}
