package commands

import (
	"os"
	"slices"
	"strings"

	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// checkoutSecrets reads the files of a checkout that .worktreeinclude lists, and those of paths that are such as .env.
func (c *Call) checkoutSecrets(checkout string, paths []string) []secrets.Variable {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !secrets.IsDotenv(path) })
	paths = append(paths, include.List(c.rt.life, c.git().Checkout(checkout))...)
	return secrets.InFiles(checkout, slices.Compact(slices.Sorted(slices.Values(paths))))
}

// usersSecrets is checkoutSecrets for a caller that does not know which files are ignored.
func (c *Call) usersSecrets(checkout string) []secrets.Variable {
	entries, _ := os.ReadDir(checkout) // One that is gone holds none.
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return c.checkoutSecrets(checkout, names)
}

// fileSecrets are those of the user's files that the job's agent was given, or works beside.
func (c *Call) fileSecrets(j job) []secrets.Variable {
	if j.inCheckout {
		return c.checkoutSecrets(j.checkout, j.UserChanges.Ignored)
	}
	tree, _ := j.tree(c.git()) // one that is not ours was given none
	return append(c.usersSecrets(j.checkout), leakscan.ProvidedSecrets(tree)...)
}

// noteSecrets has the job's tree remember what its agent is about to be given, and
// returns the entries for its session to mask beside those of the environment.
func (c *Call) noteSecrets(j job, ready prepared) ([]string, error) {
	tree, err := j.tree(c.git())
	if err != nil {
		return nil, err
	}
	j.UserChanges = ready.UserChanges
	inFiles := c.fileSecrets(j)
	var earlier secrets.Known
	if j.Record.Round > 1 || !j.inCheckout {
		earlier = leakscan.NotedSecrets(tree) // A session that is reused keeps its environment.
	}
	return secrets.Entries(inFiles), leakscan.NoteSecrets(tree, earlier.With(append(inFiles, secrets.InEnvironment(c.env)...)))
}

// jobSecrets are all that the work on a job must not give away.
type jobSecrets struct {
	known     secrets.Known
	variables []secrets.Variable
}

// secretsOf joins what was noted of a job to what its files, its dispatcher and the caller hold now.
func (c *Call) secretsOf(j job) jobSecrets {
	dispatcher := c.rt.callerOf(j.ID.TaskID)
	s := jobSecrets{variables: append(dispatcher.fileSecrets(j), secrets.InEnvironment(slices.Concat(dispatcher.env, c.env))...)}
	if tree, err := j.tree(dispatcher.git()); err == nil {
		s.known = leakscan.NotedSecrets(tree)
	}
	s.known = s.known.With(s.variables)
	return s
}

// mask is for what an agent says.
func (s jobSecrets) mask(text string) string {
	return s.maskValues(redact.New(secrets.Entries(s.variables)).String(text))
}

func (s jobSecrets) maskReport(report schemas.Report) schemas.Report {
	report.Summary = lastBytes(s.mask(report.Summary), schemas.DetailsBytesMax)
	report.Message = strings.TrimSpace(lastBytes(s.mask(report.Message), schemas.DetailsBytesMax))
	return report
}

// maskValues is for an agent's specs and feedback, whose code a mask by shape would spoil.
func (s jobSecrets) maskValues(text string) string { return s.known.Finder().Masked(text) }

func (s jobSecrets) maskSpecs(plan *schemas.GraphSpec) {
	plan.ParentTask.Spec = s.maskValues(plan.ParentTask.Spec)
	for i := range plan.Subtasks {
		plan.Subtasks[i].Spec = s.maskValues(plan.Subtasks[i].Spec)
	}
}

// redactorWithFiles is Call.redact that also knows the secrets of the user's files.
func (c *Call) redactorWithFiles() func(string) string {
	return redact.New(append(secrets.Entries(c.usersSecrets(c.root)), c.env...)).String
}

// credentialsIn lists the vendors' tokens and private keys that the commits from base to commit add.
func (c *Call) credentialsIn(base, commit schemas.Commit) ([]schemas.Credential, error) {
	if base == "" {
		return nil, nil // Imported work may have no base.
	}
	found, err := leakscan.Search(c.rt.life, c.git().Checkout(c.rt.repo.Home), nil, commit, base)
	return found.Credentials, err
}

// searchWork looks at a job's commits from start to tip.
func (c *Call) searchWork(j job, known secrets.Known, start, tip schemas.Commit) (leakscan.Findings, error) {
	ctx, client := c.rt.life, c.rt.callerOf(j.ID.TaskID).git()
	found, err := leakscan.Search(ctx, client.Checkout(c.rt.repo.Home), known, tip, start)
	if bases := c.basesOf(j, start, found.Leaks); len(bases) > 1 {
		return leakscan.Search(ctx, client.Checkout(c.rt.repo.Home), known, tip, bases...)
	}
	return found, err
}

// basesOf adds to start the user's own commit, which an agent may have merged. Without leaks, that is not asked for.
func (c *Call) basesOf(j job, start schemas.Commit, leaks []leakscan.Leak) []schemas.Commit {
	if len(leaks) > 0 && !j.inCheckout {
		if head, err := c.git().Checkout(j.checkout).Head(c.rt.life); err == nil && head != start {
			return []schemas.Commit{start, head}
		}
	}
	return []schemas.Commit{start}
}
