package git

import (
	"cmp"
	"context"
	"strings"

	"coordinate-agents/schemas"
)

// Script runs commands and other steps in a tree until one fails, as "sh -e" does. The rest then do nothing
// and give no output. So Err is checked only once, and whatever else changes files is a step, through Then.
type Script struct {
	Tree Tree
	Ctx  context.Context
	err  *error
}

// Script begins a Script.
func (t Tree) Script(ctx context.Context) *Script { return &Script{Tree: t, Ctx: ctx, err: new(error)} }

// In continues the script in another tree. A failure in either ends both.
func (s *Script) In(t Tree) *Script { return &Script{Tree: t, Ctx: s.Ctx, err: s.err} }

// InWorktree continues the script in the worktree of ours at path, and fails it if there is none.
func (s *Script) InWorktree(path string) *Script {
	t := Answer(s, func(context.Context) (Tree, error) { return s.Tree.Worktree(path) })
	t.Client = s.Tree.Client // also after a failure
	return s.In(t)
}

// Err is the failure that has ended the script, if any.
func (s *Script) Err() error { return *s.err }

// Fail ends the script with err, unless that is nil or the script has ended already.
func (s *Script) Fail(err error) { *s.err = cmp.Or(*s.err, err) }

// Then takes a step that is not a command.
func (s *Script) Then(step func() error) {
	if s.Err() == nil {
		s.Fail(step())
	}
}

// Answer takes a step that has a result.
func Answer[T any](s *Script, ask func(context.Context) (T, error)) (none T) {
	if s.Err() != nil {
		return none
	}
	found, err := ask(s.Ctx)
	if err != nil {
		s.Fail(err)
		return none
	}
	return found
}

// Run is Tree.Run.
func (s *Script) Run(in Command) string {
	return Answer(s, func(ctx context.Context) (string, error) { return s.Tree.Run(ctx, in) })
}

// Resolve is Tree.Resolve.
func (s *Script) Resolve(rev string) schemas.Commit {
	return Answer(s, func(ctx context.Context) (schemas.Commit, error) { return s.Tree.Resolve(ctx, rev) })
}

// SetRef is Client.SetRef.
func (s *Script) SetRef(ref string, commit schemas.Commit) {
	s.Then(func() error { return s.Tree.SetRef(s.Ctx, ref, commit) })
}

// Status is Tree.Status.
func (s *Script) Status() Status { return Answer(s, s.Tree.Status) }

// Head is Tree.Head.
func (s *Script) Head() schemas.Commit { return Answer(s, s.Tree.Head) }

// Unfinished is Tree.Unfinished.
func (s *Script) Unfinished() bool { return Answer(s, s.Tree.Unfinished) }

// Ignored is Tree.Ignored.
func (s *Script) Ignored() []string { return Answer(s, s.Tree.Ignored) }

// Git is Tree.Git.
func (s *Script) Git(args ...string) string { return strings.TrimSuffix(s.Run(Cmd(args...)), "\n") }

// List is Tree.List.
func (s *Script) List(args ...string) []string { return Fields(s.Run(Cmd(args...))) }

// Ask is List for a command whose exit status 1 is an answer, and no failure.
func (s *Script) Ask(args ...string) []string {
	return Answer(s, func(ctx context.Context) ([]string, error) {
		words, err := s.Tree.List(ctx, args...)
		if SaidNo(err) {
			return words, nil
		}
		return words, err
	})
}

// Lines gives a command lines as its input, and returns those that it prints, other than empty ones.
func (s *Script) Lines(input []string, args ...string) []string {
	in := Cmd(args...)
	if len(input) > 0 {
		in.Stdin = strings.Join(input, "\n") + "\n"
	}
	return strings.FieldsFunc(s.Run(in), func(r rune) bool { return r == '\n' })
}
