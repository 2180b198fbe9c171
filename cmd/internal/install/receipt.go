package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

const (
	receiptName = ".coordinate-agents-install.json"
	backupsName = "coordinate-agents-backups"
)

// receipt says what we wrote into an assistant's folder, so that we can tell it
// from what others wrote, and take back exactly that.
type receipt struct {
	// Skills has the digest of each skill, and Entry that of the MCP entry's value.
	Skills map[string]string `json:"skills"`
	Entry  string            `json:"entry,omitzero"`
	// Inserted is the text that was added to the settings.
	Inserted string `json:"inserted,omitzero"`
	// Made lists the folders and files that were not there, from the assistant's folder, outermost first.
	Made []string `json:"made"`

	home string
}

// readReceipt gives an empty receipt for one that is missing or damaged. Then only
// what equals this version's own text counts as ours.
func readReceipt(home string) *receipt {
	r := &receipt{}
	if text, err := readFile(filepath.Join(home, receiptName)); err != nil || schemas.Unmarshal([]byte(text), r) != nil {
		r = &receipt{}
	}
	r.home = home
	if r.Skills == nil {
		r.Skills = map[string]string{}
	}
	return r
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (r *receipt) path() string { return filepath.Join(r.home, receiptName) }

func (r *receipt) save() error {
	if err := r.makeDir(r.home); err != nil {
		return err
	}
	data, err := schemas.MarshalIndent(r)
	if old, _ := readFile(r.path()); err != nil || old == string(data) {
		return err
	}
	return writeFile(r.path(), string(data), 0o644)
}

func (r *receipt) relative(path string) string {
	relative, _ := filepath.Rel(r.home, path)
	return relative
}

func (r *receipt) made(path string) bool { return slices.Contains(r.Made, r.relative(path)) }

func (r *receipt) noteMade(path string) {
	if !r.made(path) {
		r.Made = append(r.Made, r.relative(path))
	}
}

// makeDir is os.MkdirAll that notes what it makes.
func (r *receipt) makeDir(dir string) error {
	if platform.Exists(dir) {
		return nil
	}
	if err := r.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	r.noteMade(dir)
	return os.Mkdir(dir, 0o700)
}

// discard removes the receipt, and the folders that we made if they are empty.
func (r *receipt) discard() error {
	if err := os.Remove(r.path()); err != nil && platform.Exists(r.path()) {
		return err
	}
	for _, name := range slices.Backward(r.Made) {
		path := filepath.Join(r.home, name)
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_ = os.Remove(path)
		}
	}
	return nil
}

// backupPath returns an unused name for a backup. It is outside the skills folder,
// where an assistant would load it.
func (r *receipt) backupPath(name string) (string, error) {
	backups := filepath.Join(r.home, backupsName)
	if err := os.MkdirAll(backups, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(backups, time.Now().UTC().Format("20060102-150405-"))
	return filepath.Join(dir, name), err
}
