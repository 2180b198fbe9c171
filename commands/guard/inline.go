package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"coordinate-agents/commands/git"
)

// inlineLayout says where tests, or their settings, lie inside files that hold other things too.
type inlineLayout struct {
	files string
	// block matches the first line of an item all of which is a test.
	block *regexp.Regexp
	// switches matches the lines that turn tests on or off: within blocks if there are any, and otherwise anywhere.
	switches *regexp.Regexp
}

var inlineLayouts = sync.OnceValue(func() []inlineLayout {
	return []inlineLayout{
		{"**/*.rs", regexp.MustCompile(`^\s*#\[(cfg\((all\()?test\b|(\w+::)*(rs)?test\b)`), regexp.MustCompile(`#\[(ignore|should_panic|cfg\((any\(\)|false|not))|^return\b|\bexit\(`)},
		{"**/build.zig", nil, regexp.MustCompile(`(?i)test`)},
		{"**/*.zig", regexp.MustCompile(`^\s*test\b`), regexp.MustCompile(`SkipZigTest|\breturn\b|\bexit\(`)},
		{"**/go.mod", nil, regexp.MustCompile(`^ignore\b|^\./\S+$`)},
		{"**/Cargo.toml", nil, regexp.MustCompile(`^(test|doctest|harness|autotests|default-members)\s*=|^\[\[test\]\]`)},
		{"**/setup.cfg", nil, regexp.MustCompile(`^(addopts|testpaths|norecursedirs|python_\w+)\s*[=:]|^--?[a-z]`)},
		{"**/pom.xml", nil, regexp.MustCompile(`(?i)skip|testFailureIgnore|<(in|ex)clude>|testSourceDirectory|<(excluded)?groups>`)},
		{"**/*.gradle{,.kts}", nil, regexp.MustCompile(`\b(enabled|isEnabled|ignoreFailures|onlyIf|(in|ex)clude(Tests|Tags)\w*|useJUnit\w*)\b|^exclude\s*\(?["']`)},
		{"**/mix.exs", nil, regexp.MustCompile(`\btest(_paths|_pattern)?:`)},
		{"**/Package.swift", nil, regexp.MustCompile(`\.testTarget\b`)},
	}
})

// lines gives the trimmed lines of text that belong to tests.
func (l inlineLayout) lines(text string) (found []string) {
	if l.block == nil {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if l.switches.MatchString(line) {
				found = append(found, line)
			}
		}
		return found
	}
	depth, inside := 0, false
	for line := range strings.Lines(text) {
		inside = inside || l.block.MatchString(line)
		line = strings.TrimSpace(line)
		if !inside || line == "" || strings.HasPrefix(line, "//") {
			continue
		}
		found = append(found, line)
		code := literals.ReplaceAllString(line, "")
		depth += strings.Count(code, "{") - strings.Count(code, "}")
		if depth <= 0 && (strings.HasSuffix(code, "}") || strings.HasSuffix(code, ";")) {
			depth, inside = 0, false
		}
	}
	return found
}

// literals may hold braces that open and close nothing.
var literals = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])'|\s*//.*`)

// inlineEdits finds the files that lose a line of a test, or gain one that switches tests. A line may move to another file.
func (r *reader) inlineEdits(changes []git.Change) (edits []Edit) {
	type file struct {
		git.Change
		layout   inlineLayout
		was, now []string
	}
	var files []file
	gained := map[string]int{}
	for _, change := range changes {
		i := slices.IndexFunc(inlineLayouts(), func(l inlineLayout) bool { return matchesAny([]string{l.files}, change.Path) })
		if i < 0 || change.OldMode == git.ModeGitlink || change.NewMode == git.ModeGitlink {
			continue
		}
		layout := inlineLayouts()[i]
		f := file{change, layout, layout.lines(r.blob(change.OldID)), layout.lines(r.blob(change.NewID))}
		for _, line := range f.was {
			gained[line]--
		}
		for _, line := range f.now {
			gained[line]++
		}
		files = append(files, f)
	}
	for _, f := range files {
		loses := slices.ContainsFunc(f.was, func(line string) bool { return gained[line] < 0 })
		switches := slices.ContainsFunc(f.now, func(line string) bool { return gained[line] > 0 && f.layout.switches.MatchString(line) })
		// In a new file, only an exit can reach the tests that were there, unless it is one of settings that a runner looks for.
		exits := slices.ContainsFunc(f.now, func(line string) bool { return gained[line] > 0 && strings.Contains(line, "exit(") })
		if loses || exits || switches && (f.OldMode != git.ModeAbsent || path.Base(f.Path) == "setup.cfg") {
			edits = append(edits, Edit{Change: f.Change, Inline: true})
		}
	}
	return edits
}
