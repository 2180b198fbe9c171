package call

import (
	"os"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/git"
)

// The letters, digits and lengths that names and keys may have.
const (
	Alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	KeyBytesMax  = 512
	TypeBytesMax = 64
)

// UsersOwnPrefix begins the variable that keeps the user's value of one that shellVariables replaces.
const UsersOwnPrefix = "COORDINATE_AGENTS_USERS_"

// withoutSessionsShell undoes shellVariables.
func withoutSessionsShell(env []string) []string {
	restored := git.WithoutPrivateBin(env)
	for _, entry := range env {
		users, kept := strings.CutPrefix(entry, UsersOwnPrefix)
		if !kept {
			continue
		}
		name, value, _ := strings.Cut(users, "=")
		restored = slices.DeleteFunc(restored, func(other string) bool { return other == entry || strings.HasPrefix(other, name+"=") })
		if value != "" {
			restored = append(restored, users)
		}
	}
	return restored
}

// The variables that a session starts with.
const (
	EnvRoot    = "COORDINATE_AGENTS_ROOT"
	EnvSession = "COORDINATE_AGENTS_SESSION"
	EnvBrief   = "COORDINATE_AGENTS_BRIEF"
)

// EnvCheck marks a check or a set-up command, and names the repository's main working tree.
const EnvCheck = "COORDINATE_AGENTS_CHECK"

// WithoutSession copies env without what marks a process as part of a session,
// of another agent CLI, or of a running Git command.
func WithoutSession(env []string) []string {
	return slices.DeleteFunc(git.WithoutLocation(adapters.WithoutNestingMarkers(withoutSessionsShell(env))), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return key == EnvRoot || key == EnvSession || key == EnvBrief || key == "COORDINATE_AGENTS_INSTANCE"
	})
}

// LastOfEach keeps the last value of each variable, and drops an empty PATH
// entry, which would mean the working directory.
func LastOfEach(env []string) []string {
	seen := map[string]bool{}
	var kept []string
	for _, entry := range slices.Backward(env) {
		if key, _, _ := strings.Cut(entry, "="); !seen[key] {
			if key == "PATH" {
				entry = strings.TrimSuffix(entry, string(os.PathListSeparator))
			}
			seen[key], kept = true, append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
