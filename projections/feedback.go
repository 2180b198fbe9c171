package projections

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// FeedbackFor is what a review asks of one subtask: its feedback, and that subtask's own comments and findings.
func FeedbackFor(review *schemas.GraphReview, id schemas.SubtaskID) string {
	feedback := review.Feedback
	if len(review.FeedbackFor) > 0 && !slices.Contains(review.FeedbackFor, id) {
		feedback = ""
	}
	comments := slices.DeleteFunc(slices.Clone(review.Comments), func(c schemas.RoutedComment) bool { return !slices.Contains(c.SubtaskIDs, id) })
	findings := slices.DeleteFunc(slices.Clone(review.Findings), func(f schemas.Finding) bool { return f.SubtaskID != id })
	return WithFindings(WithComments(feedback, comments), findings)
}

// WithFindings words findings after feedback, the blocking ones first.
func WithFindings(feedback string, findings []schemas.Finding) string {
	var blocking, others []string
	for _, finding := range findings {
		text := strings.ReplaceAll(strings.TrimSpace(finding.Text), "\n", "\n  ")
		if finding.SubtaskID != "" {
			text = string(finding.SubtaskID) + ": " + text
		}
		if finding.Blocking {
			blocking = append(blocking, "- "+text)
		} else {
			others = append(others, "- (not blocking) "+text)
		}
	}
	return paragraphs(feedback, strings.Join(append(blocking, others...), "\n"))
}

// WithComments words line comments after feedback.
func WithComments(feedback string, comments []schemas.RoutedComment) string {
	for _, comment := range comments {
		which := "line"
		if comment.Old {
			which = "the former line"
		}
		if feedback != "" {
			feedback += "\n\n"
		}
		feedback += fmt.Sprintf("On %s %d of %s:\n\n%s\n\n%s", which, comment.Line, OneLine(comment.Path), Indent(comment.Text), comment.Body)
	}
	return feedback
}

// OneLine quotes a file name that could otherwise pass for more of the brief.
func OneLine(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return fmt.Sprintf("%q", path)
	}
	return path
}

// CheckFeedback tells an agent what failed, with the output as it was seen.
func CheckFeedback(run *schemas.CheckRun) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The project's checks were run in a clean copy of commit %s, and did not pass. Mend the cause; do not weaken a check or a test to make it pass.", run.Commit.Short())
	for _, result := range run.Failures() {
		if change := result.TestChange; change != nil {
			fmt.Fprintf(&text, "\n\n"+undeclaredChange, Indent(strings.Join(change.Paths, "\n")))
		} else {
			fmt.Fprintf(&text, "\n\n%s %s. It runs: %s", result.Name, result.Ending(), schemas.ShellLine(result.Command...))
		}
		if result.Output != "" && text.Len() < FeedbackBytesMax {
			text.WriteString("\nIts output:\n\n" + Indent(result.Output))
		}
	}
	return text.String()
}

const undeclaredChange = `The checks pass only because of changes to the tests, or to what drives them, in:

%s

With those files as they were, the code does not keep what they promised. Put them back and mend the code. ` +
	`Only if the specification really changes that promise, report again with --changes-tests "REASON" (changesTests), and with --no-changes if there is nothing else to do; ` +
	`the reviewer and the user will read the reason.`

// FeedbackBytesMax is where feedback stops quoting output, so that it still fits a first prompt.
const FeedbackBytesMax = 48 << 10

// Indent sets text apart as a quotation, so that none of its lines can pass for one of ours.
func Indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    ")
}

// paragraphs joins two texts, either of which may be empty.
func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
