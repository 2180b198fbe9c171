package checks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/schemas"
)

var (
	// failedTest is how test runners name one. Its groups leave out what differs between two runs, such as a place in the order or a message.
	failedTest = regexp.MustCompile(`^(?:--- FAIL: (\S+)|(?:FAILED|ERROR) (\S+\.py.*?)(?: - .*)?$|(?:FAIL|ERROR): (.+)|not ok \d+ (.*)|[✗✖✕×●] (.+?)(?: \(?[\d.]+ ?m?s\)?)?$|test (.+) \.\.\. FAILED|FAIL\s+(\S+))`)
	// finding is how compilers and linters name one. Its groups leave out the place, since code moves. A formatter prints only a file's name.
	finding = regexp.MustCompile(`^(?:\S+\.\w+(?::\d+:\d+|\(\d+,\d+\)):? (.+)|\S+\.\w+:\d+: (error.*)|\d+:\d+ +((?:error|warning).*)|(\S+\.\w+)$)`)
	// neutralLine tells of a test that passed or began, of a stack frame, or of the tool that ran the tool that failed.
	neutralLine = regexp.MustCompile(`^(ok\b|✓|✔|√|=== |--- (PASS|SKIP)|PASS\b|# |▶|at |File "|\? |make(\[\d+\])?: |npm (ERR!|error)|ELIFECYCLE|error Command failed|exit status)|\bPASSED\b|\.\.\. ok$|^FAIL$`)
	failureWord = regexp.MustCompile(`(?i)\b(fail(ed|ing|ures?|s)?|\w*errors?|panic(ked)?|warn(ing)?|would reformat)\b|^\d+\) |^\S+\.\w+[:(]\d+`)
	// failureCount is a number of failures in a summary.
	failureCount = regexp.MustCompile(`(?i)\b(\d+) (?:tests? )?(?:failed|failing|failures?|errors?|problems?|issues?|offenses?)\b|\b(?:fail|failed|failures|errors)[:= ] *(\d+)\b`)
	// varying differs between two runs of one failure: line numbers, times, addresses.
	varying = regexp.MustCompile(`\b(0x[0-9a-f]+|\d+(\.\d+)*[a-zµ]{0,2})\b|\s+`)
)

// Symptoms digests the failures that a command's output names, so that those of two commits can be compared. They are its failed
// tests and findings; where it names none, its lines with a word for a failure; and where it has none of those, all its lines.
func (s Site) Symptoms(output, ending string) schemas.Symptoms {
	anywhere := regexp.MustCompile(`(` + regexp.QuoteMeta(s.Temporary) + `)\S*|` + regexp.QuoteMeta(s.Worktree))
	var named, worded, others []string
	always := append(crashedPackages(output), ending)
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(anywhere.ReplaceAllString(line, ""))
		test, found := failedTest.FindStringSubmatch(line), finding.FindStringSubmatch(line)
		switch steady := varying.ReplaceAllString(line, ""); {
		case test != nil:
			named = append(named, strings.Join(test[1:], ""))
		case steady == "" || neutralLine.MatchString(line):
		case found != nil:
			named = append(named, varying.ReplaceAllString(strings.Join(found[1:], ""), ""))
		case failureCount.MatchString(line):
			always = append(always, counted(line)...)
		case failureWord.MatchString(line):
			worded = append(worded, steady)
		default:
			others = append(others, steady)
		}
	}
	switch {
	case named != nil:
		return schemas.SymptomsOf(append(named, always...))
	case worded != nil:
		return schemas.SymptomsOf(append(worded, always...))
	default:
		return schemas.SymptomsOf(append(others, always...))
	}
}

// counted gives a symptom for each failure that a summary counts, since a tool may list only the first ones.
func counted(summary string) (symptoms []string) {
	for _, count := range failureCount.FindAllStringSubmatch(summary, -1) {
		n, _ := strconv.Atoi(count[1] + count[2])
		symptoms = append(symptoms, slices.Repeat([]string{"counted"}, min(n, schemas.PathsMax+1))...)
	}
	return symptoms
}

// crashedPackages gives a symptom for each Go package whose tests did not run to their end: only then is the line before its own "FAIL".
func crashedPackages(output string) (symptoms []string) {
	ended := false
	for line := range strings.Lines(output) {
		if rest, failed := strings.CutPrefix(line, "FAIL\t"); failed && !ended {
			name, _, _ := strings.Cut(rest, "\t")
			symptoms = append(symptoms, "crashed "+name)
		}
		ended = line == "FAIL\n" || ended && (strings.HasPrefix(line, "coverage: ") || strings.HasPrefix(line, "exit status "))
	}
	return symptoms
}
