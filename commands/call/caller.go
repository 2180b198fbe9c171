package call

import (
	"cmp"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// Caller is who asks for something. It never changes.
type Caller struct {
	Actor schemas.Actor
	// Root is the working tree that the client is in.
	Root string
	Env  []string
	// UnderAgent is true if a session, or a check of this repository, is among the client's ancestors.
	UnderAgent bool
	redactor   func() *redact.Redactor
}

// NewCaller returns a caller whose text is redacted by the secrets in env.
func NewCaller(actor schemas.Actor, root string, env []string, underAgent bool) Caller {
	redactor := sync.OnceValue(func() *redact.Redactor { return redact.New(env) })
	return Caller{Actor: actor, Root: root, Env: env, UnderAgent: underAgent, redactor: redactor}
}

// Redact masks secrets in text that is about to be recorded.
func (c Caller) Redact(text string) string {
	if text == "" {
		return ""
	}
	return c.redactor().String(text)
}

// RedactError gives nil for no error.
func (c Caller) RedactError(err error) *schemas.Error {
	known := wording.Failure(schemas.AsError(err))
	if known != nil {
		known.Message, known.Details = c.Redact(known.Message), c.Redact(known.Details)
	}
	return known
}

// RedactArgs masks secrets in arguments, also where a flag names the secret and
// the next argument is its value.
func (c Caller) RedactArgs(args []string) []string {
	masked := slices.Clone(args)
	for i, arg := range args {
		masked[i] = c.Redact(arg)
		if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !strings.HasPrefix(arg, "{") {
			if pair := args[i-1] + "=" + arg; masked[i] == arg && c.Redact(pair) != pair {
				masked[i] = "[REDACTED]"
			}
		}
	}
	return masked
}

// Limits are the caller's umask and resource limits.
func (c Caller) Limits() platform.Limits { return platform.LimitsIn(c.Env) }

// FromRoot makes whole a path that starts at the caller's working tree.
func (c Caller) FromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Root, path)
}

// UserHome is the caller's home, not the daemon's.
func (c Caller) UserHome() string {
	home := cmp.Or(adapters.Getenv(c.Env, "COORDINATE_AGENTS_HOME"), adapters.Getenv(c.Env, "HOME"))
	if home == "" {
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	return c.FromRoot(home)
}
