//go:build agents && unix

package agenttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// pin is one version of an agent CLI on npm.
type pin struct {
	pkg, version, program string
	// native is the executable's path in node_modules, for a package whose install
	// script would put it in place. {platform} is as in "linux-x64".
	native string
}

// projectRoot is the top of this repository. Tests run in their package's folder.
func projectRoot() string {
	root, _ := filepath.Abs(filepath.Join("..", ".."))
	return root
}

var installing sync.Mutex

// path returns the CLI's executable in the project's cache, installing it if need be.
func (p pin) path(t *testing.T) string {
	t.Helper()
	installing.Lock()
	defer installing.Unlock()
	dir := filepath.Join(projectRoot(), ".cache", "agents", p.program+"-"+p.version)
	program := filepath.Join(dir, "node_modules", ".bin", p.program)
	if p.native != "" {
		platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
		program = filepath.Join(dir, "node_modules", strings.ReplaceAll(p.native, "{platform}", platform))
	}
	if _, err := os.Stat(program); err != nil {
		if err := p.install(dir); err != nil {
			t.Fatalf("install %s@%s: %v", p.pkg, p.version, err)
		}
	}
	return program
}

// install fills dir in one step, so that an interrupted download is never reused.
// It runs none of the package's scripts, and uses the registry that npm is set to.
func (p pin) install(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	npm := exec.Command("npm", "install", "--prefix", partial, "--ignore-scripts", "--include=optional",
		"--no-save", "--no-package-lock", "--no-audit", "--no-fund", p.pkg+"@"+p.version)
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	if err := errors.Join(os.Chmod(partial, 0o755), os.RemoveAll(dir)); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}
