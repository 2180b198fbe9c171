package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/schemas"
)

// A commit is bounded because a signing program can wait for ever for a
// passphrase. Hooks often run tests, so they get longer.
const (
	commitTimeout = 20 * time.Second
	hookTimeout   = 10 * time.Minute
)

// CommitTimeout is how long one commit may take under the given settings.
func CommitTimeout(settings schemas.GitSettings) time.Duration {
	return cmp.Or(time.Duration(settings.CommitTimeoutSeconds)*time.Second, commitTimeout)
}

// HookTimeout is how long one hook may take.
func HookTimeout(settings schemas.GitSettings) time.Duration {
	return cmp.Or(time.Duration(settings.CommitTimeoutSeconds)*time.Second, hookTimeout)
}

// CommitCommand prepares a command that makes commits. It runs no hook; see lend.Draft.
func (c *Client) CommitCommand(args ...string) Command {
	return Command{Args: args, Env: c.Identity(), Config: c.HookSettings().disabledByName(), commits: true, Timeout: CommitTimeout(c.Settings)}
}

// fallbackIdentity names this program as whichever of author and committer Git
// cannot tell.
func (c *Client) fallbackIdentity() (env []string) {
	for _, role := range []string{"GIT_COMMITTER", "GIT_AUTHOR"} {
		if known, _ := c.Home().Git(context.Background(), "var", role+"_IDENT"); known == "" {
			env = append(env, role+"_NAME=coordinate-agents", role+"_EMAIL=coordinate-agents@localhost")
		}
	}
	return env
}

// Name is how a report names a path: as text, with \xNN for each byte that is not UTF-8.
func Name(path string) string {
	return string(schemas.GitPathOf(strings.TrimSuffix(path, "/")))
}

// Commit commits the given entries and nothing else: whatever else is staged
// stays staged.
func (t Tree) Commit(ctx context.Context, entries []Entry, message string) error {
	deleted := Paths(entries, func(e Entry) bool { return e.Unstaged == 'D' })
	edited := Paths(entries, func(e Entry) bool { return e.Unstaged != '.' && e.Unstaged != 'D' })
	s := t.Script(ctx)
	// "git add" would refuse a path that is ignored, outside a sparse checkout, or below what has become a link.
	s.Run(UpdateIndex(deleted, "--force-remove", "--replace"))
	s.Run(StageExactly(edited))
	// A file that was added and then deleted is by now in no tree at all.
	paths := Paths(entries, func(e Entry) bool { return e.Staged != 'A' || e.Unstaged != 'D' })
	if len(paths) == 0 {
		return s.Err()
	}
	// The input is taken by the paths, and every user of the machine can read the arguments.
	file := t.GitPath("coordinate-agents-message")
	s.Then(func() error { return os.WriteFile(file, []byte(Printable(message)), 0o600) })
	defer os.Remove(file)
	in := t.CommitCommand("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file="+file)
	if swapsFolder(paths) {
		commitStaged(s, in, paths)
	} else {
		in.Args = append(in.Args, "--only", "--pathspec-from-file=-", "--pathspec-file-nul")
		in.Stdin = strings.Join(Literal(paths), "\x00")
		s.Run(in)
	}
	return s.Err()
}

// swapsFolder reports whether one of paths lies below another: a folder has
// taken the place of a file or link, or the other way round.
func swapsFolder(paths []string) bool {
	set := pathset.New(paths)
	return len(set.Outermost()) < len(set)
}

// commitStaged stands in for "git commit --only", which misreads a swapped
// folder. It commits a copy of the index in which only paths are staged.
func commitStaged(s *Script, commit Command, paths []string) {
	if t := s.Tree; !disk.Missing(t.GitPath("MERGE_HEAD")) || t.HasCommit(s.Ctx, "CHERRY_PICK_HEAD") {
		s.Fail(schemas.Errorf(schemas.CodeGitFailed, "%s is in the middle of a merge or a pick", t.Dir).WithHint("finish or abort that, and report again"))
	}
	// A file that is only intended to be added is not committed, and needs no reset.
	others := Paths(s.Status().Entries, func(e Entry) bool { return e.Staged != '.' && !slices.Contains(paths, e.Path) })
	s = s.OnScratchIndex()
	defer os.Remove(s.Tree.Index)
	s.Run(Unstage(others))
	s.Run(commit)
}

// CommitAll commits everything in a worktree of ours but the provided files.
func (t Tree) CommitAll(ctx context.Context, message string) error {
	if err := t.StageAll(ctx); err != nil {
		return err
	}
	return t.CommitIndex(ctx, message)
}

// CommitIndex commits what is staged. That also concludes a merge, or a pick, which keeps its author.
func (t Tree) CommitIndex(ctx context.Context, message string) error {
	in := t.CommitCommand("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--cleanup=whitespace", "--file=-")
	in.Stdin = Printable(message)
	return t.Do(ctx, in)
}

// PreparedMessage is the message that Git has ready for an unfinished merge or pick. Of a
// merge it is the subject, since the comments below cannot be told from text that starts with #.
func (t Tree) PreparedMessage(ctx context.Context) (string, error) {
	if disk.Missing(filepath.Join(t.GitDir, "MERGE_HEAD")) {
		return t.MessageOf(ctx, "CHERRY_PICK_HEAD")
	}
	prepared, err := os.ReadFile(filepath.Join(t.GitDir, "MERGE_MSG"))
	subject, _, _ := strings.Cut(string(prepared), "\n")
	return subject, disk.UnlessGone(err)
}

// MessageOf returns a commit's message.
func (t Tree) MessageOf(ctx context.Context, rev string) (string, error) {
	return t.Git(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%B", rev, "--")
}

// Printable keeps a commit message from driving the terminal of whoever reads the log.
func Printable(message string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, message)
}

// CommitTree makes a commit that no branch holds yet. Unlike "git commit",
// commit-tree signs only when told to.
func (s *Script) CommitTree(tree, message string, sign bool, parents ...schemas.Commit) schemas.Commit {
	in := s.Tree.CommitCommand("commit-tree", tree)
	in.Stdin = strings.TrimSuffix(message, "\n") + "\n"
	for _, parent := range parents {
		in.Args = append(in.Args, "-p", string(parent))
	}
	if sign {
		in.Args = append(in.Args, "-S")
	}
	return schemas.Commit(strings.TrimSpace(s.In(s.Tree.Home()).Run(in)))
}

// Unfinished reports whether a merge or a pick waits to be committed.
func (t Tree) Unfinished(ctx context.Context) (bool, error) {
	if _, err := os.Stat(filepath.Join(t.GitDir, "MERGE_HEAD")); err == nil {
		return true, nil
	}
	picking, err := t.Resolve(ctx, "CHERRY_PICK_HEAD")
	return picking != "", err
}
