package checks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// comparedLinesMax bounds the time that an output takes to read. Of a longer one, no symptoms are known.
const comparedLinesMax = 100_000

var (
	// failedTest is how test runners name one. Its groups leave out what differs between two runs, such as a place in the order or a message.
	failedTest = compiledOnUse(`^(?:--- FAIL: (\S+)|(?:FAILED|ERROR) (\S+\.py.*?)(?: - .*)?$|(?:FAIL|ERROR): (.+)|not ok \d+ (.*)|[✗✖✕×●] (.+?)(?: \(?[\d.]+ ?m?s\)?)?$|test (.+) \.\.\. FAILED|FAIL\s+(\S+))`)
	// finding is how compilers and linters name one. Its groups leave out the place, since code moves. A formatter prints only a file's name.
	finding = compiledOnUse(`^(?:\S+\.\w+(?::\d+:\d+|\(\d+,\d+\)):? (.+)|\S+\.\w+:\d+: (error.*)|\d+:\d+ +((?:error|warning).*)|(\S+\.\w+)$)`)
	// neutralLine tells of a test that passed or began, of a stack frame, or of the tool that ran the tool that failed.
	neutralLine = compiledOnUse(`^(ok\b|✓|✔|√|=== |--- (PASS|SKIP)|PASS\b|# |▶|at |File "|\? |make(\[\d+\])?: |npm (ERR!|error)|ELIFECYCLE|error Command failed|exit status|FAIL$)`)
	failureWord = compiledOnUse(`(?i)\b(fail(ed|ing|ures?|s)?|\w*errors?|panic(ked)?|warn(ing)?|would reformat)\b|^\d+\) |^\S+\.\w+[:(]\d+`)
	// failureCount is a number of failures in a summary.
	failureCount = compiledOnUse(`(?i)\b(\d+) (?:tests? )?(?:failed|failing|failures?|errors?|problems?|issues?|offenses?)\b|\b(?:fail|failed|failures|errors)[:= ] *(\d+)\b`)
	// varying differs between two runs of one failure: line numbers, times, addresses.
	varying = compiledOnUse(`\b(0x[0-9a-f]+|\d+(\.\d+)*[a-zµ]{0,2})\b|\s+`)
)

// Symptoms digests the failures that a command's output names, so that those of two commits can be compared. They are its failed
// tests and findings; where it names none, its lines with a word for a failure; and where it has none of those, all its lines.
func (s Site) Symptoms(output, ending string) schemas.Symptoms {
	if strings.Count(output, "\n") > comparedLinesMax {
		return ""
	}
	output = regexp.MustCompile(regexp.QuoteMeta(s.Temporary)+`\S*`).ReplaceAllString(output, "")
	var failures, rest []string
	always := append(crashedPackages(output), ending)
	for line := range strings.Lines(strings.ReplaceAll(output, s.Worktree, "")) {
		line = strings.TrimSpace(line)
		switch test, found := failedTest().FindStringSubmatch(line), finding().FindStringSubmatch(line); {
		case test != nil:
			failures = append(failures, strings.Join(test[1:], ""))
		case line == "" || neutralLine().MatchString(line) || strings.Contains(line, " PASSED") || strings.HasSuffix(line, "... ok"):
		case found != nil:
			failures = append(failures, steady(strings.Join(found[1:], "")))
		case strings.ContainsAny(line, "0123456789") && failureCount().MatchString(line):
			always = append(always, counted(line)...)
		default:
			rest = append(rest, line)
		}
	}
	if failures == nil {
		failures = lists.Map(lists.Filter(rest, failureWord().MatchString), steady)
	}
	if failures == nil {
		failures = lists.Map(rest, steady)
	}
	return schemas.SymptomsOf(append(failures, always...))
}

func steady(line string) string { return varying().ReplaceAllString(line, "") }

// counted gives a symptom for each failure that a summary counts, since a tool may list only the first ones.
func counted(summary string) (symptoms []string) {
	for _, count := range failureCount().FindAllStringSubmatch(summary, -1) {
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

// compiledOnUse spares every start of the program the work.
func compiledOnUse(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
