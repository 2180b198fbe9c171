package schemas

import "regexp"

// Cluster says how to reach one journal on a NATS cluster. It names files, and holds no secret itself.
type Cluster struct {
	URL         string `json:"url,omitzero"`
	Name        string `json:"name,omitzero"`
	Credentials Path   `json:"credentials,omitzero"`
	TLSCA       Path   `json:"tlsCa,omitzero"`
	TLSCert     Path   `json:"tlsCert,omitzero"`
	TLSKey      Path   `json:"tlsKey,omitzero"`
}

// ClusterSettings are a repository's. They lie beside its journal, since they are needed to read that.
type ClusterSettings struct {
	Cluster
	// WorkerCredentials reach the workers, where those are in another account than the journal.
	WorkerCredentials Path `json:"workerCredentials,omitzero"`
	// WorkerSilence is how long a worker may be silent before its work counts as interrupted.
	WorkerSilence TimeLimit `json:"workerSilence,omitzero"`
	// AllowUnsynced accepts servers that acknowledge a write before it is on disk.
	AllowUnsynced bool `json:"allowUnsynced,omitzero"`
	// Repository is the first commit of the history, which tells an unrelated repository that has chosen the same name.
	Repository Commit `json:"repository,omitzero"`
	// InUse is true while the journal is on the cluster.
	InUse bool `json:"inUse,omitzero"`
}

// ClusterNameRule says what ValidClusterName accepts.
const ClusterNameRule = "use up to 64 letters, digits, - and _"

// ValidClusterName reports whether a journal's or a worker's name may be part of a subject.
func ValidClusterName(name string) bool {
	return name != "" && len(name) <= 64 && ClusterName(name) == name
}

// ClusterName makes a valid name of a folder's or a machine's.
func ClusterName(text string) string {
	name := regexp.MustCompile(`[^A-Za-z0-9_-]+`).ReplaceAllString(text, "-")
	return name[:min(len(name), 64)]
}

// LeaseTaken is the first event of a daemon whose predecessor did not give the lease
// up. Each append names the one before it, so from here on that one's are refused.
type LeaseTaken struct {
	Holder string `json:"holder"`
	From   string `json:"from"`
}

// Path is a file name that a door makes absolute before it is sent.
type Path string
