//go:build install && unix

package installtest

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/wire"
)

// wantWorking requires the user's program to be the build of commit, and to carry the demo through.
func wantWorking(u user, commit string, dirty bool) {
	u.T.Helper()
	apptest.Same(u.T, "the program", u.must("command -v coordinate-agents"), u.Home+"/.local/bin/coordinate-agents\n")
	apptest.Same(u.T, "the version", u.must("coordinate-agents --version"), wire.Version+"\n")
	apptest.WantAll(u.T, u.must("coordinate-agents --version --json"),
		`{"ok":true,"command":"version","version":"`+wire.Version+`"`, `"commit":"`+commit+`"`, fmt.Sprintf(`"dirty":%t`, dirty))
	apptest.WantAll(u.T, u.must("coordinate-agents demo --json"), `{"ok":true,"command":"demo"`, "APPROVED")
}

func filesUnder(r *apptest.Repo, dir string) string {
	var names []string
	r.Must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return strings.Join(names, " ")
}

func TestInstallFromAClone(t *testing.T) {
	r := apptest.Empty(t, "folder")
	source := clone(r, "source")
	commit := source.Git("rev-parse", "HEAD")
	source.Write("README.md", "edited\n")
	build(source, "make", "build")
	u := becomeUser(r)
	// The user cannot read this process's Go caches, and so takes the build as done.
	const inSource = `make -s -C "$SCRATCH/source" -o build `
	const installed = "bin/coordinate-agents share/bash-completion/completions/coordinate-agents " +
		"share/fish/vendor_completions.d/coordinate-agents.fish share/zsh/site-functions/_coordinate-agents"

	u.must(inSource + `install DESTDIR="$SCRATCH/a stage" PREFIX=/usr`)
	apptest.Same(t, "the staged files", filesUnder(r, r.Scratch+"/a stage/usr"), installed)
	apptest.WantAll(t, u.must(inSource+`install 'PREFIX=~/my tools'`), r.Home+"/my tools/bin is not on your PATH")
	r.Must(os.Mkdir(r.Scratch+"/closed", 0o555))
	if refused := u.try(inSource + `install PREFIX="$SCRATCH/closed"`); refused.Code == 0 || !strings.Contains(refused.Stderr, "PREFIX") {
		t.Errorf("installing into a folder that cannot be written: %+v", refused)
	}

	if said := u.must(inSource + "install"); strings.Contains(said, "PATH") {
		t.Errorf("the folder is on the PATH, yet: %s", said)
	}
	apptest.Same(t, "the installed files", filesUnder(r, r.Home+"/.local"), installed)
	u.must(`mv "$SCRATCH/source" "$SCRATCH/away"`)
	wantWorking(u, commit, true)
	u.must(`mv "$SCRATCH/away" "$SCRATCH/source"; ` + inSource + "uninstall")
	apptest.Same(t, "what is left", filesUnder(r, r.Home+"/.local"), "")
}

func TestInstallFromAnArchive(t *testing.T) {
	r := apptest.Empty(t, "folder")
	folder := fmt.Sprintf("coordinate-agents_%s_%s_%s", wire.Version, runtime.GOOS, runtime.GOARCH)
	source, elsewhere := clone(r, "source"), clone(r, "the same elsewhere")
	commit := source.Git("rev-parse", "HEAD")
	for _, copied := range []*apptest.Repo{source, elsewhere} {
		build(copied, "make", "dist", "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH)
	}
	archive := source.Read("dist/" + folder + ".tar.gz")
	sums := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(archive)), folder)
	apptest.Same(t, "the checksums", source.Read("dist/SHA256SUMS"), sums)
	apptest.Same(t, "the checksums of a second build", elsewhere.Read("dist/SHA256SUMS"), sums)
	r.Write(folder+".tar.gz", archive)
	r.Must(os.RemoveAll(source.Root))
	r.Must(os.RemoveAll(elsewhere.Root))

	u := becomeUser(r)
	u.must(`tar -xzf coordinate-agents_*.tar.gz; mkdir -p ~/.local/bin; install coordinate-agents_*/coordinate-agents ~/.local/bin/`)
	wantWorking(u, commit, false)

	binary := r.Path(folder + "/coordinate-agents")
	if runtime.GOOS == "linux" {
		file, err := elf.Open(binary)
		r.Must(err)
		defer file.Close()
		if file.Section(".interp") != nil || file.Section(".dynamic") != nil {
			t.Error("the binary is not static")
		}
	}
	info, err := buildinfo.ReadFile(binary)
	r.Must(err)
	pages, err := os.ReadFile(filepath.Join(checkout, "cmd/internal/web/assets/LICENSES.txt"))
	r.Must(err)
	wanted := []string{"\nGo " + info.GoVersion + ": LICENSE\n", "\ngithub.com/nats-io/nats-server/v2 ", strings.TrimSpace(string(pages))}
	for _, module := range info.Deps {
		wanted = append(wanted, "\n"+module.Path+" "+module.Version+": ")
	}
	apptest.Contains(t, "the third-party licences", r.Read(folder+"/THIRD-PARTY-LICENSES.txt"), wanted...)
	apptest.Contains(t, "the licence", r.Read(folder+"/LICENSE"), "MIT License")
	apptest.Same(t, "the archive's script for zsh", r.Read(folder+"/completions/coordinate-agents.zsh"), u.must("coordinate-agents completion zsh"))
}
