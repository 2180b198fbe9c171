package workdir

import (
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// checkoutSecrets reads the files of a checkout that .worktreeinclude lists, and those of paths that are such as .env.
func checkoutSecrets(c *call.Call, checkout string, paths []string) []secrets.Variable {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !secrets.IsDotenv(path) })
	paths = append(paths, include.List(c.Life, c.Git().Checkout(checkout))...)
	return secrets.InFiles(checkout, slices.Compact(slices.Sorted(slices.Values(paths))))
}

// UsersSecrets is checkoutSecrets for a caller that does not know which files are ignored.
func UsersSecrets(c *call.Call, checkout string) []secrets.Variable {
	return checkoutSecrets(c, checkout, disk.Names(checkout)) // One that is gone holds none.
}

// fileSecrets are those of the user's files that the work's agent was given, or works beside.
func fileSecrets(c *call.Call, w call.Work) []secrets.Variable {
	if w.InCheckout {
		return checkoutSecrets(c, w.Checkout, w.UserChanges.Ignored)
	}
	tree, _ := w.Tree(c.Git()) // one that is not ours was given none
	return append(UsersSecrets(c, w.Checkout), leakscan.ProvidedSecrets(tree)...)
}

// NoteSecrets has the work's tree remember what its agent is about to be given, and
// returns the entries for its session to mask beside those of the environment.
func NoteSecrets(c *call.Call, w call.Work, ready Prepared) ([]string, error) {
	tree, err := w.Tree(c.Git())
	if err != nil {
		return nil, err
	}
	w.UserChanges = ready.UserChanges
	inFiles := fileSecrets(c, w)
	var earlier secrets.Known
	if w.Record.Round > 1 || !w.InCheckout {
		earlier = leakscan.NotedSecrets(tree) // A session that is reused keeps its environment.
	}
	return secrets.Entries(inFiles), leakscan.NoteSecrets(tree, earlier.With(append(inFiles, secrets.InEnvironment(c.Env)...)))
}

// WorkSecrets are all that a piece of work must not give away.
type WorkSecrets struct {
	Known     secrets.Known
	variables []secrets.Variable
}

// SecretsOf joins what was noted of a piece of work to what its files, its dispatcher and the caller hold now.
func SecretsOf(c *call.Call, w call.Work) WorkSecrets {
	dispatcher := c.CallerOf(w.ID.TaskID)
	s := WorkSecrets{variables: append(fileSecrets(dispatcher, w), secrets.InEnvironment(slices.Concat(dispatcher.Env, c.Env))...)}
	if tree, err := w.Tree(dispatcher.Git()); err == nil {
		s.Known = leakscan.NotedSecrets(tree)
	}
	s.Known = s.Known.With(s.variables)
	return s
}

// Mask is for what an agent says.
func (s WorkSecrets) Mask(text string) string {
	return s.MaskValues(redact.New(secrets.Entries(s.variables)).String(text))
}

// MaskReport masks a report's summary and commit message, and bounds them.
func (s WorkSecrets) MaskReport(report schemas.Report) schemas.Report {
	report.Summary = call.LastBytes(s.Mask(report.Summary), schemas.DetailsBytesMax)
	report.Message = strings.TrimSpace(call.LastBytes(s.Mask(report.Message), schemas.DetailsBytesMax))
	report.ChangesTests = strings.TrimSpace(call.LastBytes(s.Mask(report.ChangesTests), schemas.DetailsBytesMax))
	return report
}

// MaskValues is for an agent's specs and feedback, whose code a mask by shape would spoil.
func (s WorkSecrets) MaskValues(text string) string { return s.Known.Finder().Masked(text) }

// MaskSpecs is MaskValues for every text of a plan, in place.
func (s WorkSecrets) MaskSpecs(plan *schemas.GraphSpec) {
	parent := &plan.ParentTask
	parent.Title, parent.Spec, parent.Design = s.MaskValues(parent.Title), s.MaskValues(parent.Spec), s.MaskValues(parent.Design)
	for _, list := range [][]string{parent.AcceptanceCriteria, parent.Interfaces, parent.Assumptions} {
		for i := range list {
			list[i] = s.MaskValues(list[i])
		}
	}
	for i := range plan.Subtasks {
		plan.Subtasks[i].Spec = s.MaskValues(plan.Subtasks[i].Spec)
		plan.Subtasks[i].ChangesTests = s.MaskValues(plan.Subtasks[i].ChangesTests)
	}
}

// MaskReview masks all that a reviewer has written, in place.
func (s WorkSecrets) MaskReview(review *schemas.TaskGraphReviewed) {
	review.Feedback, review.Summary = s.MaskValues(review.Feedback), s.Mask(review.Summary)
	for i := range review.Findings {
		review.Findings[i].Text = s.MaskValues(review.Findings[i].Text)
	}
}

// RedactorWithFiles is Call.Redact that also knows the secrets of the user's files.
func RedactorWithFiles(c *call.Call) func(string) string {
	return redact.New(append(secrets.Entries(UsersSecrets(c, c.Root)), c.Env...)).String
}

// CredentialsIn lists the vendors' tokens and private keys that the commits from base to commit add.
func CredentialsIn(c *call.Call, base, commit schemas.Commit) ([]schemas.Credential, error) {
	if base == "" {
		return nil, nil // Imported work may have no base.
	}
	found, err := leakscan.Search(c.Life, c.Git().Home(), nil, commit, base)
	return found.Credentials, err
}

// SearchWork looks at the work's commits from start to tip.
func SearchWork(c *call.Call, w call.Work, known secrets.Known, start, tip schemas.Commit) (leakscan.Findings, error) {
	ctx, client := c.Life, c.CallerOf(w.ID.TaskID).Git()
	found, err := leakscan.Search(ctx, client.Home(), known, tip, start)
	if bases := BasesOf(c, w, start, found.Leaks); len(bases) > 1 {
		return leakscan.Search(ctx, client.Home(), known, tip, bases...)
	}
	return found, err
}

// BasesOf adds to start the user's own commit, which an agent may have merged. Without leaks, that is not asked for.
func BasesOf(c *call.Call, w call.Work, start schemas.Commit, leaks []leakscan.Leak) []schemas.Commit {
	if len(leaks) > 0 && !w.InCheckout {
		if head, err := c.Git().Checkout(w.Checkout).Head(c.Life); err == nil && head != start {
			return []schemas.Commit{start, head}
		}
	}
	return []schemas.Commit{start}
}
