// Dist builds the release archives, and their checksums, from the module in the
// working directory. The same commit and Go version give the same bytes.
//
//	dist [-out DIR] [OS/ARCH...]
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/cmd/internal/wire"
)

const (
	program       = "coordinate-agents"
	mainPackage   = "./cmd/" + program
	completions   = "cmd/internal/cli/completions"
	checksumsName = "SHA256SUMS"
)

var targets = []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64", "windows/arm64"}

func main() {
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	if err := run(*out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out string, wanted []string) error {
	if len(wanted) == 0 {
		wanted = targets
	}
	for _, name := range wanted {
		if !slices.Contains(targets, name) {
			return fmt.Errorf("there is no target %q; the targets are %s", name, strings.Join(targets, " "))
		}
	}
	if err := clearOut(out); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, name := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		system, arch, _ := strings.Cut(name, "/")
		file, archive, err := target{system, arch}.archive()
		if err == nil {
			err = os.WriteFile(filepath.Join(out, file), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), file)
		fmt.Println(filepath.Join(out, file))
	}
	return os.WriteFile(filepath.Join(out, checksumsName), sums.Bytes(), 0o644)
}

// clearOut removes the archives of an earlier run, which the new checksums would not cover.
func clearOut(out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(out)
	for _, entry := range entries {
		name := entry.Name()
		if isArchive := strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".zip"); name == checksumsName || (isArchive && strings.HasPrefix(name, program+"_")) {
			err = errors.Join(err, os.Remove(filepath.Join(out, name)))
		}
	}
	return err
}

type target struct{ system, arch string }

// goTool runs go for the target, free of the settings that would change what it builds.
func (t target) goTool(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.system, "GOARCH="+t.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

func (t target) build() ([]byte, error) {
	dir, err := os.MkdirTemp("", program+"-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, program)
	if _, err := t.goTool("build", "-trimpath", "-ldflags=-s -w", "-o", path, mainPackage); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// archive returns the name and the content of the target's archive.
func (t target) archive() (name string, content []byte, err error) {
	binary, err := t.build()
	if err != nil {
		return "", nil, err
	}
	notices, err := t.notices()
	if err != nil {
		return "", nil, err
	}
	executable, suffix, pack := program, ".tar.gz", packTar
	if t.system == "windows" {
		executable, suffix, pack = program+".exe", ".zip", packZip
	}
	files, err := documents()
	if err != nil {
		return "", nil, err
	}
	files = append(files, file{"THIRD-PARTY-LICENSES.txt", 0o644, notices}, file{executable, 0o755, binary})
	folder := strings.Join([]string{program, wire.Version, t.system, t.arch}, "_")
	content, err = pack(folder, files, commitTime(binary))
	return folder + suffix, content, err
}

// documents are the files that every archive takes from the source as they are.
func documents() (files []file, err error) {
	scripts, err := filepath.Glob(completions + "/*")
	if err != nil {
		return nil, err
	}
	for _, path := range append([]string{"LICENSE", "README.md"}, scripts...) {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file{strings.Replace(filepath.ToSlash(path), completions, "completions", 1), 0o644, content})
	}
	return files, nil
}

// commitTime dates an archive's files. It also orders the builds of one version (see wire.Build).
func commitTime(binary []byte) time.Time {
	if info, err := buildinfo.Read(bytes.NewReader(binary)); err == nil {
		for _, setting := range info.Settings {
			if at, err := time.Parse(time.RFC3339, setting.Value); setting.Key == "vcs.time" && err == nil {
				return at.UTC()
			}
		}
	}
	return time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC) // the first that zip can hold
}
