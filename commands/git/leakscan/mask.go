package leakscan

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// secretsPath holds the digests of the secrets that the tree's agent was given. A worktree's go with it.
func secretsPath(t git.Tree) string {
	if t.GitDir != "" {
		return filepath.Join(t.GitDir, "coordinate-agents-secrets")
	}
	return filepath.Join(t.Repo.StateDir(), fmt.Sprintf("secrets-%.4x", sha256.Sum256([]byte(t.Dir))))
}

// NoteSecrets has the tree remember known, in place of what it knew.
func NoteSecrets(t git.Tree, known secrets.Known) error {
	if len(known) == 0 {
		return disk.UnlessGone(os.Remove(secretsPath(t)))
	}
	data, err := schemas.Marshal(known)
	if err != nil {
		return err
	}
	return os.WriteFile(secretsPath(t), data, 0o600)
}

// NotedSecrets returns what NoteSecrets was last given.
func NotedSecrets(t git.Tree) (known secrets.Known) {
	data, _ := os.ReadFile(secretsPath(t))
	_ = schemas.Unmarshal(data, &known) // With no file, there were none.
	return known
}

// CommitWithoutSecrets makes an unsigned commit, which no ref holds, of an index that is not the tree's own.
// It first masks there the noted secrets that base, which may be empty, does not have.
func CommitWithoutSecrets(s *git.Script, base schemas.Commit, message string, parents ...schemas.Commit) schemas.Commit {
	return s.CommitTree(writeTreeWithout(s, NotedSecrets(s.Tree), base), message, false, parents...)
}

func writeTreeWithout(script *git.Script, known secrets.Known, base schemas.Commit) string {
	tree := script.Git("write-tree")
	if len(known) == 0 || base == "" {
		return tree
	}
	changes := script.RawChanges(base, schemas.Commit(tree))
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return c.NewMode == git.ModeAbsent || c.NewMode == git.ModeGitlink })
	s := search{finder: known.Finder()}
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.NewID)
		s.look("", c.Path, []byte(c.Path))
	}
	script.Fail(eachObject(script.Ctx, script.Tree, ids, func(i int, content io.Reader) error {
		return eachWindow(content, func(text []byte, _ int) { s.look("", changes[i].Path, text) })
	}))
	leaks := notInBases(script, s, []schemas.Commit{base}).Leaks
	if len(leaks) == 0 {
		return tree
	}
	for _, c := range changes {
		maskInIndex(script, c, leaks)
	}
	return script.Git("write-tree")
}

// maskInIndex replaces the entry of c, if it has any of leaks, by one without them.
func maskInIndex(s *git.Script, c git.Change, leaks []Leak) {
	var pairs []string
	for _, leak := range leaks {
		if leak.Path == c.Path {
			pairs = append(pairs, leak.value, redact.Mask)
		}
	}
	if pairs == nil {
		return
	}
	mask := strings.NewReplacer(pairs...)
	masked := mask.Replace(s.Run(git.Cmd("cat-file", "blob", c.NewID)))
	id := s.Run(git.Command{Args: []string{"hash-object", "-w", "--stdin"}, Stdin: masked})
	s.Run(git.SetEntries([]git.IndexEntry{
		{Path: c.Path, Mode: "0", ID: c.NewID},
		{Path: mask.Replace(c.Path), Mode: c.NewMode, ID: strings.TrimSpace(id)},
	}))
}

// ProvidedSecrets lists the variables that hold secrets in the tree's provided files.
func ProvidedSecrets(t git.Tree) []secrets.Variable {
	provided, _ := t.Provided() // what cannot be read was not copied either
	return secrets.InFiles(t.Dir, provided.Outermost())
}
