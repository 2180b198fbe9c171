package document

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"coordinate-agents/schemas"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed afterwards.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

type sample struct {
	Title string   `json:"title"`
	Count int      `json:"count,omitzero"`
	Quiet bool     `json:"quiet,omitzero"`
	Tags  []string `json:"tags,omitzero"`
	Parts []sample `json:"parts,omitzero"`
}

func read(text string) (sample, *schemas.Error) {
	value, report := Decode[sample](schemas.Document{Name: "f.txt", Bytes: []byte(text)}, Format{YAML: true})
	return value, report.Err(schemas.CodeInvalidArgument, "sample")
}

const byteOrderMark = "\uFEFF"

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(byteOrderMark + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestReadLimited(t *testing.T) {
	if data, err := ReadLimited(bytes.NewReader(make([]byte, 1024)), "the spec", 1024); len(data) != 1024 || err != nil {
		t.Errorf("at the limit: %d bytes, %v", len(data), err)
	}
	long := bytes.NewReader(make([]byte, 5000))
	_, err := ReadLimited(long, "the spec", 1024)
	if !schemas.HasCode(err, schemas.CodeInputTooLarge) || !strings.Contains(err.Error(), "1 KiB") || long.Len() != 5000-1025 {
		t.Errorf("over the limit: %v, with %d bytes unread", err, long.Len())
	}
	if _, err := ReadLimited(iotest.ErrReader(os.ErrPermission), "the spec", 1024); !schemas.HasCode(err, schemas.CodeInvalidArgument) {
		t.Errorf("unreadable: %v", err)
	}
}

func TestText(t *testing.T) {
	const want = "- é 甲😀\uFFFD\r\n\x1b[0m ```\n"
	for _, data := range []string{want, byteOrderMark + want, inUTF16(want, binary.LittleEndian), inUTF16(want, binary.BigEndian)} {
		if got, err := Text([]byte(data)); got != want || err != nil {
			t.Errorf("Text(%q) = %q, %v", data, got, err)
		}
	}
	for data, want := range map[string]string{
		"a\r\ncaf\xe9": "line 2: a byte is not UTF-8", byteOrderMark + "a\n\n\xe9b": "line 3: a byte", "ab\x00c": "line 1: a NUL", "a\x00b\x00": "UTF-16 with no byte order mark",
	} {
		if _, err := Text([]byte(data)); !schemas.HasCode(err, schemas.CodeInvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("Text(%q): %v; want %q", data, err, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"id", "title", "spec", "implementer", "dependsOn", "maxConcurrency"}
	for word, want := range map[string]string{
		"ID": "id", "titel": "title", "sepc": "spec", "implementor": "implementer", "depends_on": "dependsOn",
		"depends": "dependsOn", "concurrency": "maxConcurrency", "colour": "", "x": "", "": "",
	} {
		if got := Suggest(word, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestSavedFormsGiveOneValue(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "\n", "\r\n", "//", "/*", "*/", "#", "\n```\n", ",]", `"`, `\`, "“", "😀", "\t", ": "})
	layouts := rapid.SampledFrom([]string{
		`{"title":%s,"count":2,"tags":["x"]}`,
		"// top\n{\"$schema\": \"https://example.com/s\",\n/* a\n```\n*/ \"title\": %s, // c\n\"count\": 2.0, \"tags\": [\"x\",], \"parts\": null,\n}",
		"title: %s\ncount: 2\ntags: [x]",
		"# top\n---\n$schema: s\ntags:\n- x # c\nparts:\ncount: 2\ntitle: %s\n---",
		"{title: %s, count: 2, tags: [x]}",
	})
	wrappers := rapid.SampledFrom([]string{"%s", "\n%s\n", "```json\n%s\n```", "[1] Here: it is\n\n~~~\n%s\n~~~\nRun:\n```sh\nmake\n```\n", "```\n%s"})
	rapid.Check(t, func(t *rapid.T) {
		want := sample{Title: strings.Join(rapid.SliceOf(pieces).Draw(t, "title"), ""), Count: 2, Tags: []string{"x"}}
		title, _ := schemas.Marshal(want.Title)
		text, wrapper := fmt.Sprintf(layouts.Draw(t, "layout"), title), wrappers.Draw(t, "wrapper")
		if strings.Contains(wrapper, "```") {
			text = strings.Replace(text, "\n```\n*/", " */", 1)
		}
		text = strings.ReplaceAll(fmt.Sprintf(wrapper, text), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "newline"))
		if order := rapid.SampledFrom([]binary.AppendByteOrder{nil, binary.LittleEndian, binary.BigEndian}).Draw(t, "order"); order != nil {
			text = inUTF16(text, order)
		} else if rapid.Bool().Draw(t, "mark") {
			text = byteOrderMark + text
		}
		if got, err := read(text); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%q gave %+v, %v", text, got, err)
		}
	})
}

func TestValuesAreReadAsTyped(t *testing.T) {
	fenced := sample{Title: "```go\nx\n```\n"}
	for text, want := range map[string]sample{
		"title: no\ntags: [010, 1.0, true, 2026-01-02]\nquiet: True":            {Title: "no", Tags: []string{"010", "1.0", "true", "2026-01-02"}, Quiet: true},
		"title: |\n  ```go\n  x\n  ```\n":                                       fenced,
		"See:\n```yaml\ntitle: |\n  ```go\n  x\n  ```\n```\n":                   fenced,
		"1. See:\n   ```\n   ---\n   title: a\n   ```\n":                        {Title: "a"},
		"title: “a” or “b”\ntags: []":                                           {Title: "“a” or “b”", Tags: []string{}},
		"{\"title\": \"\\u00e9\\ud83d\\ude00\\/\\t\"} // end":                   {Title: "é😀/\t"},
		"title: &t a\nparts:\n- &p {title: *t, count: 1}\n- {<<: *p, count: 2}": {Title: "a", Parts: []sample{{Title: "a", Count: 1}, {Title: "a", Count: 2}}},
	} {
		if got, err := read(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestFaultsNameLineAndMeaning(t *testing.T) {
	const start = "{\"title\": \"a\",\n"
	for text, want := range map[string]string{
		"// nothing\n":                           "line 1: the file is empty",
		start + `"title": "b"}`:                  `line 2: title: the key "title" is repeated (first on line 1)`,
		"{\n\"Title\": \"a\"}":                   `line 2: Title: unknown field "Title"; did you mean "title"?`,
		"{\n\"titel\": \"a\"}":                   `line 2: titel: unknown field "titel"; did you mean "title"?`,
		start + `"\u001b[2J": 1}`:                `line 2: ["\x1b[2J"]: unknown field "\x1b[2J"; the fields here are title, count`,
		start + `"count": "2"}`:                  `line 2: count: expected a whole number, but found the text "2"; write 2 without quotes`,
		start + `"count": 2.5}`:                  "line 2: count: expected a whole number, but found the number 2.5",
		start + `"count": 1e999}`:                "far out of range",
		start + `"quiet": "true"}`:               "write true without quotes",
		start + `"tags": "a, b"}`:                `line 2: tags: expected a list, but found the text "a, b"; did you mean ["a", "b"]?`,
		start + `"tags": [null]}`:                "line 2: tags[0]: expected text, but found null",
		start + `"parts": [{}]}`:                 `line 2: parts[0].title: the required field "title" is missing`,
		start + `“count”: 1}`:                    "line 2: invalid JSON: “ is a smart quote",
		start + `"tags": ["a”]}`:                 "line 2: invalid JSON: the file ends before a closing",
		start + "\"tags\": [\"a”,\n\"b\"]}":      `line 2: invalid JSON: the string "a”," lacks a plain "`,
		start + "# c\n}":                         "line 2: invalid JSON: a comment starts with //",
		start + `"tags": ["\ud83d"]}`:            "half a character",
		start + `'count': 1}`:                    "line 2: invalid JSON: strings take double quotes",
		start + `count: 1}`:                      "line 2: invalid JSON: expected text in double quotes",
		start + `"tags": [a]}`:                   "line 2: invalid JSON: expected text in double quotes",
		start + `"tags": ["C:\x"]}`:              `a backslash as \\`,
		start + "\"count\": 1\n\"tags\": []}":    `line 3: invalid JSON: invalid character '"' after object value (expecting ',' or '}')`,
		start + "\"count\": 1\n":                 "line 2: invalid JSON: the file ends before a closing }",
		start + "/* open":                        "line 2: invalid JSON: the file ends before a closing",
		start + "}\n{}":                          "line 3: invalid JSON: invalid character '{' after top-level value",
		start + "\"\xe9\"}":                      "line 2: a byte is not UTF-8",
		"\"title\": \"a\",\n\"count\": 1}":       "line 1: invalid JSON",
		"Here:\n{\"title\": \"a\"}":              "line 1: invalid JSON",
		"[]":                                     "line 1: expected an object",
		"See\n```\ntitle: a\ncount: x\n```":      "line 4: count: expected a whole number",
		"```\ntitle: a\n```\n```\ntitle: b\n```": "line 4: this code fence holds a second document",
		"title: a\ntitle: b":                     "line 2: title: the key",
		"title: a\n---\ntitle: b":                "line 2: a second YAML document",
		"title: a\ncount: 010":                   "without a leading zero",
		"title: Fix bug #12":                     `line 1: title: YAML reads "#12" as a comment`,
		"title: “a”":                             "smart quotes",
		"title: a\ntags:\n- !b/**":               "line 3: tags[0]: YAML reads",
		"title: a\ntags:\n- *.md":                "line 3: invalid YAML",
		"title: a\ntags:\n- *md":                 "line 3: invalid YAML",
		"title: a\ntags:\n- {a,b}/c\n- d":        "line 3: invalid YAML",
		"count: 1\ntitle: a: b":                  "line 2: invalid YAML",
		"title: a\ntags:\n\t- b":                 "line 3: invalid YAML: the line is indented with a tab",
		"title:\u00A0a\ncount: 1":                "line 1: invalid YAML: a no-break space",
		"%TAG !a! b\n---\ntitle: a":              "line 1: YAML's %TAG",

		"title: a\nparts:\n  - title: b\n    count: 1\n   quiet: true\ncount: 1": "line 5: invalid YAML",
	} {
		if _, err := read(text); err == nil || len(err.Faults) != 1 || !strings.Contains(err.Message, want) {
			t.Errorf("%q: %v\nwant only %q", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x]\n"
	for i := range 20 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	nest := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for text, want := range map[string]string{
		nest(33): "32 levels", "tags: " + nest(32): "32 levels", "tags: " + nest(20_000): "32 levels", "tags: &a [*a]": "32 levels",
		bomb: "200000 values", "[" + strings.Repeat("1,", ValuesMax): "200000 values",
		"tags: [" + strings.Repeat("1,", YAMLMarksMax):                               "150000 punctuation marks",
		strings.Repeat(" ", schemas.DocumentBytesMax+1):                              "4 MiB",
		"tags: [&a " + strings.Repeat("a", 1<<16) + strings.Repeat(", *a", 64) + "]": "4 MiB",
	} {
		if _, err := read(text); err == nil || err.Code != schemas.CodeInputTooLarge || !strings.Contains(err.Message, want) {
			t.Errorf("%.30q: %v; want the limit of %s", text, err, want)
		}
	}
	for _, text := range []string{nest(32), "tags: " + nest(31)} {
		if _, err := read(text); err.Code == schemas.CodeInputTooLarge {
			t.Errorf("32 levels are refused: %v", err)
		}
	}
}

func TestMessageIsCapped(t *testing.T) {
	for count, heading := range map[int]string{60: "has 60 faults", FaultsMax + 5: "has at least 10000 faults"} {
		_, err := read(`{"title": "a", "tags": [` + strings.Repeat("1,", count) + "]}")
		kept := min(count, FaultsMax)
		if len(err.Faults) != kept || strings.Count(err.Message, "\n") != 51 || !strings.Contains(err.Message, heading) ||
			!strings.HasSuffix(err.Message, fmt.Sprintf("and %d more", kept-50)) {
			t.Errorf("%d faults gave %d and %s", count, len(err.Faults), err.Message)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("/* c */{\"title\": \"a\\n\", \"count\": 1, \"parts\": [{\"title\": \"b\"},]}")
	f.Add("x\n```yaml\ntitle: &a |\n  a\nparts:\n- <<: {title: *a}\n```")
	f.Add("\xff\xfe{\x00}\x00")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := read(text)
		if err != nil {
			if err.Faults[0].Line < 1 || strings.ContainsFunc(err.Message, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
				t.Fatalf("no line, or a control character, in %q", err.Message)
			}
			return
		}
		saved, _ := schemas.Marshal(got)
		if again, err := read(string(saved)); err != nil || !cmp.Equal(again, got) {
			t.Fatalf("%s read back as %+v, %v", saved, again, err)
		}
	})
}
