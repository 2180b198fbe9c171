package checks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/schemas"
)

var (
	// neutralLine tells of a test that passed or began, of a stack frame, or of the tool that ran the tool that failed.
	neutralLine = regexp.MustCompile(`^(ok\b|✓|✔|√|=== |--- (PASS|SKIP)|PASS\b|# |▶|at |File "|\? |make(\[\d+\])?: |npm (ERR!|error)|ELIFECYCLE|error Command failed|exit status)|\bPASSED\b|\.\.\. ok$|^FAIL$`)
	// failureLine has a word for a failure, begins with a place in a file, or is only a file's name, as formatters print it.
	failureLine = regexp.MustCompile(`(?i)\b(fail(ed|ing|ures?|s)?|\w*errors?|panic(ked)?|not ok|warn(ing)?|would reformat)\b|[✗✖✕×●]|^\d+\) |^\S+\.\w+([:(]\d+|$)|^\d+:\d+ `)
	// failureCount is a number of failures in a summary.
	failureCount = regexp.MustCompile(`(?i)\b(\d+) (?:tests? )?(?:failed|failing|failures?|errors?|problems?|issues?|offenses?)\b|\b(?:fail|failed|failures|errors)[:= ] *(\d+)\b`)
	// varying differs between two runs of one failure: line numbers, times, addresses.
	varying = regexp.MustCompile(`\b(0x[0-9a-f]+|\d+(\.\d+)*[a-zµ]{0,2})\b|\s+`)
)

// Symptoms digests the failures that a command's output names, so that those of two commits can be compared.
// Where it names none in a known form, every line counts as one.
func (s Site) Symptoms(output, ending string) schemas.Symptoms {
	anywhere := regexp.MustCompile(`(` + regexp.QuoteMeta(s.Temporary) + `)\S*|` + regexp.QuoteMeta(s.Worktree))
	var failures, others []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(anywhere.ReplaceAllString(line, ""))
		counts := failureCount.FindAllStringSubmatch(line, -1)
		switch steady := varying.ReplaceAllString(line, ""); {
		case counts != nil && !strings.HasPrefix(line, "ok "):
			for _, count := range counts {
				n, _ := strconv.Atoi(count[1] + count[2])
				failures = append(failures, slices.Repeat([]string{"counted"}, min(n, schemas.PathsMax+1))...)
			}
		case steady == "" || neutralLine.MatchString(line):
		case failureLine.MatchString(line):
			failures = append(failures, steady)
		default:
			others = append(others, steady)
		}
	}
	if failures == nil {
		failures = others
	}
	return schemas.SymptomsOf(append(failures, ending))
}
