package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// secretsPath holds the digests of the secrets that the tree's agent was given. A worktree's go with it.
func (t Tree) secretsPath() string {
	if t.gitDir != "" {
		return filepath.Join(t.gitDir, "coordinate-agents-secrets")
	}
	return filepath.Join(t.repo.StateDir(), fmt.Sprintf("secrets-%.4x", sha256.Sum256([]byte(t.Dir))))
}

// NoteSecrets has the tree remember known, in place of what it knew.
func (t Tree) NoteSecrets(known secrets.Known) error {
	if len(known) == 0 {
		return unlessGone(os.Remove(t.secretsPath()))
	}
	data, err := schemas.Marshal(known)
	if err != nil {
		return err
	}
	return os.WriteFile(t.secretsPath(), data, 0o600)
}

// NotedSecrets returns what NoteSecrets was last given.
func (t Tree) NotedSecrets() (known secrets.Known) {
	data, _ := os.ReadFile(t.secretsPath())
	_ = schemas.Unmarshal(data, &known) // With no file, there were none.
	return known
}

// writeTreeWithoutSecrets is "git write-tree" for an index that is not the tree's own.
// It first masks there the noted secrets that base, which may be empty, does not have.
func (t Tree) writeTreeWithoutSecrets(ctx context.Context, base schemas.Commit) (string, error) {
	return t.writeTreeWithout(ctx, t.NotedSecrets(), base)
}

func (t Tree) writeTreeWithout(ctx context.Context, known secrets.Known, base schemas.Commit) (string, error) {
	tree, err := t.git(ctx, "write-tree")
	if err != nil || len(known) == 0 || base == "" {
		return tree, err
	}
	changes, err := t.changes(ctx, base, schemas.Commit(tree))
	if err != nil {
		return "", err
	}
	changes = slices.DeleteFunc(changes, func(c change) bool { return c.newMode == modeAbsent || c.newMode == modeGitlink })
	s := search{finder: known.Finder()}
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.newID)
		s.look("", c.path, []byte(c.path))
	}
	err = t.eachObject(ctx, ids, func(i int, content io.Reader) error {
		return eachWindow(content, func(text []byte, _ int) { s.look("", changes[i].path, text) })
	})
	if err != nil {
		return "", err
	}
	found, err := t.beyond(ctx, s, []schemas.Commit{base})
	if err != nil || len(found.Leaks) == 0 {
		return tree, err
	}
	for _, c := range changes {
		if err := t.maskInIndex(ctx, c, found.Leaks); err != nil {
			return "", err
		}
	}
	return t.git(ctx, "write-tree")
}

// maskInIndex replaces the entry of c, if it has any of leaks, by one without them.
func (t Tree) maskInIndex(ctx context.Context, c change, leaks []Leak) error {
	var pairs []string
	for _, leak := range leaks {
		if leak.Path == c.path {
			pairs = append(pairs, leak.value, redact.Mask)
		}
	}
	if pairs == nil {
		return nil
	}
	mask := strings.NewReplacer(pairs...)
	content, err := t.run(ctx, invocation{args: []string{"cat-file", "blob", c.newID}})
	if err != nil {
		return err
	}
	id, err := t.run(ctx, invocation{args: []string{"hash-object", "-w", "--stdin"}, stdin: mask.Replace(content)})
	if err != nil {
		return err
	}
	return t.setEntries(ctx, []indexEntry{
		{path: c.path, mode: "0", id: c.newID},
		{path: mask.Replace(c.path), mode: c.newMode, id: strings.TrimSpace(id)},
	})
}
