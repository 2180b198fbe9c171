package api

import "coordinate-agents/schemas"

// ClusterInput says how to reach one journal on a NATS cluster.
type ClusterInput struct {
	URL         string       `json:"url,omitzero" help:"The cluster's servers, such as tls://a:4222,tls://b:4222."`
	Name        string       `json:"name,omitzero" help:"The journal's name on the cluster."`
	Credentials schemas.Path `json:"credentials,omitzero" help:"A .creds file, an NKey seed, or a file with one line USER:PASSWORD."`
	TLSCA       schemas.Path `json:"tlsCa,omitzero" flag:"tls-ca" help:"Certificates that vouch for the servers (default: the system's)."`
	TLSCert     schemas.Path `json:"tlsCert,omitzero" flag:"tls-cert" help:"A client certificate, if the servers ask for one."`
	TLSKey      schemas.Path `json:"tlsKey,omitzero" flag:"tls-key" help:"That certificate's key."`
}

// JournalMoveInput says where a journal is to be.
type JournalMoveInput struct {
	To       string `json:"to" cli:"arg" help:"cluster, which is the one that journal.url names, or local."`
	TakeOver bool   `json:"takeOver,omitzero" help:"Make this the coordinator although another checkout has agents at work, or another history. Their work is interrupted."`
	FromCopy bool   `json:"fromCopy,omitzero" help:"Move to local without asking the cluster, from the safety copy. What others have appended since is left behind."`
}

// JournalMoveResult is a journal that was found whole in its new place.
type JournalMoveResult struct {
	JournalResult
	To string `json:"to"`
}
