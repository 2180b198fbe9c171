package projections

import "coordinate-agents/schemas"

// retryIDsMax bounds the IDs that clients made up. They serve only to retry a
// call across a daemon restart, so old ones are of no use.
const retryIDsMax = 1024

// Requests remembers calls by their request IDs. IDs that users chose are kept
// for good.
type Requests struct {
	ByID     map[string]Request
	RetryIDs []string
}

// Request points at what a call left in the journal.
type Request struct {
	Fingerprint string `json:",omitzero"`
	// First is the message with the call's first events.
	First uint64
	// Answer is the message with its RequestCompleted, or 0.
	Answer uint64 `json:",omitzero"`
}

func (r *Requests) begin(mark schemas.RequestMark, message uint64) {
	r.ByID[mark.ID] = Request{Fingerprint: mark.Fingerprint, First: message}
	if mark.Fingerprint != "" {
		return
	}
	r.RetryIDs = append(r.RetryIDs, mark.ID)
	if len(r.RetryIDs) > retryIDsMax {
		delete(r.ByID, r.RetryIDs[0])
		r.RetryIDs = r.RetryIDs[1:]
	}
}

func (r *Requests) complete(id string, message uint64) {
	request := r.ByID[id]
	request.Answer = message
	r.ByID[id] = request
}
