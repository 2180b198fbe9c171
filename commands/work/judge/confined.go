package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/commands/storage"
	"coordinate-agents/schemas"
)

// Confined is one run of a check, the set-up command or a hook. All three run an agent's
// code, so each gets a worktree with Git state of its own, an environment that leads
// to no other copy of the project, and the machine's sandbox.
type Confined struct {
	*call.Call
	check   schemas.Check
	loan    *lend.Loan
	site    checks.Site
	env     []string
	secrets []string
	sandbox confine.Sandbox
	policy  confine.Policy
}

// InConfinement lends tree for use to run check in, and takes it back afterwards.
func InConfinement(c *call.Call, tree git.Tree, check schemas.Check, use func(*Confined)) error {
	loan, err := lend.Begin(c.Life, tree)
	if err != nil {
		return err
	}
	return errors.Join(inLoan(c, loan, check, use), loan.Return())
}

// inLoan is InConfinement for a worktree that is lent already.
func inLoan(c *call.Call, loan *lend.Loan, check schemas.Check, use func(*Confined)) error {
	tree := loan.Tree
	temporary, err := os.MkdirTemp(adapters.Getenv(c.Env, "TMPDIR"), temporaryPrefix(c))
	if err != nil {
		return schemas.Errorf(schemas.CodeSpawnFailed, "cannot make a temporary folder for %s: %v", check.Name, err).Because(schemas.Cause{Kind: schemas.CauseNoTemporaryFolder})
	}
	x := &Confined{Call: c, check: check, loan: loan, secrets: secrets.Entries(leakscan.ProvidedSecrets(tree))}
	x.site = checks.Site{Worktree: tree.Dir, Dir: filepath.Join(tree.Dir, check.Dir), Copies: CopiesBeside(c, tree.Dir), Temporary: platform.RealPath(temporary)}
	x.env = slices.Concat(x.site.Environment(call.WithoutSession(c.Env)), loan.Env, []string{call.EnvCheck + "=" + c.Repo.Home})
	if !slices.Contains(check.Allow, confine.Everything) {
		x.sandbox = SandboxOf(c)
	}
	if x.sandbox.Level() != schemas.Unconfined {
		x.setPolicy()
	}
	use(x)
	if err := platform.RemoveTree(x.site.Temporary); err != nil {
		c.Log.Printf("remove %s: %v", x.site.Temporary, err)
	}
	return nil
}

// SandboxOf finds the confinement that this machine offers.
func SandboxOf(c *call.Call) confine.Sandbox { return confine.Probe(c.Executable, c.Env) }

// CopiesBeside lists the project's working trees other than dir, the innermost first. One that
// holds the user's home is left out, since the user's tools would count as part of it.
func CopiesBeside(c *call.Call, dir string) []string {
	home := platform.RealPath(adapters.Getenv(c.Env, "HOME"))
	copies := slices.DeleteFunc(c.Git().WorkingTrees(), func(top string) bool { return top == dir || platform.Inside(top, home) })
	slices.SortFunc(copies, func(a, b string) int { return len(b) - len(a) })
	return copies
}

// ours lists the places that no setting is suggested for.
func (x *Confined) ours() []string {
	return append([]string{x.Repo.Common, x.SocketDir, x.Repo.WorktreesFolder(x.UserHome())}, x.site.Copies...)
}

func (x *Confined) setPolicy() {
	x.policy = confine.BasePolicy(x.Env, x.ours()...)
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
		x.policy.Add(confine.Write, platform.ExpandHome(path, adapters.Getenv(x.Env, "HOME")))
	}
}

func (x *Confined) argv() []string {
	argv := slices.Clone(x.check.Command)
	for i, word := range argv {
		argv[i] = x.site.MovePath(word)
	}
	return argv
}

// scripts lists the files outside the worktree that the person has named in the command.
func (x *Confined) scripts() []string {
	return slices.DeleteFunc(x.argv(), func(word string) bool {
		info, err := os.Stat(word)
		return err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(word) || platform.Inside(x.site.Worktree, word)
	})
}

// run runs the command, and ends all that it started. With no logPath it keeps no log.
func (x *Confined) run(ctx context.Context, logPath string) (schemas.CheckResult, checks.Outcome) {
	outcome := checks.Run(ctx, checks.Command{
		Argv: x.argv(), Dir: x.site.Dir, Prefix: x.sandbox.Prefix(x.policy), Env: call.LastOfEach(x.env), Secrets: x.secrets,
		TimeLimit: cmp.Or(x.check.TimeLimit, CheckTimeDefault).Std(), LogPath: logPath, NotesDir: CommandNotesDir(x.Call),
	})
	result := schemas.CheckResult{
		Name: x.check.Name, Command: x.RedactArgs(x.check.Command), Confinement: x.sandbox.Level(), LogPath: logPath,
		Passed: outcome.Passed(), ExitCode: outcome.ExitCode, Signal: outcome.Signal, TimedOut: outcome.TimedOut,
		DurationMs: outcome.Duration.Milliseconds(), Output: outcome.Output, Truncated: outcome.Truncated,
	}
	switch {
	case result.Passed:
		result.Output = call.LastBytes(outcome.Output, passedOutputBytesMax)
		result.Truncated = result.Truncated || len(result.Output) < len(outcome.Output)
	case outcome.StartError != nil:
		result.Output, result.LogPath = x.RedactError(outcome.StartError).Message, ""
	}
	return result, outcome
}

// LogName names a command's log after the event which called for the command.
func LogName(sequence uint64, command string) string {
	return fmt.Sprintf("%d-%s.log", sequence, command)
}

// RunAndExplain is run with a log. A failure has either the obstacle that it is due to, or its symptoms.
func (x *Confined) RunAndExplain(ctx context.Context, logName, checkout string) (schemas.CheckResult, *Obstacle) {
	path := filepath.Join(storage.CheckLogsDir(x.Call), logName)
	defer storage.BeginCheckLog(x.Call, path)()
	result, outcome := x.run(ctx, path)
	found := x.obstacleOf(outcome, checkout)
	if found != nil && outcome.StartError == nil {
		result.Obstacle = found.what
	}
	if found == nil && !result.Passed {
		result.Symptoms = x.symptomsOf(result)
	}
	return result, found
}

// symptomsOf knows nothing of an output whose middle is lost.
func (x *Confined) symptomsOf(result schemas.CheckResult) schemas.Symptoms {
	output := []byte(result.Output)
	if result.Truncated {
		output, _ = os.ReadFile(result.LogPath)
	}
	if result.Truncated && (len(output) <= len(result.Output) || len(output) >= checks.LogWholeBytesMax) {
		return ""
	}
	return x.site.Symptoms(string(output), result.Ending())
}
