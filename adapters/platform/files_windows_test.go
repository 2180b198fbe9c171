package platform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileIsHeldUntilItsLastHolderLetsGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := Hold(path, true)
	must(t, err)
	if _, err := Hold(path, true); !os.IsExist(err) {
		t.Errorf("it was made twice: %v", err)
	}
	second, err := Hold(path, false)
	must(t, err)
	for _, holder := range []*os.File{first, second} {
		must(t, holder.Close())
		if held, err := Held(path); err != nil || held != (holder == first) {
			t.Errorf("held: %t, %v", held, err)
		}
	}
}

func TestAPrivateFolderAdmitsNoGroupOfUsers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "own")
	must(t, OwnDir(dir))
	must(t, OwnDir(dir))
	descriptor, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	must(t, err)
	for _, group := range []string{"WD", "BU", "AU", "BA"} {
		if text := descriptor.String(); !strings.Contains(text, "(A;") || strings.Contains(text, ";"+group+")") {
			t.Errorf("its access list is %s", text)
		}
	}
}

func TestALinkFollowsItsProgramAndKeepsItsTime(t *testing.T) {
	program, link := filepath.Join(t.TempDir(), "a.exe"), filepath.Join(t.TempDir(), "bin", "b.exe")
	for _, content := range []string{"old", "newer"} {
		must(t, os.WriteFile(program, []byte(content), 0o600))
		must(t, LinkProgram(program, link))
		source, err := os.Stat(program)
		must(t, err)
		made, err := os.Stat(link)
		must(t, err)
		if entries, _ := os.ReadDir(filepath.Dir(link)); len(entries) != 1 || made.Size() != source.Size() || !made.ModTime().Equal(source.ModTime()) {
			t.Errorf("%v holds %+v, want %+v", entries, made, source)
		}
	}
}
