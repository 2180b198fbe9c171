//go:build unix

package shared_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

var seeds = flag.Int("seeds", 2, "how many seeds TestRandomGitLeavesTheUsersStateAlone tries")

// In these, NAME stands for one of a few names that the user and the agents all use, and WORD for a new word.
var (
	anyonesCommands = []string{
		"echo WORD >> README.md", "echo WORD > NAME.txt", "rm NAME.txt", "git add -A", "git commit -qam WORD", "git mv NAME.txt WORD.txt",
		"git stash", "git stash -u", "git stash pop", "git stash drop", "git stash apply", "git stash clear", "git stash branch WORD",
		"git config user.name WORD", "git config --unset user.name", "git config core.hooksPath WORD", "git config --global alias.NAME WORD",
		"git remote add NAME ../WORD", "git remote remove origin", "git remote rename origin NAME", "git remote set-url origin ../WORD",
		"git branch NAME", "git branch -f feature", "git branch -D NAME", "git branch -m feature NAME", "git branch -u origin/main feature",
		"git tag NAME", "git tag -f v1", "git tag -d v1", "git switch -c NAME", "git switch feature", "git merge --no-edit feature", "git rebase feature",
		"git reset --hard", "git reset --soft HEAD^", "git restore .", "git clean -fd", "git gc -q", "git notes add -m WORD",
		`echo true > "$(git rev-parse --git-common-dir)/hooks/NAME"`,
	}
	agentsCommands = append([]string{
		"git gc -q --prune=now", "git reflog expire --expire=now --all", "git prune", "git repack -ad", "git clean -ffdx", "git worktree prune",
		"git checkout main", "git branch -f main", "git branch -M main", "git update-ref -d refs/heads/main", "git push -f . HEAD:feature", "git fetch . +HEAD:feature",
	}, anyonesCommands...)
)

func randomLines(random *rand.Rand, who string, commands []string) (lines []string) {
	for i := range 30 {
		line := strings.NewReplacer("NAME", []string{"one", "two"}[random.IntN(2)], "WORD", fmt.Sprint(who, i)).Replace(commands[random.IntN(len(commands))])
		lines = append(lines, fmt.Sprintf("%s '%s' || true", []string{"sh -c", "bash -lc"}[random.IntN(2)], line))
	}
	return lines
}

// The user runs the same commands in a second repository, which has no agents.
func TestRandomGitLeavesTheUsersStateAlone(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, alone := begin(t), apptest.Empty(t, "alone")
			alone.Need("bash")
			r.Sh(fmt.Sprintf("cp -a . %s; cp ~/.gitconfig %s", alone.Root, alone.Home))
			for _, each := range []*apptest.Repo{r, alone} {
				each.Write(each.Home+"/.bash_profile", "PATH="+each.Bin+"\n")
			}
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			var subtasks []schemas.SubtaskSpec
			var gates []*apptest.Gate
			for _, name := range []string{"a", "b"} {
				gates = append(gates, r.Gate(name))
				lines := fmt.Sprintf("gate %s\n%s\n", name, strings.Join(randomLines(random, name, agentsCommands), "\n"))
				subtasks = append(subtasks, apptest.Sub(schemas.SubtaskID(name), script(r, name, lines+`
					git rebase --quit || true; git reset -q --hard; git clean -qfd; git switch -qC coordinate-agents/`+id+`/$WORK `+r.Git("rev-parse", "HEAD")+`
					echo $WORK > $WORK.md; git add $WORK.md; git commit -qm Work; report`)))
			}
			run := r.Start("run", "--input", r.File(apptest.Graph(id, subtasks...)), "--max-rounds", "1")
			for _, gate := range gates {
				gate.Reached()
			}
			for _, gate := range gates {
				gate.Open()
			}
			usersLines := "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'\n" + strings.Join(randomLines(random, "user", anyonesCommands), "\n")
			r.Sh(usersLines)
			alone.Sh(usersLines)
			if result := run.Wait(); result.Code != 0 {
				t.Fatalf("the run: %+v", result)
			}
			apptest.Same(t, "the user's state", users(r), users(alone))
			r.Git("fsck", "--no-dangling")
		})
	}
}
