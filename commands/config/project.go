// Package config reads, trusts and edits the project's and the user's configuration, and finds the
// commands of the agents that they name.
package config

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/validate"
)

// Lock is held while the project's file and its events may disagree.
const Lock = "config"

// projectFile is the project configuration as found on disk, not yet parsed.
type projectFile struct {
	content []byte
	// Missing is true when content is what the file is to be restored to.
	Missing bool
	// kept is true when content equals the copy of the last trusted file.
	kept bool
	// links lists the symbolic links that lead out of .agent-bus.
	links       []string
	fingerprint string
}

// Project is the project configuration, and whether it may be acted on.
type Project struct {
	schemas.ProjectConfig
	projectFile
	// Distrust is why nothing may be run or written by it, or nil.
	Distrust error
	// team is set if the team's checks are the reason, and the digest in instructions if its instructions are.
	team         teamFile
	instructions string
}

// keptConfigPath is an exact copy of the last trusted file. Events hold the
// same with secrets masked, so the copy is the first choice for restoring.
func keptConfigPath(c *call.Call) string {
	return filepath.Join(c.Repo.StateDir(), "config.kept.json")
}

func readProjectFile(c *call.Call) (projectFile, error) {
	var file projectFile
	for _, path := range []string{c.Repo.BusDir(), c.Repo.ConfigPath(), filepath.Join(c.Repo.BusDir(), "worktrees")} {
		if target, err := os.Readlink(path); err == nil {
			file.links = append(file.links, path+" -> "+target)
		}
	}
	kept, keptErr := ReadConfigFile(keptConfigPath(c))
	var err error
	file.content, err = ReadConfigFile(c.Repo.ConfigPath())
	if errors.Is(err, fs.ErrNotExist) {
		file.Missing, file.content, err = true, kept, nil
		if keptErr != nil {
			file.content, err = schemas.MarshalIndent(settingsWithoutFile(c))
		}
	}
	file.kept = keptErr == nil && bytes.Equal(kept, file.content)
	file.digest()
	return file, err
}

// settingsWithoutFile gives the recorded configuration, or else the one that a new project starts with.
func settingsWithoutFile(c *call.Call) schemas.ProjectConfig {
	settings := c.Settings()
	if !isRecorded(c) {
		takeUsersRoles(c, &settings)
	}
	return settings
}

func isRecorded(c *call.Call) bool {
	return store.View(c.Store, func(s *projections.State) bool { return s.Config.Project != nil })
}

func (f *projectFile) digest() {
	f.fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %s", f.links, f.content)))
}

// ReadConfigFile reads a regular file of bounded size. The error for a missing one is fs.ErrNotExist.
func ReadConfigFile(path string) ([]byte, error) {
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

// ReadProject reads the project configuration and writes nothing. Outside a
// repository it is the default one.
func ReadProject(c *call.Call) (Project, error) {
	defer c.Locks.Lock(Lock)()
	return readProjectLocked(c)
}

func readProjectLocked(c *call.Call) (Project, error) {
	if c.Repo.Home == "" {
		return Project{ProjectConfig: c.Settings(), projectFile: projectFile{Missing: true}}, nil
	}
	file, err := readProjectFile(c)
	if err != nil {
		return Project{}, err
	}
	p := Project{projectFile: file}
	if p.ProjectConfig, err = validate.ProjectConfig(schemas.Document{Name: c.Repo.ConfigPath(), Bytes: file.content}); err != nil {
		return Project{}, err
	}
	if p.Workflow == (schemas.Workflow{}) {
		takeUsersRoles(c, &p.ProjectConfig)
	}
	if c.Journal == nil {
		return p, nil
	}
	p.Distrust, err = vet(c, file)
	if p.Distrust == nil {
		p.vetTeam(c)
	}
	return p, err
}

// ProjectAt is ReadProject, or for the past the configuration as it was recorded then.
func ProjectAt(c *call.Call, at api.Moment) (Project, error) {
	if at.At == nil {
		return ReadProject(c)
	}
	return call.QueryAt(c, at, func(s *projections.State) (Project, error) {
		return Project{ProjectConfig: *cmp.Or(s.Config.Project, new(schemas.DefaultProjectConfig()))}, nil
	})
}

// SetupOf gives the set-up command the shape of a check. Its Command is nil if there is none.
func SetupOf(config schemas.ProjectConfig) schemas.Check {
	w := config.Worktrees
	if len(w.Setup) == 0 {
		return schemas.Check{Allow: w.Allow}
	}
	return schemas.Check{Name: schemas.SetupName, Command: w.Setup, TimeLimit: w.SetupTimeLimit, Allow: w.Allow}
}
