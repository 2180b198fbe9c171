package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/validate"
)

// teamFile is the team's checks as found in the checkout.
type teamFile struct {
	schemas.TeamChecks
	// digest is empty if there is no file. Comments and layout are no part of it, unless the file has a fault.
	digest string
	fault  error
}

// teamCheckout has the team's files: it is the main working tree, or for a bare repository the caller's.
func teamCheckout(c *call.Call) string {
	if c.Repo.Home == c.Repo.Common {
		return c.Root
	}
	return c.Repo.Home
}

// TeamPath is the file of the team's checks.
func TeamPath(c *call.Call) string { return filepath.Join(teamCheckout(c), schemas.TeamChecksFile) }

// TeamInstructions lists the files of instructions for agents that the checkout has.
func TeamInstructions(c *call.Call) (paths []string) {
	for _, name := range []string{"all.md", "planner.md", "implementer.md", "reviewer.md"} {
		path := filepath.Join(teamCheckout(c), schemas.TeamFolder, name)
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// instructionsDigest names the content of files of instructions. It is empty if there are none.
func instructionsDigest(paths []string) string {
	if paths == nil {
		return ""
	}
	var all []byte
	for _, path := range paths {
		content, _ := ReadConfigFile(path) // A file that cannot be read still counts by its name.
		all = fmt.Appendf(all, "%s %s\n", filepath.Base(path), teamDigest(content))
	}
	return teamDigest(all)
}

func readTeamFile(c *call.Call) (file teamFile) {
	path := TeamPath(c)
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return file
	}
	content, err := ReadConfigFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file
	}
	if err == nil {
		file.TeamChecks, err = validate.TeamChecks(schemas.Document{Name: path, Bytes: content})
	}
	if err != nil {
		return teamFile{digest: teamDigest(content), fault: err}
	}
	content, _ = schemas.MarshalIndent(file.TeamChecks) // it was just read from JSON
	file.digest = teamDigest(content)
	return file
}

func teamDigest(content []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(content)) }
