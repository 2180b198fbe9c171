package api

import "coordinate-agents/schemas"

// Agent is an AgentRef with its arguments.
type Agent struct {
	schemas.AgentRef
	Args        []string `json:"args"`
	VersionArgs []string `json:"versionArgs,omitzero"`
}

// Detection is what looking for an executable found.
type Detection struct {
	Available       bool             `json:"available"`
	ResolvedCommand schemas.Optional `json:"resolvedCommand"`
	Version         schemas.Optional `json:"version"`
	Code            schemas.Code     `json:"code,omitzero"`
	Details         string           `json:"details,omitzero"`
	// Hint is the next step, with which Details then ends.
	Hint string `json:"hint,omitzero"`
	// Warning is set when the executable exists but did not tell its version.
	Warning string `json:"warning,omitzero"`
}

// AdapterInfo describes an adapter to outside programs.
type AdapterInfo struct {
	ID              string               `json:"id"`
	ContractVersion int                  `json:"contractVersion"`
	Capabilities    schemas.Capabilities `json:"capabilities"`
}
