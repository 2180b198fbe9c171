package commands

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
)

// confined is one run of a check, the set-up command or a hook. All three run an agent's
// code, so each gets a worktree with Git state of its own, an environment that leads
// to no other copy of the project, and the machine's sandbox.
type confined struct {
	*Call
	check   schemas.Check
	loan    *lend.Loan
	site    checks.Site
	env     []string
	secrets []string
	sandbox confine.Sandbox
	policy  confine.Policy
}

// confine prepares to run check in a worktree that is lent. The caller closes the result.
func (c *Call) confine(loan *lend.Loan, check schemas.Check) (*confined, error) {
	tree := loan.Tree
	temporary, err := os.MkdirTemp(adapters.Getenv(c.env, "TMPDIR"), c.rt.temporaryPrefix())
	if err != nil {
		return nil, schemas.Errorf(schemas.CodeSpawnFailed, "cannot make a temporary folder for %s: %v", check.Name, err).Because(schemas.Cause{Kind: schemas.CauseNoTemporaryFolder})
	}
	x := &confined{Call: c, check: check, loan: loan, secrets: secrets.Entries(leakscan.ProvidedSecrets(tree))}
	x.site = checks.Site{Worktree: tree.Dir, Dir: filepath.Join(tree.Dir, check.Dir), Copies: c.copiesBeside(tree.Dir), Temporary: platform.RealPath(temporary)}
	x.env = slices.Concat(x.site.Environment(WithoutSession(c.env)), loan.Env, []string{EnvCheck + "=" + c.rt.repo.Home})
	if !slices.Contains(check.Allow, confine.Everything) {
		x.sandbox = c.sandbox()
	}
	if x.sandbox.Level() != schemas.Unconfined {
		x.setPolicy()
	}
	return x, nil
}

func (c *Call) sandbox() confine.Sandbox { return confine.Probe(c.rt.options.Executable, c.env) }

// copiesBeside lists the project's working trees other than dir, the innermost first. One that
// holds the user's home is left out, since the user's tools would count as part of it.
func (c *Call) copiesBeside(dir string) []string {
	home := platform.RealPath(adapters.Getenv(c.env, "HOME"))
	copies := slices.DeleteFunc(c.git().WorkingTrees(), func(top string) bool { return top == dir || platform.Inside(top, home) })
	slices.SortFunc(copies, func(a, b string) int { return len(b) - len(a) })
	return copies
}

// ours lists the places that no setting is suggested for.
func (x *confined) ours() []string {
	return append([]string{x.rt.repo.Common, x.rt.options.SocketDir, x.rt.repo.WorktreesFolder(x.userHome())}, x.site.Copies...)
}

func (x *confined) setPolicy() {
	x.policy = confine.BasePolicy(x.Call.env, x.ours()...)
	x.policy.Add(confine.Write, x.site.Worktree, x.site.Temporary)
	// The command line can set variables too, as in "env GOCACHE=… go test".
	variables := slices.Concat(x.env, x.argv())
	x.env = append(x.env, x.policy.OfferTools(variables, slices.Compact([]string{x.site.Worktree, x.site.Dir}), x.site.Temporary)...)
	x.policy.Add(confine.Read, x.loan.Reads...)
	x.policy.Offer(confine.Read, x.scripts()...)
	if folder := filepath.Dir(x.argv()[0]); filepath.Base(folder) == "bin" {
		x.policy.OfferPrograms(folder, adapters.Getenv(x.env, "HOME"))
	}
	for _, path := range x.check.Allow {
		x.policy.Add(confine.Write, platform.ExpandHome(path, adapters.Getenv(x.Call.env, "HOME")))
	}
}

func (x *confined) argv() []string {
	argv := slices.Clone(x.check.Command)
	for i, word := range argv {
		argv[i] = x.site.MovePath(word)
	}
	return argv
}

// scripts lists the files outside the worktree that the person has named in the command.
func (x *confined) scripts() []string {
	return slices.DeleteFunc(x.argv(), func(word string) bool {
		info, err := os.Stat(word)
		return err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(word) || platform.Inside(x.site.Worktree, word)
	})
}

// run runs the command, and ends all that it started. With no logPath it keeps no log.
func (x *confined) run(ctx context.Context, logPath string) (schemas.CheckResult, checks.Outcome) {
	outcome := checks.Run(ctx, checks.Command{
		Argv: x.argv(), Dir: x.site.Dir, Prefix: x.sandbox.Prefix(x.policy), Env: lastOfEach(x.env), Secrets: x.secrets,
		TimeLimit: cmp.Or(x.check.TimeLimit, checkTimeDefault).Std(), LogPath: logPath, NotesDir: x.rt.commandNotesDir(),
	})
	result := schemas.CheckResult{
		Name: x.check.Name, Command: x.redactArgs(x.check.Command), Confinement: x.sandbox.Level(), LogPath: logPath,
		Passed: outcome.Passed(), ExitCode: outcome.ExitCode, Signal: outcome.Signal, TimedOut: outcome.TimedOut,
		DurationMs: outcome.Duration.Milliseconds(), Output: outcome.Output, Truncated: outcome.Truncated,
	}
	switch {
	case result.Passed:
		result.Output = lastBytes(outcome.Output, passedOutputBytesMax)
		result.Truncated = result.Truncated || len(result.Output) < len(outcome.Output)
	case outcome.StartError != nil:
		result.Output, result.LogPath = x.redactError(outcome.StartError).Message, ""
	}
	return result, outcome
}

// runAndExplain is run with a log that is named after the event which called for the command.
// It also returns the obstacle that a failure is due to, if there is one.
func (x *confined) runAndExplain(ctx context.Context, sequence uint64, checkout string) (schemas.CheckResult, *obstacle) {
	path := filepath.Join(x.rt.checkLogsDir(), fmt.Sprintf("%d-%s.log", sequence, x.check.Name))
	x.rt.logs().open.Store(path, true)
	defer x.rt.logEnded(path)
	defer x.rt.logs().open.Delete(path)
	result, outcome := x.run(ctx, path)
	found := x.obstacleOf(outcome, checkout)
	if found != nil && outcome.StartError == nil {
		result.Obstacle = found.what
	}
	return result, found
}

func (x *confined) close() {
	if err := platform.RemoveTree(x.site.Temporary); err != nil {
		x.rt.options.Log.Printf("remove %s: %v", x.site.Temporary, err)
	}
}

// lending has use run commands in tree, and takes tree back afterwards.
func (c *Call) lending(tree git.Tree, use func(*lend.Loan) error) error {
	loan, err := lend.Begin(c.rt.life, tree)
	if err != nil {
		return err
	}
	return errors.Join(use(loan), loan.Return())
}

// inConfinement lends tree for use to run check in.
func (c *Call) inConfinement(tree git.Tree, check schemas.Check, use func(*confined)) error {
	return c.lending(tree, func(loan *lend.Loan) error {
		x, err := c.confine(loan, check)
		if err != nil {
			return err
		}
		defer x.close()
		use(x)
		return nil
	})
}

// temporaryPrefix tells this repository's temporary folders. It is short, since tests put sockets in them.
func (rt *Runtime) temporaryPrefix() string {
	return fmt.Sprintf("check-%.4x-", sha256.Sum256([]byte(rt.repo.Common)))
}

// removeLeftoverTemporaries clears up after the commands of a daemon that was killed.
func (rt *Runtime) removeLeftoverTemporaries() {
	for _, path := range pathsIn(os.TempDir()) {
		if strings.HasPrefix(filepath.Base(path), rt.temporaryPrefix()) {
			_ = platform.RemoveTree(path) // it may be another user's
		}
	}
}
