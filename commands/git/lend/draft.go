package lend

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/schemas"
)

// MessageFile holds the message of a lent Draft.
const MessageFile = ".git/COMMIT_EDITMSG"

// outputFolders matches the ignored names that a hook may want to write, and can do without.
const outputFolders = `(?i)cache|^(target|build|dist|out|bin|obj|coverage|\.next|\.gradle|\.tox|\.vite.*)$|\.(log|tsbuildinfo)$`

// Draft is a commit that is yet to be made, staged in a scratch worktree for the
// user's hooks to judge. They so touch neither an agent's worktree nor the checkout.
type Draft struct {
	git.Tree
	// Reads are the folders that the draft has links into.
	Reads []string

	source git.Tree
	// head and branch are where the commit is to go.
	head   schemas.Commit
	branch string
	// proposed is the tree that the agent left, and staged what the hooks have made of it.
	proposed, staged string
}

// AddDraft makes a Draft at path of what CommitAll would commit or, in the user's checkout, Commit
// of entries. It has links to the ignored files that hooks use. worktrees.RemoveScratch removes it.
func AddDraft(ctx context.Context, t git.Tree, path, checkout string, head git.Status, entries []git.Entry) (*Draft, error) {
	staged, err := draftTree(ctx, t, entries)
	if err != nil {
		return nil, err
	}
	scratch, err := worktrees.AddScratch(ctx, t.Client, path, head.Head, checkout)
	if err != nil {
		return nil, err
	}
	d := &Draft{Tree: scratch, source: t, head: head.Head, branch: head.Branch, proposed: staged, staged: staged}
	s := d.Script(ctx)
	s.Run(fill(staged))
	d.linkIgnored(s.In(t), func(string) bool { return true })
	if t.GitDir != "" {
		// With no set-up command, only the checkout has the tools that the hooks call.
		d.linkIgnored(s.In(t.Checkout(t.CheckoutOrHome(checkout))), func(path string) bool {
			return disk.IsFolder(path) && (filepath.Base(path) == "node_modules" || !disk.Missing(filepath.Join(path, "pyvenv.cfg")))
		})
	}
	return d, s.Err()
}

func draftTree(ctx context.Context, t git.Tree, entries []git.Entry) (string, error) {
	s := t.Script(ctx).OnScratchIndex()
	defer os.Remove(s.Tree.Index)
	if t.GitDir != "" {
		s.StageAll()
	} else {
		s.Git("read-tree", "--reset", "HEAD")
		s.Run(stageAsIs(git.Paths(entries, nil)))
	}
	return s.Git("write-tree"), s.Err()
}

// stageAsIs stages paths, whether they have been written or deleted.
func stageAsIs(paths []string) git.Command {
	return git.UpdateIndex(paths, "--add", "--remove", "--replace")
}

// linkIgnored links the wanted ignored paths of the script's tree into the draft, where that has nothing.
func (d *Draft) linkIgnored(s *git.Script, wanted func(path string) bool) {
	from, output := s.Tree, regexp.MustCompile(outputFolders)
	var linked []string
	for _, path := range s.Ignored() {
		path = strings.TrimSuffix(path, "/")
		source, target, name := filepath.Join(from.Dir, path), filepath.Join(d.Dir, path), filepath.Base(path)
		if d.IsReserved(name) || output.MatchString(name) || !wanted(source) || !disk.Missing(target) || platform.RealPath(filepath.Dir(target)) != filepath.Dir(target) {
			continue
		}
		if d.linkInto(from, source, target, output) == nil {
			linked = append(linked, path)
		}
	}
	// In a worktree an agent could swap a folder for a link, so only the whole is named.
	if from.Dir == d.source.Dir {
		d.Reads = append(d.Reads, from.Dir)
	} else {
		for _, path := range linked {
			d.Reads = append(d.Reads, filepath.Join(from.Dir, path))
		}
	}
	s.Fail(d.AddProvided(linked))
}

// linkInto copies a small file, which a hook may write. It links node_modules entry by entry, since tools keep their caches in it.
func (d *Draft) linkInto(from git.Tree, source, target string, output *regexp.Regexp) error {
	const smallBytesMax = 1 << 20
	name := filepath.Base(source)
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular() && info.Size() <= smallBytesMax:
		return disk.CopyFile(source, target, info)
	case !info.IsDir() || name != "node_modules" && name[0] != '@':
		// In what is borrowed from the checkout, a workspace's own packages are to be the draft's.
		place, _ := filepath.Rel(from.Dir, platform.RealPath(source))
		if !info.IsDir() && from.Dir != d.source.Dir && filepath.IsLocal(place) && !strings.Contains(place, "node_modules") {
			source = filepath.Join(d.Dir, place)
		}
		return os.Symlink(source, target)
	}
	err = os.Mkdir(target, 0o700)
	for _, inner := range disk.Names(source) {
		if err == nil && (inner[0] != '.' || !output.MatchString(inner)) {
			err = d.linkInto(from, filepath.Join(source, inner), filepath.Join(target, inner), output)
		}
	}
	return err
}

