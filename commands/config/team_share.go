package config

import (
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
)

// ShareChecks writes the project's checks, set-up command and paths of tests to the team's file, which is then trusted.
func ShareChecks(c *call.Call) error {
	_, err := EditProject(c, func(config *schemas.ProjectConfig) error {
		team := schemas.TeamChecks{
			Version: 1, Setup: config.Worktrees.Setup, SetupTimeLimit: config.Worktrees.SetupTimeLimit,
			Checks: slices.Clone(config.Checks), Tests: config.Tests,
		}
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
		teamFile{TeamChecks: team, digest: teamDigest(content)}.noteIn(&config.Team)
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
	err := os.Mkdir(dir, 0o700)
	if err == nil {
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
