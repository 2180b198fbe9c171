package validate

import (
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// TeamChecks reads and checks the checks that a team has committed.
func TeamChecks(doc schemas.Document) (schemas.TeamChecks, error) {
	team, report := document.Decode[schemas.TeamChecks](doc, configFormat("version"))
	c := checker{report}
	if team.Version == 0 {
		team.Version = formatVersion
	}
	if c.configVersion(team.Version) {
		c.commandLine("setup", "the set-up command", team.Setup)
		c.timeLimit("setupTimeLimit", team.SetupTimeLimit)
		c.checks(schemas.ProjectConfig{Checks: team.Checks, Tests: team.Tests})
		for i, check := range team.Checks {
			if len(check.Allow) > 0 {
				c.Addf(document.Path("checks").Index(i).Field("allow"), "a team's file cannot widen a confinement; each person runs `coordinate-agents check add %s --allow PATH`", check.Name)
			}
		}
	}
	return team, c.configFailure("file of the team's checks", team.Version)
}
