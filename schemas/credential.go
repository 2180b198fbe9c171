package schemas

import "fmt"

// Credential is the place of a vendor's token or a private key that work adds. It never holds the value.
type Credential struct {
	Kind string `json:"kind"`
	// Path is empty for a commit's message.
	Path string `json:"path"`
	Line int    `json:"line"`
	// Commit is set where the last commit's files do not have it, but the history does.
	Commit Commit `json:"commit,omitzero"`
}

// Place words where it is.
func (c Credential) Place() string {
	switch {
	case c.Path == "":
		return "the message of commit " + c.Commit.Short()
	case c.Commit != "":
		return fmt.Sprintf("%s:%d of commit %s", c.Path, c.Line, c.Commit.Short())
	default:
		return fmt.Sprintf("%s:%d", c.Path, c.Line)
	}
}

func (c Credential) String() string { return c.Kind + " in " + c.Place() }
