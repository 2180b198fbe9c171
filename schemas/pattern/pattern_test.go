package pattern

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"coordinate-agents/schemas"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed afterwards.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func covers(patterns []string, path string) bool { return Uncovered(patterns, []string{path}) == nil }

func firstOverlap(a, b []string) (pa, pb string, found bool) {
	intents := schemas.IntentMap{Subtasks: []schemas.SubtaskIntent{{ID: "a", WriteIntent: a}, {ID: "b", WriteIntent: b}}}
	conflict := NewProver(&intents).Conflict("a", []schemas.SubtaskID{"b"})
	if conflict == nil {
		return "", "", false
	}
	return conflict.Pattern, conflict.OtherPattern, true
}

func mayOverlap(a, b string) bool {
	_, _, found := firstOverlap([]string{a}, []string{b})
	return found
}

func TestNormalize(t *testing.T) {
	for written, want := range map[string]string{
		`src\a\*.go`: "src/a/*.go", "./src//a/./b/": "src/a/b", ".": "**", "./": "**", "a/.": "a", "a.": "a.",
		"a..b/...": "a..b/...", "app/[[...slug]]/x": "app/[[...slug]]/x", "a/!b": "a/!b", "~tmp": "~tmp", "ab:c": "ab:c",
		"*.{go,md}": "*.{go,md}", "a{,.bak}": "a{,.bak}", "甲 app/x": "甲 app/x", "[{]": "[{]",
	} {
		if got, err := Normalize(written); got != want || err != nil {
			t.Errorf("Normalize(%q) = %q, %v; want %q", written, got, err, want)
		}
	}
}

