//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	t.Chdir(t.TempDir())
	used := 0
	for _, c := range shown(allCommands()) {
		var help strings.Builder
		Main(World{Args: append(strings.Fields(c.words()), "--help"), Stdout: &help, Stderr: &help})
		_, examples, found := strings.Cut(help.String(), "\nExamples:\n")
		if !found {
			t.Errorf("%q has no example; add one to examples.txt", c.words())
		}
		for example := range strings.Lines(examples) {
			used++
			in := &invocation{World: World{Args: wordsOf(t, example)[1:], Stdout: io.Discard}}
			if finished, err := in.parse(); err != nil || finished || in.command.name != c.name {
				t.Errorf("%s is no use of %q: %v", strings.TrimSpace(example), c.words(), err)
			} else {
				checkValues(t, in, example)
			}
		}
	}
	if all := strings.Count(exampleLines, "\n"); used != all {
		t.Errorf("%d of the %d lines of examples.txt are shown", used, all)
	}
}

// wordsOf has a shell split a line, and makes the files that it names.
func wordsOf(t *testing.T, line string) []string {
	t.Helper()
	out, err := exec.Command("sh", "-c", `printf '%s\n' `+line).Output()
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	words := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	for _, word := range words {
		if ext := filepath.Ext(word); ext == ".json" || ext == ".md" {
			if err := os.WriteFile(word, []byte("{}"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return words
}

// checkValues requires the value of a flag that takes one of a few words to be among them.
func checkValues(t *testing.T, in *invocation, example string) {
	t.Helper()
	line := &partialLine{ctx: t.Context(), command: in.command}
	for _, p := range syntaxOf(in.command).parameters {
		if i := slices.Index(in.Args, "--"+p.name); i >= 0 && slices.Contains([]string{"status", "decision", "role", "template"}, p.name) {
			if !slices.Contains(line.values(p), candidate{word: in.Args[i+1]}) {
				t.Errorf("%s: --%s cannot be %s", strings.TrimSpace(example), p.name, in.Args[i+1])
			}
		}
	}
}
