package git

import (
	"context"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// LocalBranch returns the tip of exactly refs/heads/NAME. It returns "" if there
// is no such branch, if name is not a branch's name, and for a symbolic ref.
func (c *Client) LocalBranch(ctx context.Context, name string) (schemas.Commit, error) {
	if name == "" || name == "HEAD" || name[0] == '-' || strings.ContainsRune(name, 0) {
		return "", nil
	}
	// A listing is compared by name, so nothing is read as a revision or a pattern.
	s, ref := c.Home().Script(ctx), "refs/heads/"+name
	tip := s.ReadRefs(ref)[ref]
	if strings.HasPrefix(tip, Symbolic) {
		return "", nil
	}
	return schemas.Commit(tip), s.Err()
}

// DropRef deletes a ref, if it is there.
func (c *Client) DropRef(ctx context.Context, ref string) error {
	return c.Home().Do(ctx, Cmd("update-ref", "-d", ref))
}

// RefsBelow lists the refs in a folder of refs, whose name ends in a slash.
func (c *Client) RefsBelow(ctx context.Context, folder string) ([]string, error) {
	out, err := c.Home().Git(ctx, "for-each-ref", "--format=%(refname)", folder)
	return strings.Fields(out), err
}

// Ref returns the commit of a full ref name, or "" if there is no such ref.
func (c *Client) Ref(ctx context.Context, ref string) (schemas.Commit, error) {
	return c.Home().Resolve(ctx, ref)
}

// Branches returns the tips of the branches named prefix or prefix/….
func (c *Client) Branches(ctx context.Context, prefix string) (map[string]schemas.Commit, error) {
	out, err := c.Home().Git(ctx, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/"+prefix)
	tips := map[string]schemas.Commit{}
	for line := range strings.Lines(out) {
		tip, branch, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[branch] = schemas.Commit(tip)
	}
	return tips, err
}

// SetRef points a full ref name at a commit.
func (c *Client) SetRef(ctx context.Context, ref string, commit schemas.Commit) error {
	return c.Home().Do(ctx, Cmd("update-ref", ref, string(commit)))
}

// AsUser prepares a plain command that writes a reflog, for which Git needs an identity.
func (c *Client) AsUser(args ...string) Command { return Command{Args: args, Env: c.Identity()} }

// DoAsUser runs such a command.
func (t Tree) DoAsUser(ctx context.Context, args ...string) error {
	return t.Do(ctx, t.AsUser(args...))
}

// RefState gives each ref's object, or "ref: " and its target. It also has HEAD, and the marks of a merge under way.
type RefState map[string]string

// Symbolic begins the value of a ref that names another.
const Symbolic = "ref: "

// ReadRefs reads the refs that match patterns, or all of them.
func (s *Script) ReadRefs(patterns ...string) RefState {
	out := s.Git(append([]string{"for-each-ref", "--format=%(HEAD)%(refname) %(objectname) %(symref)"}, patterns...)...)
	state := RefState{}
	for line := range strings.Lines(out) {
		words := strings.Split(strings.TrimSuffix(line[1:], "\n"), " ") // A name may hold any other space.
		state[words[0]] = words[1]
		if words[2] != "" {
			state[words[0]] = Symbolic + words[2]
		}
		if line[0] == '*' {
			state["HEAD"] = Symbolic + words[0]
		}
	}
	return state
}

// Head is the commit that HEAD leads to.
func (s RefState) Head() string {
	if branch, attached := strings.CutPrefix(s["HEAD"], Symbolic); attached {
		return s[branch]
	}
	return s["HEAD"]
}

// Differing lists the names whose values are not the same in both.
func (s RefState) Differing(other RefState) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(other))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s[name] == other[name] })
}
