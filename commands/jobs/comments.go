package jobs

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/trace"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// quotedLineBytesMax is how much of a commented line is kept.
const quotedLineBytesMax = 400

// remarked checks a person's review, for which line comments are feedback enough.
func remarked(c *call.Call, verdict api.Verdict, remarks api.Remarks) (schemas.Decision, error) {
	if len(remarks.Comments) > schemas.CommentsMax {
		return "", schemas.Errorf(schemas.CodeInputTooLarge, "%d comments are over the limit of %d", len(remarks.Comments), schemas.CommentsMax).WithHint("say what they share in the feedback")
	}
	for _, comment := range remarks.Comments {
		verdict.Feedback += comment.Body
		if comment.Path == "" || comment.Line < 1 || strings.TrimSpace(comment.Body) == "" {
			return "", call.Invalid("a comment needs a path, a line from 1 on, and a body").WithHint(`give each as {"path": "a.go", "line": 7, "body": "…"}, with "old": true for a line that was removed`)
		}
	}
	decision, err := checkVerdict(c, verdict)
	if err == nil && decision == schemas.ReviewApproved && len(remarks.Comments) > 0 {
		return "", call.Invalid("line comments ask for changes, and after an approval no agent would read them").WithHint("use --decision CHANGES_REQUESTED, or leave them out")
	}
	return decision, err
}

// reading is the commit under review, with the one that its diff starts from.
type reading struct {
	id           schemas.TaskID
	base, commit schemas.Commit
	// subtasks may get comments, and fallback those that none has a claim to. A task has neither.
	subtasks []api.Subtask
	fallback []schemas.SubtaskID
}

// placeComments adds to each comment its line and its subtasks, once the commit
// that the reviewer read is known to be the one under review.
func placeComments(c *call.Call, r reading, remarks api.Remarks) (comments []schemas.RoutedComment, err error) {
	if read := cmp.Or(remarks.Commit, c.LastShown(call.DiffSubject(r.id))); read != "" && (len(read) < 7 || !strings.HasPrefix(string(r.commit), read)) {
		return nil, schemas.Errorf(schemas.CodeStaleIntegration, "the commit under review in %s is %s, and not %s", r.id, r.commit.Short(), document.Quote(read)).
			WithHint("read it with \"coordinate-agents task diff %s\", then decide again", r.id)
	}
	c.NoteShown(call.DiffSubject(r.id), "") // Whoever asks for changes knows that another commit will come.
	tracer := trace.New(c.Life, c.Git())
	for _, comment := range remarks.Comments {
		line, err := tracer.Shown(r.base, r.commit, comment)
		if err != nil {
			return nil, err
		}
		text, found := tracer.Text(line)
		if !found {
			return nil, call.Invalid("commit %s has no line %d of text in %s", line.Commit.Short(), comment.Line, document.Quote(comment.Path)).
				WithHint("comment on a line that \"coordinate-agents task diff %s\" shows", r.id)
		}
		text = c.Redact(strings.TrimSuffix(text, "\r"))
		routed := schemas.RoutedComment{
			Path: comment.Path, Line: comment.Line, Old: comment.Old, Body: comment.Body,
			Text: strings.ToValidUTF8(text[:min(len(text), quotedLineBytesMax)], ""),
		}
		if routed.SubtaskIDs, err = r.owners(tracer, line, comment.Old); err != nil {
			return nil, err
		}
		comments = append(comments, routed)
	}
	return comments, nil
}

// owners gives the subtasks that added a line, or removed an old one; if none
// did, those that changed its file; and if none did that, the fallback or all.
func (r reading) owners(tracer *trace.Tracer, line trace.Line, old bool) ([]schemas.SubtaskID, error) {
	var wrote, touched, all []schemas.SubtaskID
	for _, subtask := range r.subtasks {
		all = append(all, subtask.ID)
		for _, round := range subtask.Evidence {
			if round.NoChanges || round.StartCommit == "" {
				continue
			}
			// A round added what it has at its end and lacks at its start, and removed the reverse.
			has, lacks := round.RelatedCommit, round.StartCommit
			if old {
				has, lacks = lacks, has
			}
			there, _, err := tracer.Follow(line, has)
			if err != nil {
				return nil, err
			}
			beyond, changed, err := tracer.Follow(there, lacks)
			if err != nil {
				return nil, err
			}
			if changed {
				touched = append(touched, subtask.ID)
			}
			if there.Number > 0 && beyond.Number == 0 {
				wrote = append(wrote, subtask.ID)
			}
		}
	}
	for _, owners := range [][]schemas.SubtaskID{wrote, touched, r.fallback} {
		if len(owners) > 0 {
			return slices.Compact(slices.Clone(owners)), nil
		}
	}
	return all, nil
}
