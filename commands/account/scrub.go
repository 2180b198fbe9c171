package account

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/schemas"
)

// scrubber takes out of a text what must not leave the machine: secrets, local
// paths and session IDs. It also drops what a terminal would obey.
type scrubber struct {
	redact func(string) string
	// relative rewrites paths inside the checkout and the worktrees from their tops.
	relative *strings.Replacer
	// tops are the folders under / in which a path is taken for a local one, and not for a URL's.
	tops              map[string]bool
	absolute, session *regexp.Regexp
	// onDrive is a Windows path.
	onDrive *regexp.Regexp
	done    map[string]string
}

func newScrubber(events []schemas.Event, redact func(string) string) *scrubber {
	s := &scrubber{
		redact: redact, tops: map[string]bool{}, done: map[string]string{},
		absolute: regexp.MustCompile(`(^|file://|\s-[A-Za-z]|[^\pL\pN_./…~-])((?:/[\pL\pN_.@+~%-]+){2,})`),
		onDrive:  regexp.MustCompile(`\b[A-Za-z]:((?:[\\/][\pL\pN_.@+~%-]+){2,})`),
		session:  regexp.MustCompile(`session_[0-9a-f]{8,}`),
	}
	for top := range strings.FieldsSeq("home Users root tmp var private usr opt mnt media srv run nix snap Volumes Library Applications") {
		s.tops[top] = true
	}
	roots := map[string]bool{}
	for _, e := range events {
		for _, root := range folders(e) {
			if top, _, _ := strings.Cut(strings.TrimPrefix(root, "/"), "/"); top != "" && root[0] == '/' {
				roots[root], s.tops[top] = true, true
			} else if s.onDrive.MatchString(root) {
				roots[root], roots[strings.ReplaceAll(root, `\`, "/")] = true, true
			}
		}
	}
	var pairs []string
	for _, root := range slices.SortedFunc(maps.Keys(roots), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		// A folder such as /app is too likely to be part of something else.
		if strings.Count(root, "/") > 1 {
			pairs = append(pairs, root+"/", "./", root, ".")
		} else if strings.Count(root, `\`) > 1 {
			pairs = append(pairs, root, ".")
		}
	}
	s.relative = strings.NewReplacer(pairs...)
	return s
}

// folders lists the working trees that an event names.
func folders(e schemas.Event) []string {
	switch d := e.Data.(type) {
	case schemas.TaskCreated:
		return []string{d.Checkout}
	case schemas.TaskGraphCreated:
		return []string{d.Checkout}
	case schemas.TaskImported:
		return []string{d.Task.Checkout, d.Work.Path}
	case schemas.TaskGraphImported:
		return []string{d.Graph.Checkout}
	case schemas.WorkDispatched:
		return []string{d.Directory}
	case schemas.WorktreeRequested:
		return []string{d.Path}
	case schemas.ChecksStarted:
		return []string{d.Directory}
	default:
		return nil
	}
}

func (s *scrubber) scrub(text string) string {
	if clean, known := s.done[text]; known {
		return clean
	}
	clean := strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n")
	clean = s.redact(strings.Map(visible, ansi.Strip(clean)))
	clean = s.relative.Replace(clean)
	clean = s.onDrive.ReplaceAllStringFunc(clean, shortenOnDrive)
	clean = s.absolute.ReplaceAllStringFunc(clean, s.shorten)
	s.done[text] = s.session.ReplaceAllString(clean, "(a session)")
	return s.done[text]
}

// shorten leaves only the last name of a local path, and not even that where it may be a user's.
func (s *scrubber) shorten(match string) string {
	parts := s.absolute.FindStringSubmatch(match)
	switch names := strings.Split(parts[2][1:], "/"); {
	case !s.tops[names[0]]:
		return match
	case len(names) == 2:
		return parts[1] + "…"
	default:
		return parts[1] + "…/" + names[len(names)-1]
	}
}

func shortenOnDrive(path string) string {
	if names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' }); len(names) > 3 {
		return "…/" + names[len(names)-1]
	}
	return "…"
}

func visible(r rune) rune {
	switch {
	case r == '\n', r == '\r', r == '\u2028', r == '\u2029':
		return '\n'
	case r != '\t' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return -1
	default:
		return r
	}
}
