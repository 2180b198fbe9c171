package api

import (
	"strings"

	"coordinate-agents/schemas"
)

// AdapterKind says how an adapter is run.
type AdapterKind string

// The kinds of adapter.
const (
	AdapterBuiltin    AdapterKind = "built-in"
	AdapterModule     AdapterKind = "module"
	AdapterExecutable AdapterKind = "executable"
)

// ListedAdapter is an adapter with where it comes from.
type ListedAdapter struct {
	AdapterInfo
	Kind AdapterKind `json:"kind"`
	Path string      `json:"path,omitzero"`
	// Problem says why a registered file would not be run.
	Problem string `json:"problem,omitzero"`
}

// LaunchMode says whether an agent is started again when it has new mail.
type LaunchMode string

// The launch modes.
const (
	LaunchOneShot       LaunchMode = "one-shot"
	LaunchBusSupervised LaunchMode = "bus-supervised"
)

// LaunchPolicy is an adapter's answer to launchPolicy.
type LaunchPolicy struct {
	Mode           LaunchMode `json:"mode"`
	PollIntervalMs *int       `json:"pollIntervalMs,omitzero"`
}

// IDOrPath is an adapter's ID or its file. A door makes a path absolute before it is sent.
type IDOrPath string

// IsPath reports whether it holds what no ID can.
func (n IDOrPath) IsPath() bool { return strings.ContainsAny(string(n), "/.") }

// AdapterRegisterInput names the file of an external adapter.
type AdapterRegisterInput struct {
	File schemas.Path `json:"file" cli:"arg" help:"A .mjs, .js or .cjs module, or an executable, on this machine."`
}

// AdapterRef names an adapter.
type AdapterRef struct {
	Adapter IDOrPath `json:"adapter" flag:"adapter,id,file" cli:"arg" help:"The adapter's ID, or its file."`
}

// AdapterConformanceInput names an adapter to try.
type AdapterConformanceInput struct {
	AdapterRef
	Args []string `json:"args,omitzero" cli:"json" help:"The stand-in agent's configured arguments, as a JSON array (default: none)."`
}

// AdapterListResult lists the built-in adapters, and then the user's.
type AdapterListResult struct {
	Adapters       []ListedAdapter `json:"adapters"`
	UserConfigPath string          `json:"userConfigPath"`
}

// AdapterRegisterResult is an adapter that agents can now use.
type AdapterRegisterResult struct {
	Adapter ListedAdapter `json:"adapter"`
	// Changed is false if this very content was registered already.
	Changed bool `json:"changed"`
	AdapterListResult
}

// AdapterRemoveResult is an adapter that is no longer registered.
type AdapterRemoveResult struct {
	Adapter ListedAdapter `json:"adapter"`
	// UsedBy lists this project's agents that still name it.
	UsedBy []schemas.AgentID `json:"usedBy"`
	AdapterListResult
}

// AdapterConformanceResult is what the conformance kit found.
type AdapterConformanceResult struct {
	Adapter ListedAdapter     `json:"adapter"`
	Cases   []ConformanceCase `json:"cases"`
}

// ConformanceCase is one check of the kit.
type ConformanceCase struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Reason string `json:"reason,omitzero"`
	// Details is what the adapter printed as it failed.
	Details string `json:"details,omitzero"`
}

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
	// Problem is Details without the Hint, and is set with that.
	Problem string `json:"-"`
	// Warning is set when the executable exists but did not tell its version.
	Warning string `json:"warning,omitzero"`
}

// AdapterInfo describes an adapter to outside programs.
type AdapterInfo struct {
	ID              string               `json:"id"`
	ContractVersion int                  `json:"contractVersion"`
	Capabilities    schemas.Capabilities `json:"capabilities"`
}
