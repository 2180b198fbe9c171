package verify

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// leakHint is how an agent goes on, once no commit holds the secret.
const leakHint = "take the value out or delete the file, have the code read it from the environment, and report again"

// secretsCheck is what a verifier knows of secrets.
type secretsCheck struct {
	workdir.WorkSecrets
	// searched is the commit up to which none has leaked, and credentials those that were added up to there.
	searched    schemas.Commit
	credentials []schemas.Credential
}

// checkCommittedSecrets refuses commits that hold one of the user's secrets, and takes them off the branch.
func (v *verifier) checkCommittedSecrets() error {
	if v.secrets == nil {
		v.secrets = &secretsCheck{WorkSecrets: workdir.SecretsOf(v.Call, v.work)}
	}
	if v.secrets.searched == v.status.Head {
		return nil
	}
	found, err := workdir.SearchWork(v.Call, v.work, v.secrets.Known, v.work.StartCommit, v.status.Head)
	if err != nil || len(found.Leaks) == 0 {
		v.secrets.searched, v.secrets.credentials = v.status.Head, found.Credentials
		return err
	}
	refusal, clean := LeakError("your commits hold", v.secrets.Known, found.Leaks), found.Clean().Short()
	if taken, err := workdir.TakeBack(v.Call, v.work, v.tree, found); err != nil || !taken {
		return refusal.WithHint("if the commits after %s are all yours, undo them with \"git reset --soft %[1]s\"; then %s. If one is the user's, call fail and say so", clean, leakHint)
	}
	return refusal.WithHint("%s is back at %s, and your changes are kept as uncommitted edits; %s", call.BranchWords(v.work.Branch), clean, leakHint)
}

// checkUncommittedSecrets refuses to make a commit that would hold one of the user's secrets.
func (v *verifier) checkUncommittedSecrets() error {
	if !v.report.CommitAll {
		return nil
	}
	paths := git.Paths(v.offered(), v.mayBeAgents)
	leaks, err := leakscan.SearchFiles(v.Life, v.tree, v.secrets.Known, paths, v.work.StartCommit)
	if bases := workdir.BasesOf(v.Call, v.work, v.work.StartCommit, leaks); len(bases) > 1 {
		leaks, err = leakscan.SearchFiles(v.Life, v.tree, v.secrets.Known, paths, bases...)
	}
	if err != nil || len(leaks) == 0 {
		return err
	}
	return LeakError("nothing was committed, because your changes hold", v.secrets.Known, leaks).WithHint("%s", leakHint)
}

// LeakError names each secret and its place, and never a value.
func LeakError(opening string, known secrets.Known, leaks []leakscan.Leak) *schemas.Error {
	finder := known.Finder()
	var places, paths []string
	for _, leak := range leaks {
		path := finder.Masked(string(schemas.GitPathOf(leak.Path)))
		if place := fmt.Sprintf("%s in %s", leak.Source, cmp.Or(path, "a commit message")); !slices.Contains(places, place) {
			places = append(places, place)
		}
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	err := call.BadEvidence("%s the value of %s", opening, wording.List(places))
	err.Paths = call.FirstPaths(paths)
	return err
}
