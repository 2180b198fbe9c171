package api

import "coordinate-agents/schemas"

// InitInput sets a repository up. Without Yes it only proposes.
type InitInput struct {
	Yes         bool            `json:"yes,omitzero" help:"Try and save what is proposed, without asking."`
	Planner     schemas.AgentID `json:"planner,omitzero" help:"Agent that plans (default: the implementer)."`
	Implementer schemas.AgentID `json:"implementer,omitzero" help:"Agent that implements (default: the first that is installed)."`
	Reviewer    schemas.AgentID `json:"reviewer,omitzero" help:"Agent that reviews (default: one from another vendor than the implementer)."`
	Remember    bool            `json:"remember,omitzero" help:"Make these roles the ones that your other repositories start with, in place of those that you chose before."`
	Skip        []string        `json:"skip,omitempty" help:"Leave out a proposed check, by its name, or \"setup\" for the set-up command. Repeatable."`
	Try         *bool           `json:"try,omitzero" help:"Run the checks on HEAD, and adopt only those that pass (default true)."`
	Share       bool            `json:"share,omitzero" help:"Also write the checks, the set-up command and tests.paths to .coordinate-agents/checks.json, for your team."`
}

// InitResult is what was found, and what was made of it.
type InitResult struct {
	// Saved is false for a proposal, which has run and changed nothing.
	Saved bool `json:"saved"`
	// Agents are those that are installed, and any other that has a role.
	Agents   []CheckedAgent   `json:"agents"`
	Workflow schemas.Workflow `json:"workflow"`
	// Remembered is true if the roles went into the user's configuration too.
	Remembered bool `json:"remembered"`
	// Commit is HEAD.
	Commit schemas.Commit `json:"commit"`
	// Checks begin with the set-up command, if there is one.
	Checks []InitCheck `json:"checks"`
	// Suggested and SuggestedSetup fit a project that has its checks already, and are left to the person.
	Suggested      []SuggestedCheck `json:"suggested,omitempty"`
	SuggestedSetup []string         `json:"suggestedSetup,omitempty"`
	// Instructions are the team's files of instructions for agents.
	Instructions []string `json:"instructions,omitempty"`
	// TeamPath is where the team's checks are, or would be. Shared is true if that file is there.
	TeamPath          string   `json:"teamPath"`
	Shared            bool     `json:"shared"`
	UserConfigPath    string   `json:"userConfigPath"`
	ProjectConfigPath string   `json:"projectConfigPath"`
	Warnings          []string `json:"warnings,omitempty"`
}

// InitCheck is a check or the set-up command, and what became of it.
type InitCheck struct {
	schemas.Check
	State InitState `json:"state"`
	// Because names what in the repository suggests it.
	Because string `json:"because,omitzero"`
	// Omission says why a check is left out.
	Omission InitOmission `json:"omission,omitzero"`
	// Result is absent if it was not run.
	Result *schemas.CheckResult `json:"result,omitzero"`
	// Cause is set for a failure that lies outside the commit.
	Cause schemas.Cause `json:"cause,omitzero"`
}

// InitState says whether the project has a check.
type InitState string

// The states. InitKept is for what the project had already.
const (
	InitKept     InitState = "kept"
	InitProposed InitState = "proposed"
	InitAdopted  InitState = "adopted"
	InitLeftOut  InitState = "left-out"
)

// Values lists the states.
func (InitState) Values() []InitState {
	return []InitState{InitKept, InitProposed, InitAdopted, InitLeftOut}
}

// InitOmission is why a proposal is left out.
type InitOmission string

// The reasons. InitRepeats is for a target of make whose toolchain has a check of that name,
// and InitSuperseded for a command that the user has set while it was tried.
const (
	InitSkipped    InitOmission = "skipped"
	InitFails      InitOmission = "fails"
	InitSetupFails InitOmission = "setup-fails"
	InitRepeats    InitOmission = "repeats"
	InitSuperseded InitOmission = "superseded"
)

// Values lists the reasons.
func (InitOmission) Values() []InitOmission {
	return []InitOmission{InitSkipped, InitFails, InitSetupFails, InitRepeats, InitSuperseded}
}

// LeaveOut keeps a proposal from being adopted.
func (c *InitCheck) LeaveOut(why InitOmission) { c.State, c.Omission = InitLeftOut, why }

// InitSetupName is the set-up command's name in InitInput.Skip.
const InitSetupName = "setup"

// SkipName is the check's name in InitInput.Skip.
func (c InitCheck) SkipName() string {
	if c.Name == schemas.SetupName {
		return InitSetupName
	}
	return c.Name
}

// Failed reports whether the command was run and did not pass.
func (c InitCheck) Failed() bool { return c.Result != nil && !c.Result.Passed }
