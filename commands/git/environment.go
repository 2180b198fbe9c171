package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WithoutLocation copies env without the variables that point Git at a
// particular repository or index, as are set while a hook runs.
func WithoutLocation(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		switch key, _, _ := strings.Cut(entry, "="); key {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
			"GIT_OBJECT_DIRECTORY", "GIT_CEILING_DIRECTORIES",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS":
			return true
		default:
			return false
		}
	})
}

// Ceiling is the variable that stops Git in dir from finding a repository above it.
func Ceiling(dir string) string { return "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir) }

// PrivateBin ends the name of the folder that holds a session's "git".
const PrivateBin = "coordinate-agents-git"

// WithoutPrivateBin copies env without any session's "git" on its PATH.
func WithoutPrivateBin(env []string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		if list, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			others := slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return strings.HasSuffix(dir, PrivateBin) })
			env[i] = "PATH=" + strings.Join(others, string(os.PathListSeparator))
		}
	}
	return env
}
