package confine

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
)

// Everything is the path whose access stands for no confinement at all.
const Everything = "/"

const (
	refusalWords = `(?i)permission denied|operation not permitted|read-only file system|\bE(ACCES|PERM|ROFS)\b|AccessDenied`
	absenceWords = `(?i)no such file|directory nonexistent|\bENOENT\b`
	// namedPaths matches an absolute path, which has blanks only between quotes.
	namedPaths = "['\"‘`](/[^'\"’`\n]+)['\"’`]|(?:^|[\\s(=]|unix:/{0,2})(/[^\\s:;,'\"()]+)"
	// linesBack is how far before its cause an error may name its path.
	linesBack = 3
)

// Denial is something that a policy withheld from a command which failed.
type Denial struct {
	Path string
	// Allow is the path to allow so that the command gets it, and is made first if Missing.
	Allow   string
	Missing bool
}

// Denied finds what a failed command was refused. No mechanism reports that to an ordinary
// user, so it takes paths from the command's errors, and keeps the first that p does withhold.
func (p Policy) Denied(output string, env []string) (Denial, bool) {
	refusal := regexp.MustCompile(refusalWords)
	absence := regexp.MustCompile(absenceWords)
	paths := regexp.MustCompile(namedPaths)
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		refused := refusal.MatchString(line)
		if !refused && !absence.MatchString(line) || strings.Contains(strings.ToLower(line), "warn") {
			continue
		}
		named := paths.FindAllStringSubmatch(line, -1)
		if named == nil {
			named = paths.FindAllStringSubmatch(strings.Join(lines[max(0, i-linesBack):i], "\n"), -1)
		}
		if named == nil {
			continue
		}
		// The first path in a line is often the script that complains.
		last := named[len(named)-1]
		path := platform.RealPath(filepath.Clean(cmp.Or(last[1], last[2])))
		if refused && p.withholds(path) || p.At(path) == Hidden && platform.Exists(path) {
			return denialOf(path, line, adapters.Getenv(env, "HOME")), true
		}
	}
	return p.deniedByName(output, env)
}

// withholds reports whether p, and not the file's own mode, is what refuses path.
func (p Policy) withholds(path string) bool {
	access := p.At(path)
	// What has no part on the disk is more likely the path of a URL.
	there := existingPart(path)
	writable := platform.Writable(there) || there == path && platform.Writable(filepath.Dir(there))
	return access == Hidden || access != Write && there != Everything && writable
}

// deniedByName knows the errors that name no path.
func (p Policy) deniedByName(output string, env []string) (Denial, bool) {
	for _, sign := range []struct{ words, path string }{
		{`(?i)connect to the docker|valid docker environment|working container runtime|fetching server API version`, dockerSocket(env)},
		{`Permission denied \(publickey|Host key verification failed`, inHome(env, "", ".ssh")},
		{`npm (error|ERR!) code (E401|E403|ENEEDAUTH)|ERR_PNPM_FETCH_401`, inHome(env, "", ".npmrc")},
		{`fatal: could not read Username for`, Everything},
		{`"no new privileges"|effective uid is not 0|No usable sandbox|Xvfb failed to start|Missing X server`, Everything},
	} {
		path := platform.RealPath(sign.path)
		if platform.Exists(sign.path) && (sign.path == Everything || p.At(path) == Hidden) && regexp.MustCompile(sign.words).MatchString(output) {
			return Denial{Path: sign.path, Allow: sign.path}, true
		}
	}
	return Denial{}, false
}

// denialOf picks what to allow for path: in the user's home the tool's whole folder,
// so that its next file is not refused in turn.
func denialOf(path, line, home string) Denial {
	denial := Denial{Path: path, Allow: existingPart(path)}
	home = platform.RealPath(home)
	if !platform.Inside(home, path) || path == home {
		return denial
	}
	shared := []string{".", ".cache", ".config", ".local", ".local/share", ".local/state", "Library", "Library/Caches", "Library/Application Support"}
	own, _ := filepath.Rel(home, path)
	for !slices.Contains(shared, filepath.ToSlash(filepath.Dir(own))) {
		own = filepath.Dir(own)
	}
	own = filepath.Join(home, own)
	if platform.Exists(own) || own != path || strings.Contains(line, "mkdir") || strings.Contains(line, "create directory") {
		denial.Allow, denial.Missing = own, !platform.Exists(own)
	}
	return denial
}

func existingPart(path string) string {
	for !platform.Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}
