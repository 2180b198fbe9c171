package git

import (
	"context"
	"strings"
)

// Script runs commands in a tree until one fails. The rest then do nothing and give
// no output, so Err is checked only once: before anything but the script acts on the output.
type Script struct {
	tree Tree
	ctx  context.Context
	err  error
}

// Script begins a Script.
func (t Tree) Script(ctx context.Context) *Script { return &Script{tree: t, ctx: ctx} }

// Err is the failure that has ended the script, if any.
func (s *Script) Err() error { return s.err }

// Run is Tree.Run.
func (s *Script) Run(in Command) (out string) {
	if s.err == nil {
		out, s.err = s.tree.Run(s.ctx, in)
	}
	if s.err != nil {
		return ""
	}
	return out
}

// Git is Tree.Git.
func (s *Script) Git(args ...string) string { return strings.TrimSuffix(s.Run(Cmd(args...)), "\n") }

// List is Tree.List.
func (s *Script) List(args ...string) []string { return Fields(s.Run(Cmd(args...))) }

// Lines gives a command lines as its input, and returns those that it prints, other than empty ones.
func (s *Script) Lines(input []string, args ...string) []string {
	in := Cmd(args...)
	if len(input) > 0 {
		in.Stdin = strings.Join(input, "\n") + "\n"
	}
	return strings.FieldsFunc(s.Run(in), func(r rune) bool { return r == '\n' })
}

// Do runs commands for their effect, until one fails.
func (t Tree) Do(ctx context.Context, commands ...Command) error {
	s := t.Script(ctx)
	for _, in := range commands {
		s.Run(in)
	}
	return s.Err()
}
