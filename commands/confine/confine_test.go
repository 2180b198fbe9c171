//go:build unix

package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/adapters/platform"
)

// homeWith makes a home with the given files, and returns it with its policy.
func homeWith(t *testing.T, files map[string]string, path ...string) (string, Policy) {
	home := platform.RealPath(t.TempDir())
	for name, content := range files {
		name = filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"HOME=" + home, "PATH=" + strings.ReplaceAll(strings.Join(path, ":"), "~", home)}
	p := BasePolicy(env, filepath.Join(home, "sdk/repo"))
	p.OfferTools(env, nil, t.TempDir())
	return home, p
}

func TestWhatAHomeOffers(t *testing.T) {
	want := map[string]Access{
		".ssh/id": Hidden, ".bash_history": Hidden, ".netrc": Hidden, "project/.env": Hidden, ".cache/huggingface/token": Hidden, "sdk/repo/a": Hidden,
		".cargo/credentials.toml": Hidden, ".cargo/bin/cargo": Read, ".cargo/registry/a": Write, ".cargo/config.toml": Read,
		".fly/bin/fly": Read, ".fly/config.yml": Hidden, "tools/go/bin/go": Read, "tools/go/src/a.go": Read, "sdk/other/a": Read,
		".cache/go-build/a": Write, "go/pkg/mod/a": Write, "go/bin/tool": Read, ".m2/settings.xml": Hidden, ".yarnrc.yml": Hidden, ".npmrc": Read,
	}
	files := map[string]string{}
	for name := range want {
		files[name] = "plain"
	}
	files[".m2/settings.xml"], files[".yarnrc.yml"] = "<password>x</password>", "npmAuthToken: x"
	home, p := homeWith(t, files, "~/.fly/bin", "~/tools/go/bin", "~", "~/sdk/repo/bin")
	for name, access := range want {
		if got := p.At(filepath.Join(home, name)); got != access {
			t.Errorf("%s has access %c, want %c", name, got, access)
		}
	}
}

func TestDenialsInRealErrors(t *testing.T) {
	home, p := homeWith(t, map[string]string{".aws/config": "", ".ssh/id": "", ".rustup/settings.toml": "", ".npmrc": "_auth=x", ".config/tool/a/b": ""})
	for output, want := range map[string]string{
		"open ~/.aws/config: permission denied":                                      "~/.aws",
		"Error: EACCES: permission denied, mkdir '~/.new tool'":                      "mkdir ~/.new tool",
		"PermissionError: [Errno 13] Permission denied: '~/.config/tool/a/b'":        "~/.config/tool",
		"/bin/sh: 1: cannot create ~/run.log: Read-only file system":                 "~",
		"error: could not create ~/.rustup/tmp/x\n\nCaused by:\n  Permission denied": "~/.rustup",
		"cat: ~/.aws/config: No such file or directory":                              "~/.aws",
		"git@example.com: Permission denied (publickey).":                            "~/.ssh",
		"a.py:1:1: E401 multiple imports on one line":                                "",
		"npm error code E401":                                                         "~/.npmrc",
		`sudo: The "no new privileges" flag is set`:                                   "/",
		"cat: ~/never-there: No such file or directory":                               "",
		"WARNING: open ~/.aws/config: permission denied\nFAIL: TestSum":               "",
		"GET /admin/users: expected 200, got permission denied":                       "",
		"expected permission denied, got nil":                                         "",
		"open ~/.cache/coordinate-agents/read-only: permission denied\nFAIL: TestSum": "",
	} {
		denial, _ := p.Denied(strings.ReplaceAll(output, "~", home), []string{"HOME=" + home})
		got := strings.ReplaceAll(denial.Allow, home, "~")
		if denial.Missing {
			got = "mkdir " + got
		}
		if got != want {
			t.Errorf("%q suggests %q, want %q", output, got, want)
		}
	}
}

func TestSeatbeltLetsTheLongerPathWin(t *testing.T) {
	args := seatbeltArgs(Policy{{Write, `/home/w "x"`}, {Hidden, `/home/w "x"/in`}, {Hidden, "/home"}})
	if want := []string{"-D", "P0=/home", "-D", `P1=/home/w "x"`, "-p"}; !slices.Equal(args[:len(args)-1], want) {
		t.Errorf("the arguments are %q", args)
	}
	const rules = `(deny file-read-data (subpath (param "P0")))` + "\n" + `(allow file-read-data (subpath (param "P1")))`
	if profile := args[len(args)-1]; !strings.Contains(profile, rules) || strings.Count(profile, "allow file-write* (subpath") != 1 {
		t.Errorf("the profile is:\n%s", profile)
	}
}
