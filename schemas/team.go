package schemas

// TeamChecksFile is where a team commits its checks, from the top of the repository.
const TeamChecksFile = ".coordinate-agents/checks.json"

// TeamChecks is the content of TeamChecksFile. Nothing runs from that file: trusting it copies its commands into the project's configuration.
type TeamChecks struct {
	Version        int       `json:"version"`
	Setup          []string  `json:"setup,omitempty"`
	SetupTimeLimit TimeLimit `json:"setupTimeLimit,omitzero"`
	// Checks have no Allow, since only each person can widen a confinement on their machine.
	Checks []Check `json:"checks"`
}

// TeamRecord is what a project remembers of the TeamChecksFile that its user last decided on.
type TeamRecord struct {
	Digest string `json:"digest"`
	// Checks and Setup say what was taken from the file, and so goes when the file no longer has it.
	Checks []string `json:"checks,omitempty"`
	Setup  bool     `json:"setup,omitzero"`
}
