package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"time"
)

func TestAZipHoldsItsFilesAndRepeats(t *testing.T) {
	at := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	files := []file{{"completions/a.ps1", 0o644, []byte("script")}, {"a.exe", 0o755, []byte("binary")}}
	packed, err := packZip("top", files, at)
	if again, _ := packZip("top", files, at); err != nil || !bytes.Equal(packed, again) {
		t.Fatalf("two zips of the same files differ: %v", err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	for i, f := range files {
		content, err := fs.ReadFile(archive, "top/"+f.name)
		if entry := archive.File[i]; err != nil || !bytes.Equal(content, f.content) || entry.Mode() != f.mode || !entry.Modified.Equal(at) {
			t.Errorf("%s: %q, %v, %v, %v", f.name, content, entry.Mode(), entry.Modified, err)
		}
	}
}

func TestAnUnknownTargetIsRefused(t *testing.T) {
	if err := run(t.TempDir(), []string{"linux"}); err == nil || !strings.Contains(err.Error(), "linux/amd64") {
		t.Errorf("got %v", err)
	}
}
