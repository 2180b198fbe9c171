package apptest

// checkSchema requires the envelope to name its command.
func (r *Repo) checkSchema(envelope Envelope, data []byte) {
	r.T.Helper()
	if envelope.Command == "" {
		r.T.Errorf("no command in %s", data)
	}
}