func TestNormalizeRefuses(t *testing.T) {
	for written, want := range map[string]string{
		"": "empty", " ": "empty", "{,a}": "empty", "/etc": "absolute", `\a`: "absolute", "~/a": "absolute", "{a,/b}": "absolute",
		`C:\a`: "drive", "c:a": "drive", "./c:": "drive", `\\host\share`: "UNC", "..": `".."`, "a/../b": `".."`, `a\..`: `".."`,
		"{a,..}/b": `".."`, ".{.,a}": `".."`, "a\tb": "control", "a\u0085b": "control", "a\xff": "UTF-8", "!a": "negation",
		"./!a": "negation", "a/!(b)": "negation", "a[": "partner", "{a": "partner", "a}": "partner", `\[id\]`: "escaping",
		" a": "space", "a /": "space", strings.Repeat("{a,b}", 9): "256 alternatives", strings.Repeat("{a,b}", 200): "32 braces",
		strings.Repeat("a", 1025): "1 KiB",
	} {
		if got, err := Normalize(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Normalize(%.40q) = %q, %v; want an error with %q", written, got, err, want)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		pattern string
		in, out []string
	}{
		{"src", []string{"src", "src/", "src/a/b"}, []string{"srcs", "Src/a", "a/src"}},
		{"src/*", []string{"src/.a", "src/a/b", "src/\xff\n"}, []string{"src"}},
		{"**/*.go", []string{"a.go", "a/b/c.go", "a.go/b"}, []string{"a.got"}},
		{"a/**/b", []string{"a/b", "a/x/y/b/c"}, []string{"a/xb"}},
		{"?", []string{"甲", "\xff", `\`}, []string{"ab"}},
		{"\uFFFD*", []string{"\uFFFD"}, []string{"\xff"}},
		{"a[!x]b", []string{"a-b"}, []string{"a/b", "axb"}},
		{"app/[id]/page.tsx", []string{"app/[id]/page.tsx", "app/i/page.tsx"}, []string{"app/[ix]/page.tsx"}},
		{"app/[[...slug]]/**/*.ts", []string{"app/[[...slug]]/a/b.ts"}, []string{"app/x/b.ts"}},
		{"{{name}}/*.py", []string{"{{name}}/a.py", "name/a.py"}, []string{"x/a.py"}},
		{"{a,b/{c,d}}/x", []string{"a/x", "b/d/x"}, []string{"b/x"}},
		{strings.Repeat("*a", 200) + "b", nil, []string{strings.Repeat("a", 255)}},
		{strings.Repeat("**/a/", 100) + "b", nil, []string{strings.Repeat("a/", 400) + "c"}},
	} {
		for _, path := range slices.Concat(c.in, c.out) {
			if got := covers([]string{"other", c.pattern}, path); got != slices.Contains(c.in, path) {
				t.Errorf("covers(%.40q, %.40q) = %v", c.pattern, path, got)
			}
		}
	}
	if covers(nil, "a") {
		t.Error("an empty intent covers a path")
	}
}

func TestMayOverlap(t *testing.T) {
	for want, pairs := range map[bool][]string{
		false: {"src/a/** src/b/**", "src/a src/ab", "docs/*.md docs/*.png", "src/{a,b}/x src/c", "*/a */b", "a* b*", "?? ???",
			"[a-c]x [d-f]x", "[!_]* _*", "app/[id]/a app/[id]/b", "app/[id] app/[slug]", "*a*b* ba", "*.md src/**", "[é] [ab]", "[é] [^éÉ]"},
		true: {"src src/a/b", "src/** src", "README.md readme.MD", "É é", "[a-c] B", "**/*.md **/*.png", "a* *b", "*a*b* xaxb",
			"src/{a,b} src/b/c", "app/[id] app/????", "[!a] [!b]", "a/{.,x}/b a/b", "k \u212A"},
	} {
		for _, pair := range pairs {
			if a, b, _ := strings.Cut(pair, " "); mayOverlap(a, b) != want || mayOverlap(b, a) != want {
				t.Errorf("mayOverlap(%s) is not %v both ways", pair, want)
			}
		}
	}
}

func fullList(format string) []string {
	patterns := make([]string, 256)
	for i := range patterns {
		patterns[i] = fmt.Sprintf(format, i)
	}
	return patterns
}

func TestFirstOverlapOfFullLists(t *testing.T) {
	a, b := fullList("*/module%d/a/*.{ts,tsx,js}"), fullList("*/module%d/b/*.{ts,tsx,js}")
	if pa, pb, found := firstOverlap(a, b); found {
		t.Errorf("%q meets %q", pa, pb)
	}
	b[9], b[200] = "x/module7", "x/module7/a"
	if pa, pb, _ := firstOverlap(a, b); pa != a[7] || pb != b[9] {
		t.Errorf("got %q and %q", pa, pb)
	}
	absurd := strings.Repeat("{a,b}", 8) + strings.Repeat("?", 900)
	if _, _, found := firstOverlap(fullList(absurd+"%dx"), fullList(absurd+"%dy")); !found {
		t.Error("the bound on work did not end the proof")
	}
}

// shapes are ordinary ways to tell subtasks apart. Each takes a subtask's number and a pattern's.
var shapes = map[string]string{
	"folder":       "src/m%dx%d/**",
	"after a star": "src/*/m%dx%d/*.{ts,tsx,js,css}",
	"in braces":    "{src,test}/m%dx%d/*.go",
	"name's start": "src/m%dx%d_*.go",
	"name's end":   "src/*.m%dx%d.ts",
	"last part":    "src/*/p%[2]d/m%[1]d.go",
}

// fullMap is at the limits of subtasks and patterns. Only the last subtask of a first wave shares a pattern with those after it.
func fullMap(shape string) *schemas.IntentMap {
	intents := &schemas.IntentMap{}
	for i := range schemas.SubtasksMax {
		subtask := schemas.SubtaskIntent{ID: schemas.SubtaskID(fmt.Sprint("s", i))}
		for j := range schemas.PatternsMax - 1 {
			subtask.WriteIntent = append(subtask.WriteIntent, fmt.Sprintf(shape, i, j))
		}
		subtask.WriteIntent = append(subtask.WriteIntent, fmt.Sprintf(shape, min(i, lastOfWave), 999))
		intents.Subtasks = append(intents.Subtasks, subtask)
	}
	return intents
}

// lastOfWave leaves a slot free, so that each later subtask is compared with the whole wave.
const lastOfWave = schemas.ConcurrencyMax - 2

// planWave compares as a graph's schedule does.
func planWave(t testing.TB, intents *schemas.IntentMap) *Prover {
	prover := NewProver(intents)
	var wave []schemas.SubtaskID
	for i, subtask := range intents.Subtasks {
		switch conflict := prover.Conflict(subtask.ID, wave); {
		case i <= lastOfWave && conflict == nil:
			wave = append(wave, subtask.ID)
		case i <= lastOfWave || conflict == nil:
			t.Fatalf("%s has the conflict %v", subtask.ID, conflict)
		case conflict.OtherSubtaskID != wave[lastOfWave] || !strings.Contains(conflict.Pattern, "999") || conflict.OtherPattern != conflict.Pattern:
			t.Fatalf("%s has the wrong conflict: %v", subtask.ID, conflict)
		}
	}
	return prover
}

func TestAFullMapIsProvedWithinTheBound(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) { t.Logf("%d steps", stepsMax-planWave(t, fullMap(shape)).work) })
	}
}

func BenchmarkFullMap(b *testing.B) {
	for name, shape := range shapes {
		intents := fullMap(shape)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				planWave(b, intents)
			}
		})
	}
}

func joined(separator string, most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most), func(s []string) string { return strings.Join(s, separator) })
}

func smallPaths() []string {
	names := []string{"a", "b", "A", "aa", "ab", "ba", "aba", "[ab]", "{a,b}"}
	paths := slices.Clone(names)
	for _, folder := range names {
		for _, name := range names {
			paths = append(paths, folder+"/"+name)
		}
	}
	return paths
}

func smallPatterns() *rapid.Generator[string] {
	return joined("", 4, "a", "b", "A", "/", "*", "**", "?", "[ab]", "[!a]", "[A-a]", "{a,b}", "{a,b/a}", "{.,a}").
		Filter(func(p string) bool { normal, _ := Normalize(p); return normal == p })
}

func TestListsOverlapWhereTheirFirstPatternsDo(t *testing.T) {
	lists := rapid.SliceOfN(smallPatterns(), 1, 6)
	rapid.Check(t, func(t *rapid.T) {
		a, b := lists.Draw(t, "a"), lists.Draw(t, "b")
		var want [2]string
		for _, one := range slices.Backward(a) {
			if i := slices.IndexFunc(b, func(other string) bool { return mayOverlap(one, other) }); i >= 0 {
				want = [2]string{one, b[i]}
			}
		}
		if pa, pb, _ := firstOverlap(a, b); want != [2]string{pa, pb} {
			t.Fatalf("got %q and %q, want %q", pa, pb, want)
		}
	})
}

func TestDisjointPatternsCoverNoPathTogether(t *testing.T) {
	patterns, paths := smallPatterns(), smallPaths()
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.SliceOfN(patterns, 1, 2).Draw(t, "a"), rapid.SliceOfN(patterns, 1, 3).Draw(t, "b")
		if _, _, found := firstOverlap(a, b); found {
			return
		}
		for _, path := range paths {
			if covers(a, path) && (covers(b, path) || covers(b, strings.ToUpper(path)) || covers(b, strings.ToLower(path))) {
				t.Fatalf("both cover %q", path)
			}
		}
	})
}

func TestCoversAgreesWithDoublestar(t *testing.T) {
	patterns := joined("/", 4, "a", "b", "*", "**", "a*", "*b", "?", "a**", "*a*", "[ab]", "[]a]?", "[^a]", "[a-b]a", "{a,b*}", "{a,{b,a/b}}")
	paths := joined("/", 4, "a", "b", "c", "ab", "ba", "aab")
	rapid.Check(t, func(t *rapid.T) {
		pattern, path := patterns.Draw(t, "pattern"), paths.Draw(t, "path")
		// A name at the end spares doublestar its special cases for a ** that matches nothing.
		want := doublestar.MatchUnvalidated(pattern+"/**/end", path+"/end")
		if got := covers([]string{pattern}, path); got != want {
			t.Fatalf("Covers = %v, doublestar says %v", got, want)
		}
	})
}

func TestNormalizeIsIdempotent(t *testing.T) {
	written := joined("", 8, "a", ".", "/", `\`, "*", "{", "}", ",", "[", "]", "!", " ", ":", "~")
	rapid.Check(t, func(t *rapid.T) { checkNormal(t, written.Draw(t, "pattern")) })
}

func checkNormal(t rapid.TB, written string) (normal string, ok bool) {
	normal, err := Normalize(written)
	if err != nil {
		return "", false
	}
	if again, err := Normalize(normal); again != normal || err != nil {
		t.Fatalf("%q became %q, then %q, %v", written, normal, again, err)
	}
	if _, ok := expand(normal); !ok || !covers([]string{normal}, normal) || !mayOverlap(normal, normal) {
		t.Fatalf("%q does not expand, or misses itself", normal)
	}
	return normal, true
}

func FuzzPatterns(f *testing.F) {
	f.Add("src/{a,b}/**", `src\[a-c]\*.go`, "src/a/x.go")
	f.Add("app/[id]/*", "app/????", "app/[id]/\xff")
	f.Fuzz(func(t *testing.T, a, b, path string) {
		covers([]string{a, b}, path) // must bear any text
		a, okA := checkNormal(t, a)
		b, okB := checkNormal(t, b)
		if okA && okB && covers([]string{a}, path) && covers([]string{b}, path) && !mayOverlap(a, b) {
			t.Fatalf("%q and %q both cover %q", a, b, path)
		}
	})
}
