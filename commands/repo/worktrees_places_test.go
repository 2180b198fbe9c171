//go:build unix

package repo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/adapters/platform"
)

func TestAHomeThatCannotBeUsedIsPassedOver(t *testing.T) {
	top := platform.RealPath(t.TempDir())
	r := Repo{Home: filepath.Join(top, "app"), Common: filepath.Join(top, "app", ".git")}
	// That file puts the repository in another project, and is no folder to write in.
	file := filepath.Join(top, "package.json")
	if err := os.WriteFile(file, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, home := range []string{"", filepath.Join(top, "missing"), file} {
		if got := r.WorktreesFolder(home); got != r.Home+".worktrees" {
			t.Errorf("with the home %q, the folder is %s", home, got)
		}
	}

	if err := os.WriteFile(r.Home+".worktrees", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := r.WorktreesFolder(""); !strings.HasPrefix(got, platform.RealPath(platform.LastingTempDir())) {
		t.Errorf("with no other place, the folder is %s", got)
	}
}

func TestARepositoryThatIsAMountHasNoFolderBesideIt(t *testing.T) {
	home := platform.RealPath(t.TempDir())
	r := Repo{Home: "/dev", Common: "/dev/.git"}
	if got := r.WorktreesFolder(home); filepath.Dir(got) != filepath.Join(home, usersFolder) {
		t.Errorf("the folder is %s", got)
	}
}
