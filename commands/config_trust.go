package commands

import (
	"cmp"

	"coordinate-agents/schemas"
)

// shortDigest names the file's content for a person.
func (f projectFile) shortDigest() string { return f.fingerprint[max(0, len(f.fingerprint)-12):] }

// projectToTrust reads the configuration, unless that has changed since the caller was asked to read it.
func (c *Call) projectToTrust(named string) (project, error) {
	meant := cmp.Or(named, c.lastShown(configSubject))
	p, err := c.readProject()
	if err == nil && p.distrust != nil && meant != "" && meant != p.shortDigest() {
		return p, schemas.Errorf(schemas.CodeConfigUntrusted, "nothing was trusted: %s has changed since you were asked to read it", c.rt.repo.ConfigPath()).
			WithHint("read it again, then run \"coordinate-agents config trust --digest %s\"", p.shortDigest())
	}
	c.noteShown(configSubject, "")
	return p, err
}
