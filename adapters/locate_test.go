//go:build unix

package adapters

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func agentWith(command string) api.Agent {
	return api.Agent{AgentRef: schemas.AgentRef{ID: "worker", Command: command}}
}

func install(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

func TestLocate(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	for name, text := range map[string]string{
		"bin/tool": "#!/bin/sh\n", "local/planted": "#!/bin/sh\n", "bin/orphan": "#!/no/such/shell\n",
		"bin/dos": "#!/bin/sh\r\n", "bin/via-env": "#!/usr/bin/env absent\n", "bin/chained": "#!/usr/bin/env tool\n",
	} {
		install(t, filepath.Join(root, name), text, 0o700)
	}
	install(t, root+"/first/tool", "", 0o600)
	install(t, root+"/first/text", "", 0o600)
	env := []string{"HOME=" + root + "/bin", "PATH=local::.:" + root + "/first:" + root + "/bin"}
	const missing, broken = "EXECUTABLE_NOT_FOUND", "EXECUTABLE_NOT_RUNNABLE"
	for command, want := range map[string]string{
		"tool": root + "/bin/tool", "~/tool": root + "/bin/tool", "./bin/tool": root + "/bin/tool", "chained": root + "/bin/chained",
		"planted": missing, "sh": missing, root + "/tool": missing, "": missing,
		"text": broken, "./bin": broken, "orphan": broken, "dos": broken, "via-env": broken,
	} {
		got, err := Locate(agentWith(command), env, root)
		if err != nil {
			got = string(schemas.AsError(err).Code)
		}
		if got != want {
			t.Errorf("%q: %s, want %s", command, got, want)
		}
	}
}

func TestDetect(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	for script, want := range map[string]string{
		`printf '\033[1mtool 1.0\033[0m\nmore\n'`:      "tool 1.0",
		`cat; touch work; echo "$1 $GIT_DIR" >&2`:      "--version",
		`echo 2.0; sleep 600 &`:                        "2.0",
		`head -c 1000000 /dev/zero | tr '\0' x`:        strings.Repeat("x", versionLengthMax),
		`echo unknown option; exit 2`:                  "",
		`trap '' TERM; echo working; sleep 600 & wait`: "",
	} {
		install(t, root+"/tool", "#!/bin/sh\n"+script, 0o700)
		found := Detect(context.Background(), agentWith("./tool"), []string{"PATH=/usr/bin:/bin", "GIT_DIR=" + root}, root)
		if !found.Available || string(found.Version) != want || (found.Warning != "") != (want == "") {
			t.Errorf("%s: %+v", script, found)
		}
	}
	if entries, _ := os.ReadDir(root); len(entries) != 1 {
		t.Errorf("a probe wrote into the repository: %v", entries)
	}
	if found := Detect(context.Background(), agentWith("absent"), nil, root); found.Available || found.Code != schemas.CodeExecutableNotFound {
		t.Errorf("%+v", found)
	}
}
