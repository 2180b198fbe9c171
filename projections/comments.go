package projections

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// FeedbackFor is what a review asks of one subtask: its feedback, and the comments on that subtask's own lines.
func FeedbackFor(review *schemas.GraphReview, id schemas.SubtaskID) string {
	feedback := review.Feedback
	if len(review.FeedbackFor) > 0 && !slices.Contains(review.FeedbackFor, id) {
		feedback = ""
	}
	return WithComments(feedback, slices.DeleteFunc(slices.Clone(review.Comments), func(c schemas.RoutedComment) bool { return !slices.Contains(c.SubtaskIDs, id) }))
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
		feedback += fmt.Sprintf("On %s %d of %s:\n\n%s\n\n%s", which, comment.Line, oneLine(comment.Path), Indent(comment.Text), comment.Body)
	}
	return feedback
}

// oneLine quotes a file name that could otherwise pass for more of the brief.
func oneLine(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return fmt.Sprintf("%q", path)
	}
	return path
}
