package config

import (
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
)

// TeamUndecided reports whether the team's checks or instructions are new to the user, and are all that stands in the way.
func (p Project) TeamUndecided() bool { return p.team.digest != "" || p.instructions != "" }

// vetTeam distrusts the team's checks, and after those its instructions, until the user has decided on them.
func (p *Project) vetTeam(c *call.Call) {
	file := readTeamFile(c)
	if file.digest != "" && file.digest != p.Team.Digest {
		p.team, p.Distrust = file, file.refusal(TeamPath(c), p.Team)
		return
	}
	paths := TeamInstructions(c)
	digest := instructionsDigest(paths)
	if digest != "" && digest != p.Team.Instructions {
		const message = "the team's instructions for agents are new to you, or have changed; nothing is run or written until you trust them:\n%s"
		p.instructions = digest
		p.Distrust = schemas.Errorf(schemas.CodeConfigUntrusted, message, strings.Join(paths, "\n")).
			Because(schemas.Cause{Kind: schemas.CauseTeamInstructionsUntrusted, Digest: digest})
	}
}

// refusal shows every command and pattern, so that the user need not open the file.
func (f teamFile) refusal(path string, known schemas.TeamRecord) error {
	if f.fault != nil {
		return schemas.AsError(f.fault).Because(schemas.Cause{Kind: schemas.CauseTeamChecksFaulty, Digest: f.digest})
	}
	news := "has checks that you have not trusted"
	if known.Digest != "" {
		news = "has changed since you last read it"
	}
	var lines []string
	if len(f.Setup) > 0 {
		lines = append(lines, schemas.SetupName+": "+schemas.ShellLine(f.Setup...))
	}
	for _, check := range f.Checks {
		lines = append(lines, check.Name+": "+check.Line())
	}
	if len(f.Checks) == 0 {
		lines = append(lines, "it has no checks")
	}
	if len(f.Tests.Paths) > 0 {
		lines = append(lines, "tests.paths: "+schemas.ShellLine(f.Tests.Paths...))
	}
	return schemas.Errorf(schemas.CodeConfigUntrusted, "%s %s; nothing is run or written until you decide on it:\n%s", path, news, strings.Join(lines, "\n")).
		Because(schemas.Cause{Kind: schemas.CauseTeamChecksUntrusted, Digest: f.digest})
}

// DecideOnTeam trusts the team's instructions or takes its checks into the project. With keepOwn it only notes that the checks were read.
// digest must name the content as it is now, since only a refusal that has shown the content gives that name.
func DecideOnTeam(c *call.Call, digest string, keepOwn bool) (schemas.ProjectConfig, error) {
	defer c.Locks.Lock(Lock)()
	p, err := readProjectLocked(c)
	if err != nil {
		return p.ProjectConfig, err
	}
	if !p.TeamUndecided() || digest != schemas.AsError(p.Distrust).Cause.Digest {
		return p.ProjectConfig, p.Distrust
	}
	return editLocked(c, p, "trust", func(config *schemas.ProjectConfig) error {
		switch {
		case p.instructions != "" && keepOwn:
			return call.Invalid("--keep-own is for the team's checks, and cannot turn its instructions off").
				WithHint("to do without the instructions, delete their files and commit that")
		case p.instructions != "":
			config.Team.Instructions = digest
		case keepOwn:
			teamFile{digest: digest}.noteIn(&config.Team)
		case p.team.fault != nil:
			return p.Distrust
		default:
			p.team.mergeInto(config)
		}
		return nil
	})
}

// mergeInto replaces what came from an earlier file, and checks of the same names.
// The user's other checks and paths of tests stay, as does what they have allowed.
func (f teamFile) mergeInto(config *schemas.ProjectConfig) {
	earlier := config.Team
	f.noteIn(&config.Team)
	checks := slices.Clone(f.Checks)
	for _, own := range config.Checks {
		if i := slices.Index(config.Team.Checks, own.Name); i >= 0 {
			checks[i].Allow = own.Allow
		} else if !slices.Contains(earlier.Checks, own.Name) {
			checks = append(checks, own)
		}
	}
	paths := slices.Clone(f.Tests.Paths)
	for _, own := range config.Tests.Paths {
		if !slices.Contains(paths, own) && !slices.Contains(earlier.TestPaths, own) {
			paths = append(paths, own)
		}
	}
	config.Checks, config.Tests.Paths = checks, paths
	if config.Team.Setup || earlier.Setup {
		config.Worktrees.Setup, config.Worktrees.SetupTimeLimit = f.Setup, f.SetupTimeLimit
	}
}

// noteIn records the file as read, and its content as the team's.
func (f teamFile) noteIn(record *schemas.TeamRecord) {
	record.Digest = f.digest
	record.Checks = schemas.ProjectConfig{Checks: f.Checks}.CheckNames()
	record.Setup = len(f.Setup) > 0
	record.TestPaths = f.Tests.Paths
}
