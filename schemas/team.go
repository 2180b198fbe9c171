package schemas

// TeamFolder is where a team commits its checks and its instructions for agents, from the top of the repository.
const TeamFolder = ".coordinate-agents"

// TeamChecksFile holds the team's checks.
const TeamChecksFile = TeamFolder + "/checks.json"

// TeamChecks is the content of TeamChecksFile. Nothing runs from that file: trusting it copies its commands into the project's configuration.
type TeamChecks struct {
	Version        int       `json:"version"`
	Setup          []string  `json:"setup,omitempty"`
	SetupTimeLimit TimeLimit `json:"setupTimeLimit,omitzero"`
	// Checks have no Allow, since only each person can widen a confinement on their machine.
	Checks []Check      `json:"checks"`
	Tests  TestSettings `json:"tests,omitzero"`
}

// TeamRecord is what a project remembers of the team's files that its user last decided on.
type TeamRecord struct {
	// Digest names the content of TeamChecksFile, and Instructions that of the files of instructions.
	Digest       string `json:"digest,omitzero"`
	Instructions string `json:"instructions,omitzero"`
	// Checks, Setup and TestPaths say what was taken from TeamChecksFile, and so goes when the file no longer has it.
	Checks    []string `json:"checks,omitempty"`
	Setup     bool     `json:"setup,omitzero"`
	TestPaths []string `json:"testPaths,omitempty"`
}
