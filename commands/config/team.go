package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/validate"
)

// teamFile is the team's checks as found in the checkout.
type teamFile struct {
	schemas.TeamChecks
	// digest is empty if there is no file. Comments and layout are no part of it, unless the file has a fault.
	digest string
	fault  error
}

// TeamPath is the file of the team's checks: in the main working tree, or for a bare repository in the caller's.
func TeamPath(c *call.Call) string {
	if c.Repo.Home == c.Repo.Common {
		return filepath.Join(c.Root, schemas.TeamChecksFile)
	}
	return filepath.Join(c.Repo.Home, schemas.TeamChecksFile)
}

func readTeamFile(c *call.Call) (file teamFile) {
	path := TeamPath(c)
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return file
	}
	content, err := ReadConfigFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file
	}
	if err == nil {
		file.TeamChecks, err = validate.TeamChecks(schemas.Document{Name: path, Bytes: content})
	}
	if err != nil {
		return teamFile{digest: teamDigest(content), fault: err}
	}
	content, _ = schemas.MarshalIndent(file.TeamChecks) // it was just read from JSON
	file.digest = teamDigest(content)
	return file
}

func teamDigest(content []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(content)) }

// TeamUndecided reports whether the team's file is new to the user, and is all that stands in the way.
func (p Project) TeamUndecided() bool { return p.team.digest != "" }

// vetTeam distrusts a team's file that the user has not decided on. The refusal shows every command, so that to read it is to read the file.
func (p *Project) vetTeam(c *call.Call) {
	file := readTeamFile(c)
	if file.digest == "" || file.digest == p.Team.Digest {
		return
	}
	p.team = file
	if file.fault != nil {
		p.Distrust = schemas.AsError(file.fault).Because(schemas.Cause{Kind: schemas.CauseTeamChecksFaulty, Digest: file.digest})
		return
	}
	news, listed := "has checks that you have not trusted", ""
	if p.Team.Digest != "" {
		news = "has changed since you last read it"
	}
	if len(file.Setup) > 0 {
		listed = "\n" + schemas.SetupName + ": " + schemas.ShellLine(file.Setup...)
	}
	for _, check := range file.Checks {
		listed += "\n" + check.Name + ": " + check.Line()
	}
	if listed == "" {
		listed = "\nit has no checks"
	}
	p.Distrust = schemas.Errorf(schemas.CodeConfigUntrusted, "%s %s; nothing is run or written until you decide on it:%s", TeamPath(c), news, listed).
		Because(schemas.Cause{Kind: schemas.CauseTeamChecksUntrusted, Digest: file.digest})
}

// DecideOnTeam takes the team's checks into the project, or with keepOwn only notes that they were read.
// digest must name the file as it is, since only a refusal that has shown the file gives that name.
func DecideOnTeam(c *call.Call, digest string, keepOwn bool) (schemas.ProjectConfig, error) {
	defer c.Locks.Lock(Lock)()
	p, err := readProjectLocked(c)
	switch {
	case err != nil:
		return p.ProjectConfig, err
	case !p.TeamUndecided() || digest != p.team.digest || p.team.fault != nil && !keepOwn:
		return p.ProjectConfig, p.Distrust
	}
	return editLocked(c, p, "trust", func(config *schemas.ProjectConfig) error {
		if keepOwn {
			config.Team = schemas.TeamRecord{Digest: digest}
		} else {
			p.team.mergeInto(config)
		}
		return nil
	})
}

// mergeInto replaces what came from an earlier file, and checks of the same names. The user's other checks stay, as does what they have allowed.
func (f teamFile) mergeInto(config *schemas.ProjectConfig) {
	record, checks := f.record(), slices.Clone(f.Checks)
	for _, own := range config.Checks {
		if i := slices.Index(record.Checks, own.Name); i >= 0 {
			checks[i].Allow = own.Allow
		} else if !slices.Contains(config.Team.Checks, own.Name) {
			checks = append(checks, own)
		}
	}
	if record.Setup || config.Team.Setup {
		config.Worktrees.Setup, config.Worktrees.SetupTimeLimit = f.Setup, f.SetupTimeLimit
	}
	config.Checks, config.Team = checks, record
}

func (f teamFile) record() schemas.TeamRecord {
	return schemas.TeamRecord{Digest: f.digest, Checks: schemas.ProjectConfig{Checks: f.Checks}.CheckNames(), Setup: len(f.Setup) > 0}
}

// ShareChecks writes the project's checks and set-up command to the team's file, which is then trusted.
func ShareChecks(c *call.Call) error {
	_, err := EditProject(c, func(config *schemas.ProjectConfig) error {
		team := schemas.TeamChecks{Version: 1, Setup: config.Worktrees.Setup, SetupTimeLimit: config.Worktrees.SetupTimeLimit, Checks: slices.Clone(config.Checks)}
		for i := range team.Checks {
			team.Checks[i].Allow = nil
		}
		for _, check := range append([]schemas.Check{SetupOf(*config)}, team.Checks...) {
			if !slices.Equal(check.Command, c.RedactArgs(check.Command)) {
				return call.Invalid("the checks were not shared, since the command of %s holds a secret", check.Name).WithHint("have it read the secret from the environment instead")
			}
		}
		content, err := schemas.MarshalIndent(team)
		if err != nil {
			return err
		}
		config.Team = teamFile{TeamChecks: team, digest: teamDigest(content)}.record()
		if readTeamFile(c).digest == config.Team.Digest {
			return nil // Its comments stay.
		}
		return writeTeamFile(c, content)
	})
	return err
}

// writeTeamFile gives the file the modes of any other in the checkout. It follows no link, since the repository may have brought that.
func writeTeamFile(c *call.Call, content []byte) error {
	path := TeamPath(c)
	dir := filepath.Dir(path)
	if os.Mkdir(dir, 0o700) == nil {
		_ = c.Limits().SetMode(dir, 0o777) // Some file systems have no modes.
	}
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return call.Invalid("the checks were not shared, since %s is no plain folder", dir).WithHint("move it away, then run this again")
	}
	if err := platform.WriteFile(path, content, true); err != nil {
		return err
	}
	_ = c.Limits().SetMode(path, 0o666)
	return nil
}
