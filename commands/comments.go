package commands

import (
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// quotedLineBytesMax is how much of a commented line is kept.
const quotedLineBytesMax = 400

// remarked checks a person's review, for which line comments are feedback enough.
func (c *Call) remarked(verdict schemas.Verdict, remarks schemas.Remarks) (schemas.Decision, error) {
	if len(remarks.Comments) > schemas.CommentsMax {
		return "", schemas.Errorf(schemas.CodeInputTooLarge, "%d comments are over the limit of %d", len(remarks.Comments), schemas.CommentsMax).WithHint("say what they share in the feedback")
	}
	for _, comment := range remarks.Comments {
		if verdict.Feedback += comment.Body; comment.Path == "" || comment.Line < 1 || strings.TrimSpace(comment.Body) == "" {
			return "", invalid("a comment needs a path, a line from 1 on, and a body")
		}
	}
	decision, err := c.verdict(verdict)
	if err == nil && decision == schemas.ReviewApproved && len(remarks.Comments) > 0 {
		return "", invalid("line comments ask for changes, and after an approval no agent would read them").WithHint("use --decision CHANGES_REQUESTED, or leave them out")
	}
	return decision, err
}

// quoteLines adds to each comment the line that it is on, once the commit that was read is known to be the one under review.
func (c *Call) quoteLines(id schemas.TaskID, remarks schemas.Remarks, base, commit schemas.Commit) (comments []schemas.RoutedComment, err error) {
	if read := remarks.Commit; read != "" && (len(read) < 7 || !strings.HasPrefix(string(commit), read)) {
		return nil, schemas.Errorf(schemas.CodeStaleIntegration, "the commit under review in %s is %s, and not %s", id, commit.Short(), document.Quote(read)).
			WithHint("read it with \"coordinate-agents task diff %s\", then decide again", id)
	}
	for _, comment := range remarks.Comments {
		side := commit
		if comment.Old {
			side = base
		}
		text, found := c.git().Line(c.rt.life, side, comment.Path, comment.Line)
		if !found {
			return nil, invalid("commit %s has no line %d in %s", side.Short(), comment.Line, document.Quote(comment.Path)).WithHint("comment on a line that \"coordinate-agents task diff %s\" shows", id)
		}
		comments = append(comments, schemas.RoutedComment{LineComment: comment, Text: text})
	}
	return comments, nil
}

// forRecord bounds and redacts the lines that comments quote.
func (c *Call) forRecord(comments []schemas.RoutedComment) []schemas.RoutedComment {
	for i, comment := range comments {
		text := c.redact(comment.Text)
		comments[i].Text = strings.ToValidUTF8(text[:min(len(text), quotedLineBytesMax)], "")
	}
	return comments
}

// routeComments gives each comment to the subtasks that added or removed its line;
// if none did, to those that changed its file; and if none did that, to all.
func (c *Call) routeComments(graph schemas.Graph, comments []schemas.RoutedComment) {
	changed := map[schemas.Commit][]string{}
	for i, comment := range comments {
		var wrote, touched, all []schemas.SubtaskID
		sign := map[bool]string{false: "\n+", true: "\n-"}[comment.Old]
		for _, subtask := range graph.Subtasks {
			all = append(all, subtask.ID)
			for _, round := range subtask.Evidence {
				if _, known := changed[round.RelatedCommit]; !known && !round.NoChanges {
					changed[round.RelatedCommit], _ = c.git().ChangedPaths(c.rt.life, round.StartCommit, round.RelatedCommit)
				}
				if round.NoChanges || !slices.Contains(changed[round.RelatedCommit], comment.Path) {
					continue
				}
				// What Git cannot show counts as not written here.
				diff, _ := c.git().Diff(c.rt.life, round.StartCommit, round.RelatedCommit, comment.Path, schemas.PatchBytesCeiling)
				if touched = append(touched, subtask.ID); strings.Contains(diff.Patch, sign+comment.Text+"\n") {
					wrote = append(wrote, subtask.ID)
				}
			}
		}
		for _, owners := range [][]schemas.SubtaskID{all, touched, wrote} {
			if owners != nil {
				comments[i].SubtaskIDs = slices.Compact(owners)
			}
		}
	}
}
