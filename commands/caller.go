package commands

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
	actor schemas.Actor
	// root is the working tree that the client is in.
	root string
	env  []string
	// underAgent is true if a session, or a check of this repository, is among the client's ancestors.
	underAgent bool
	redactor   func() *redact.Redactor
}

func newCaller(actor schemas.Actor, root string, env []string, underAgent bool) Caller {
	redactor := sync.OnceValue(func() *redact.Redactor { return redact.New(env) })
	return Caller{actor: actor, root: root, env: env, underAgent: underAgent, redactor: redactor}
}

// redact masks secrets in text that is about to be recorded.
func (c Caller) redact(text string) string {
	if text == "" {
		return ""
	}
	return c.redactor().String(text)
}

// redactError gives nil for no error.
func (c Caller) redactError(err error) *schemas.Error {
	known := wording.Failure(schemas.AsError(err))
	if known != nil {
		known.Message, known.Details = c.redact(known.Message), c.redact(known.Details)
	}
	return known
}

// redactArgs masks secrets in arguments, also where a flag names the secret and
// the next argument is its value.
func (c Caller) redactArgs(args []string) []string {
	masked := slices.Clone(args)
	for i, arg := range args {
		masked[i] = c.redact(arg)
		if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !strings.HasPrefix(arg, "{") {
			if pair := args[i-1] + "=" + arg; masked[i] == arg && c.redact(pair) != pair {
				masked[i] = "[REDACTED]"
			}
		}
	}
	return masked
}

func (c Caller) limits() platform.Limits { return platform.LimitsIn(c.env) }

func (c Caller) fromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.root, path)
}

// userHome is the caller's home, not the daemon's.
func (c Caller) userHome() string {
	home := cmp.Or(adapters.Getenv(c.env, "COORDINATE_AGENTS_HOME"), adapters.Getenv(c.env, "HOME"))
	if home == "" {
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	if !filepath.IsAbs(home) {
		home = filepath.Join(c.root, home)
	}
	return home
}
