package schemas

// AdapterContractVersion is the one version of the Adapter Contract that this program speaks.
const AdapterContractVersion = 1

// AdapterRegistration is an external adapter in the user's configuration. It holds
// what the adapter said of itself, so that listing it runs none of its code.
type AdapterRegistration struct {
	ID           string       `json:"id"`
	Path         string       `json:"path"`
	Capabilities Capabilities `json:"capabilities,omitzero"`
	// SHA256 is of the file as it was registered. No other content is run.
	SHA256 string `json:"sha256,omitzero"`
}
