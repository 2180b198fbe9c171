package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/validate"
)

// shortDigest names the file's content for a person.
func (f projectFile) shortDigest() string { return f.fingerprint[max(0, len(f.fingerprint)-12):] }

// ProjectToTrust reads the configuration, unless that has changed since the caller was asked to read it.
func ProjectToTrust(c *call.Call, named string) (Project, error) {
	meant := cmp.Or(named, c.LastShown(call.ConfigSubject))
	p, err := ReadProject(c)
	if err == nil && p.Distrust != nil && !p.TeamUndecided() && meant != "" && meant != p.shortDigest() {
		return p, schemas.Errorf(schemas.CodeConfigUntrusted, "nothing was trusted: %s has changed since you were asked to read it", c.Repo.ConfigPath()).
			WithHint("read it again, then run \"coordinate-agents config trust --digest %s\"", p.shortDigest())
	}
	c.NoteShown(call.ConfigSubject, "")
	return p, err
}

// vet says why a configuration that differs from the recorded one may not be
// the user's own doing.
func vet(c *call.Call, file projectFile) (distrust, err error) {
	var recorded, exposed, attended bool
	store.View(c.Store, func(s *projections.State) bool {
		recorded, exposed = s.Config.Fingerprint == file.fingerprint, s.Config.Distrusted || s.SessionsIn(c.Repo.Home) != nil
		attended = len(s.LiveSessions)+len(s.CheckDirs) > 0
		return true
	})
	why := ""
	switch {
	case recorded:
	case file.links != nil:
		why = "lies behind a symbolic link (" + strings.Join(file.links, ", ") + ")"
	case file.Missing, file.kept:
	case exposed, c.AnyLaunched():
		why = "changed while an agent had the checkout"
	case attended && changesChecks(c, file):
		why = "had its checks, its set-up command or tests.paths changed while an agent was at work"
	case c.Repo.Home != c.Repo.Common:
		tracked, err := c.Git().Checkout(c.Repo.Home).Tracks(c.Life, filepath.Base(c.Repo.BusDir()))
		if err != nil {
			return nil, err
		}
		if tracked {
			why = "is tracked by Git, so it may be somebody else's"
		}
	}
	if why == "" {
		return nil, nil
	}
	c.NoteShown(call.ConfigSubject, file.shortDigest())
	return schemas.Errorf(schemas.CodeConfigUntrusted, "%s %s; nothing is run or written until you trust it", c.Repo.ConfigPath(), why).
		Because(schemas.Cause{Kind: schemas.CauseConfigUntrusted, Digest: file.shortDigest()}), nil
}

// TrustedProject is ReadProject for a call that will run or write something.
func TrustedProject(c *call.Call) (Project, error) {
	p, err := ReadProject(c)
	return p, cmp.Or(err, p.Distrust)
}

// Tampered reports whether the file differs from the recorded one: at all
// for an agent that had the checkout, and for any other in what judges its work.
// The caller holds the configuration's lock.
func Tampered(c *call.Call, inCheckout bool) bool {
	file, err := readProjectFile(c)
	differs := store.View(c.Store, func(s *projections.State) bool {
		return !s.Config.Distrusted && (err != nil || (!file.Missing && !file.kept && file.fingerprint != s.Config.Fingerprint))
	})
	return differs && (inCheckout || err == nil && changesChecks(c, file))
}

// changesChecks reports whether a file has other checks, set-up, paths of tests or hooks than the trusted one, or confines them otherwise.
func changesChecks(c *call.Call, file projectFile) bool {
	config, err := validate.ProjectConfig(schemas.Document{Bytes: file.content})
	trusted := TrustedSettings(c)
	same := func(a, b schemas.Check) bool {
		return a.Name == b.Name && a.Dir == b.Dir && slices.Equal(a.Command, b.Command) && slices.Equal(a.Allow, b.Allow)
	}
	return err == nil && (!slices.EqualFunc(config.Checks, trusted.Checks, same) || !same(SetupOf(config), SetupOf(trusted)) ||
		!slices.Equal(config.Tests.Paths, trusted.Tests.Paths) ||
		config.Git.HooksOnCommits() != trusted.Git.HooksOnCommits() || config.Git.HooksOnLanding() != trusted.Git.HooksOnLanding())
}

// TrustedSettings is Runtime.Settings with the checks and the set-up command unmasked, to be run.
func TrustedSettings(c *call.Call) schemas.ProjectConfig {
	recorded := c.Settings()
	if len(recorded.Checks)+len(recorded.Worktrees.Setup) == 0 {
		return recorded
	}
	content, err := ReadConfigFile(keptConfigPath(c))
	if kept, invalid := validate.ProjectConfig(schemas.Document{Bytes: content}); err == nil && invalid == nil {
		return kept
	}
	return recorded
}

// DistrustEdits records that the configuration has changed under a launched agent's hands, if it has.
func DistrustEdits(c *call.Call) {
	defer c.Locks.Lock(Lock)()
	if Tampered(c, true) {
		c.Detached().RecordEvents(decide.Note(schemas.ConfigDistrusted{}))
	}
}
