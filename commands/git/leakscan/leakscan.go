// Package leakscan finds the user's secrets in an agent's commits and files, and takes them out again.
package leakscan

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
	"coordinate-agents/sessions/redact"
)

// credentialsMax bounds those that a person is shown.
const credentialsMax = 100

// Leak is one of the user's secrets in an agent's work.
type Leak struct {
	// Source is where the secret is from, and Path the file that has it in its name
	// or its content. For a commit's message, Path is empty.
	Source, Path string

	commit schemas.Commit
	value  string
}

// Findings are what some commits add that should not leave the machine.
type Findings struct {
	Leaks       []Leak
	Credentials []schemas.Credential

	from    schemas.Commit
	commits []git.LoggedCommit
}

// search collects the leaks and credentials of many texts.
type search struct {
	finder      *secrets.Finder
	leaks       []Leak
	credentials []placedCredential
}

type placedCredential struct {
	schemas.Credential
	lines []string
}

func (s *search) look(commit schemas.Commit, path string, text []byte) {
	for _, match := range s.finder.Find(text) {
		if leak := (Leak{match.Source, path, commit, match.Value}); !slices.Contains(s.leaks, leak) {
			s.leaks = append(s.leaks, leak)
		}
	}
}

// lookForCredentials notes each under place, once for its path.
func (s *search) lookForCredentials(place schemas.Credential, text []byte, line int) {
	// In a binary file, any shape turns up by chance.
	if bytes.IndexByte(text, 0) >= 0 {
		return
	}
	counted := 0
	for _, found := range redact.Credentials(text) {
		line += bytes.Count(text[counted:found.At], []byte("\n"))
		counted = found.At
		place.Line, place.Kind = line, found.Kind
		seen := func(c placedCredential) bool { return c.Path == place.Path && slices.Equal(c.lines, found.Lines) }
		if len(s.credentials) < 20*credentialsMax && !slices.ContainsFunc(s.credentials, seen) {
			s.credentials = append(s.credentials, placedCredential{place, found.Lines})
		}
	}
}

// Search looks at the files, file names and messages of every commit that tip has beyond
// bases, of which the first is where the work began. What a base has counts for nothing.
func Search(ctx context.Context, t git.Tree, known secrets.Known, tip schemas.Commit, bases ...schemas.Commit) (Findings, error) {
	if tip == bases[0] {
		return Findings{}, nil
	}
	script, s := t.Script(ctx), search{finder: known.Finder()}
	commits := script.Log(tip, bases...)
	script.Then(func() error { return searchCommits(ctx, t, &s, commits) })
	if script.Err() != nil {
		return Findings{}, script.Err()
	}
	found := notInBases(script, s, bases)
	found.from, found.commits = bases[0], commits
	return found, script.Err()
}

func searchCommits(ctx context.Context, t git.Tree, s *search, commits []git.LoggedCommit) error {
	// Only what the last commit has no longer is placed by its commit.
	type object struct {
		commit schemas.Commit
		place  schemas.Credential
	}
	var ids []string
	var objects []object
	changedLater := map[string]bool{}
	for _, commit := range commits {
		ids = append(ids, string(commit.ID))
		objects = append(objects, object{commit.ID, schemas.Credential{Commit: commit.ID}})
		for _, c := range commit.Changes {
			place := schemas.Credential{Path: c.Path}
			if changedLater[c.Path] {
				place.Commit = commit.ID
			}
			changedLater[c.Path] = true
			if c.NewMode != git.ModeAbsent {
				s.look(commit.ID, c.Path, []byte(c.Path))
			}
			if c.NewMode != git.ModeAbsent && c.NewMode != git.ModeGitlink {
				ids = append(ids, c.NewID)
				objects = append(objects, object{commit.ID, place})
			}
		}
	}
	return eachObject(ctx, t, ids, func(i int, content io.Reader) error {
		o, large := objects[i], ""
		look := func(text []byte, line int) {
			if o.place.Path == "" && line == 1 {
				_, text, _ = bytes.Cut(text, []byte("\n\n")) // A commit's headers are the user's own.
			}
			s.look(o.commit, o.place.Path, text)
			s.lookForCredentials(o.place, text, line)
			large = largeFileOf(t, text)
		}
		if err := eachWindow(content, look); err != nil || large == "" {
			return err
		}
		return eachWindowOfFile(large, look)
	})
}

// SearchFiles finds the leaks that a commit of uncommitted paths would add to bases. It passes
// over a file that a filter such as git-crypt's changes, which only its commit can tell of.
func SearchFiles(ctx context.Context, t git.Tree, known secrets.Known, paths []string, bases ...schemas.Commit) ([]Leak, error) {
	if len(known) == 0 {
		return nil, nil
	}
	s := search{finder: known.Finder()}
	for _, path := range paths {
		file := filepath.Join(t.Dir, path)
		if !disk.Missing(file) {
			s.look("", path, []byte(path))
		}
		before := len(s.leaks)
		if err := eachWindowOfFile(file, func(text []byte, _ int) { s.look("", path, text) }); err != nil {
			return nil, err
		}
		if len(s.leaks) > before && isFiltered(ctx, t, path) {
			s.leaks = s.leaks[:before]
		}
	}
	script := t.Script(ctx)
	return notInBases(script, s, bases).Leaks, script.Err()
}

func isFiltered(ctx context.Context, t git.Tree, path string) bool {
	out, _ := t.Run(ctx, git.Command{Args: []string{"check-attr", "-z", "--stdin", "filter"}, Stdin: path + "\x00"})
	words := git.Fields(out)
	return len(words) == 3 && !slices.Contains([]string{"unspecified", "unset", "lfs"}, words[2])
}

// notInBases keeps of a search what none of bases has.
func notInBases(script *git.Script, s search, bases []schemas.Commit) (found Findings) {
	values := lists.Map(s.leaks, func(leak Leak) string { return leak.value })
	for _, c := range s.credentials {
		values = append(values, c.lines...)
	}
	had := held(script, values, bases)
	found.Leaks = slices.DeleteFunc(s.leaks, func(leak Leak) bool { return had[leak.value] })
	for _, c := range s.credentials {
		if len(found.Credentials) < credentialsMax && slices.ContainsFunc(c.lines, func(line string) bool { return !had[line] }) {
			c.Path = s.finder.Masked(string(schemas.GitPathOf(c.Path)))
			found.Credentials = append(found.Credentials, c.Credential)
		}
	}
	slices.SortStableFunc(found.Credentials, func(a, b schemas.Credential) int { return cmp.Compare(a.Path, b.Path) })
	return found
}

// held tells which of values are in a file of commits, or in its name. They stay out of Git's arguments.
func held(s *git.Script, values []string, commits []schemas.Commit) map[string]bool {
	if len(values) == 0 {
		return nil
	}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	had := map[string]bool{}
	for _, commit := range slices.Compact(slices.Clone(commits)) {
		names := s.Git("ls-tree", "-r", "-z", "--name-only", string(commit))
		// Git fails where it finds none. After any other fault, too, the base is taken not to have them.
		matches, _ := s.Tree.Run(s.Ctx, git.Command{
			Args:  []string{"grep", "--text", "--no-textconv", "--no-color", "--fixed-strings", "--only-matching", "-h", "-f", "-", string(commit), "--"},
			Stdin: strings.Join(values, "\n") + "\n", Env: []string{"LC_ALL=C"},
		})
		for _, value := range values {
			had[value] = had[value] || strings.Contains(matches, value) || strings.Contains(names, value)
		}
	}
	return had
}