// Lend begins a Loan in which the draft is on its branch, its links are ignored, and MessageFile holds message.
func (d *Draft) Lend(ctx context.Context, message string) (*Loan, error) {
	linked, err := d.Provided()
	if err != nil {
		return nil, err
	}
	loan, err := Begin(ctx, d.Tree)
	if err != nil {
		return nil, err
	}
	loan.Reads = append(loan.Reads, d.Reads...)
	loan.Env = slices.Concat(loan.Env, d.Identity(), []string{"GIT_EDITOR=:"})
	private, head := filepath.Join(d.Dir, ".git"), string(d.head)
	if d.branch != "" {
		head = "ref: refs/heads/" + d.branch
	}
	// A rule such as "venv/" does not cover a link.
	rules := "\n/" + strings.Join(append(linked.Outermost(), ".git"), "\n/") + "\n"
	err = errors.Join(
		appendTo(filepath.Join(private, "info", "exclude"), rules),
		os.WriteFile(filepath.Join(private, "HEAD"), []byte(head+"\n"), 0o600),
		os.WriteFile(filepath.Join(d.Dir, MessageFile), []byte(strings.TrimSpace(message)+"\n"), 0o600))
	if err != nil {
		return nil, errors.Join(err, loan.Return())
	}
	return loan, nil
}

// Keep ends loan. It keeps the changes that a hook has staged, as a formatter does, and returns the message.
func (d *Draft) Keep(ctx context.Context, loan *Loan) (message string, err error) {
	hooked := d.WithIndex(filepath.Join(d.GitDir, "index.hooked"))
	message, err = d.readLoan(hooked.Index)
	s := d.Script(ctx)
	s.Fail(errors.Join(err, loan.Return()))
	// Only the names are taken from that index, since its objects have gone with the loan.
	paths := s.In(hooked).List("diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules=all", "-z", d.staged, "--")
	linked, _ := d.Provided() // Lend has read it
	paths = slices.DeleteFunc(paths, linked.Covers)
	if len(paths) > 0 {
		s.Run(stageAsIs(paths))
		d.staged = s.Git("write-tree")
	}
	return message, s.Err()
}

// readLoan returns the lent repository's message, and copies its index. A hook may have put anything in their place.
func (d *Draft) readLoan(indexCopy string) (message string, err error) {
	private := filepath.Join(d.Dir, ".git")
	for _, path := range []string{filepath.Join(private, "index"), filepath.Join(d.Dir, MessageFile)} {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || !disk.IsFolder(private) {
			return "", schemas.Errorf(schemas.CodeGitFailed, "a hook has removed %s", filepath.Base(path)).WithHint("tell the user, with fail")
		}
	}
	text, err := os.ReadFile(filepath.Join(d.Dir, MessageFile))
	return string(text), errors.Join(err, git.CopyIndex(filepath.Join(private, "index"), indexCopy))
}

// WhileEmpty calls try with nothing changed in the draft, and with the message of the last commit.
func (d *Draft) WhileEmpty(ctx context.Context, try func(lastMessage string) error) error {
	message, err := d.MessageOf(ctx, string(d.head))
	if err != nil {
		return err
	}
	if err := d.Do(ctx, fill(string(d.head))); err != nil {
		return err
	}
	return errors.Join(try(message), d.Do(ctx, fill(d.staged)))
}

// MoveTo puts the draft at the commit that was made of it.
func (d *Draft) MoveTo(ctx context.Context, made schemas.Commit) error {
	d.head = made
	return worktrees.ResetTracked(ctx, d.Tree, made)
}

// fill is a command that gives a draft the files of tree.
func fill(tree string) git.Command { return git.Cmd("read-tree", "--reset", "-u", tree) }

// CopyBack gives the source tree the changes that were kept, in the paths that may accepts. It reports whether there were any.
func (d *Draft) CopyBack(ctx context.Context, may func(path string) bool) (changed bool, err error) {
	if d.staged == d.proposed {
		return false, nil
	}
	s := d.Script(ctx)
	paths := slices.DeleteFunc(s.List("diff-tree", "-r", "-z", "--name-only", d.proposed, d.staged), func(path string) bool { return !may(path) })
	if len(paths) == 0 {
		return false, s.Err()
	}
	patch := s.Run(git.Cmd(append([]string{"diff-tree", "-r", "--binary", d.proposed, d.staged, "--"}, git.Literal(paths)...)...))
	s.In(d.source).Run(git.Command{Args: []string{"apply", "--whitespace=nowarn", "-"}, Stdin: patch})
	return patch != "", s.Err()
}
