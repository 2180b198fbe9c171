package admin

import (
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// proposeChecks lists the project's set-up command and checks. Only a project that has no check
// is proposed any, so that one which the user has removed does not come back.
func proposeChecks(c *call.Call, project schemas.ProjectConfig, head schemas.Commit, skip []string) (list []api.InitCheck, err error) {
	setup := config.SetupOf(project)
	if setup.Command != nil {
		list = append(list, api.InitCheck{Check: setup, State: api.InitKept})
	}
	for _, check := range project.Checks {
		list = append(list, api.InitCheck{Check: check, State: api.InitKept})
	}
	if len(project.Checks) > 0 {
		return list, nil
	}
	top, err := os.MkdirTemp(c.Repo.StateDir(), ".manifests.")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(top)
	if err := copyManifests(c, head, top); err != nil {
		return nil, err
	}
	if command := judge.SuggestSetup(top, c.Root, project); command != nil {
		setup.Name, setup.Command, setup.TimeLimit = schemas.SetupName, command, project.Worktrees.SetupTimeLimit
		list = append(list, api.InitCheck{Check: setup, State: api.InitProposed, Because: "a new worktree has no dependencies"})
	}
	for _, found := range checks.Suggest(top) {
		list = append(list, api.InitCheck{Check: schemas.Check{Name: found.Name, Command: found.Command}, State: api.InitProposed, Because: found.Because})
	}
	return list, leaveOut(list, skip)
}

// copyManifests writes into dir the commit's files from which checks are suggested. The checkout's would mislead: an untracked lock file is in no worktree.
func copyManifests(c *call.Call, commit schemas.Commit, dir string) error {
	tree := c.Git().Checkout(c.Root).WithIndex(filepath.Join(dir, ".index"))
	if _, err := tree.Run(c.Life, git.Command{Args: []string{"read-tree", string(commit)}, Config: []string{"core.sparseCheckout=false", "core.splitIndex=false"}}); err != nil {
		return err
	}
	listed, err := tree.Git(c.Life, "ls-files", "-z")
	if err != nil {
		return err
	}
	folders := append(checks.InstalledFolders(c.Root), ".")
	paths := slices.DeleteFunc(git.Fields(listed), func(file string) bool {
		return !slices.Contains(folders, filepath.ToSlash(filepath.Dir(file))) && file != "tests/conftest.py"
	})
	return tree.Do(c.Life, git.CopyOut(paths, dir))
}

func leaveOut(list []api.InitCheck, skip []string) error {
	var proposed []string
	for i, check := range list {
		if check.State == api.InitProposed {
			proposed = append(proposed, check.SkipName())
			if slices.Contains(skip, check.SkipName()) {
				list[i].LeaveOut(api.InitSkipped)
			}
		}
	}
	for _, name := range skip {
		if !slices.Contains(proposed, name) {
			return call.Invalid("%s is not proposed, so it cannot be left out%s", document.Quote(name), document.DidYouMean(name, proposed)).
				WithHint("\"coordinate-agents init\" shows what is proposed")
		}
	}
	return nil
}

// adoptChecks gives the project what is still proposed, unless the user has set its like meanwhile.
func adoptChecks(project *schemas.ProjectConfig, list []api.InitCheck) {
	for i, check := range list {
		switch isSetup := check.Name == schemas.SetupName; {
		case check.State != api.InitProposed:
		case isSetup && project.Worktrees.Setup == nil:
			project.Worktrees.Setup, list[i].State = check.Command, api.InitAdopted
		case !isSetup && !slices.Contains(project.CheckNames(), check.Name):
			project.Checks, list[i].State = append(project.Checks, check.Check), api.InitAdopted
		default:
			list[i].LeaveOut(api.InitSuperseded)
		}
	}
}
