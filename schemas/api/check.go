package api

import "coordinate-agents/schemas"

// CheckAddInput adds a check to the project, or replaces the one of that name.
type CheckAddInput struct {
	Name      string            `json:"name" cli:"arg" help:"Name for the check, such as test."`
	Command   []string          `json:"command,omitempty" cli:"words" help:"The executable and its arguments, after --. No shell reads them. Leave them out to add --allow to a check that exists."`
	TimeLimit schemas.TimeLimit `json:"timeLimit,omitzero" flag:"time-limit,timeout" help:"Fail the check if it takes longer than this (default 15m)."`
	Dir       Folder            `json:"dir,omitzero" help:"The folder of the repository that it runs in (default: the one that you are in)."`
	Allow     []string          `json:"allow,omitempty" help:"A path that the confined check may read and write, or the port of a server of yours that it may use; / turns confinement off. Repeatable."`
}

// CheckRef picks one of the project's checks.
type CheckRef struct {
	Name string `json:"name" cli:"arg" help:"The check's name."`
}

// CheckRunInput picks work whose failed checks are to be run again.
type CheckRunInput struct {
	SubtaskRef
	Watch
}

// ChecksResult is the project's checks, in the order in which they run.
type ChecksResult struct {
	Checks []schemas.Check `json:"checks"`
	// Suggested are checks that fit the repository, and are not set.
	Suggested []SuggestedCheck `json:"suggested"`
	// SuggestedSetup is the set-up command that the checks seem to need, where none is set.
	SuggestedSetup []string `json:"suggestedSetup,omitempty"`
}

// SuggestedCheck is a check that a person might add. None runs until it is added.
type SuggestedCheck struct {
	schemas.Check
	// Because names what in the repository suggests it.
	Because string `json:"because"`
}
