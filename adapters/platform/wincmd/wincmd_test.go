package wincmd

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestVariablesHaveNoCase(t *testing.T) {
	env := []string{`=C:=C:\`, "Path=old", "PATH=older", "path=new", `UserProfile=C:\me`}
	for key, want := range map[string]string{"PATH": "new", "HOME": `C:\me`, "PAT": ""} {
		if got := Getenv(env, key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if got := Getenv(append(env, "HOME=set"), "HOME"); got != "set" {
		t.Errorf("HOME is %q", got)
	}
}

func TestAProgramsNameGetsTheEndingsThatCanBeStarted(t *testing.T) {
	for _, c := range []struct {
		name, pathext string
		want          []string
	}{
		{`C:\a.exe\x`, ".CMD;.JS;;.EXE", []string{`C:\a.exe\x.cmd`, `C:\a.exe\x.exe`, `C:\a.exe\x`}},
		{"x.EXE", "", []string{"x.EXE"}},
		{"x3.1", "", []string{"x3.1.com", "x3.1.exe", "x3.1.bat", "x3.1.cmd", "x3.1"}},
	} {
		if got := Files(c.name, []string{"PathExt=" + c.pathext}); !slices.Equal(got, c.want) {
			t.Errorf("%s may mean %q, want %q", c.name, got, c.want)
		}
	}
	if !IsBatch("x.CMD. .") || IsBatch("x.cmd.exe") {
		t.Error("a batch file is known by its last ending, less dots and spaces")
	}
}

func TestABatchFileGetsOnlyHarmlessArguments(t *testing.T) {
	line, err := BatchLine(`C:\Tools (x86)\npm.cmd`, []string{"run", "", "a b", `--dir=C:\x\`, `C:\y\`, "甲"})
	if want := `cmd.exe /d /e:on /v:off /s /c ""C:\Tools (x86)\npm.cmd" run "" "a b" "--dir=C:\x\\" C:\y\ 甲"`; line != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", line, err, want)
	}
	for _, r := range "\"%!^&|<>()\n\r\x00\x1a" {
		if line, err := BatchLine("x.cmd", []string{"ok", "a" + string(r)}); err == nil || !strings.Contains(err.Error(), "argument 2") {
			t.Errorf("%q gave %s, %v", r, line, err)
		}
	}
	if line, err := BatchLine(`C:\%TEMP%\x.cmd`, nil); err == nil {
		t.Errorf("a path with a variable gave %s", line)
	}
}

// These are as npm generates them.
const (
	npmHead   = "@ECHO off\nGOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n"
	npmScript = npmHead + `
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" --no-warnings=DEP0040 "%dp0%\node_modules\a\b.js" %*
`
)

func TestAShimNamesTheProgramBehindIt(t *testing.T) {
	const dir = `C:\50% $1\npm`
	node := []string{dir + `\node.exe`, "node"}
	for text, want := range map[string]Shim{
		npmScript: {Programs: node, Args: []string{"--no-warnings=DEP0040", dir + `\node_modules\a\b.js`}},
		npmHead + `"%dp0%\node_modules\a\c.exe"   %*`: {Programs: []string{dir + `\node_modules\a\c.exe`}},
		`@SETLOCAL
@IF NOT DEFINED NODE_PATH (
  @SET "NODE_PATH=C:\store"
) ELSE (
  @SET "NODE_PATH=C:\store;%NODE_PATH%"
)
@IF EXIST "%~dp0\node.exe" (
  "%~dp0\node.exe"  "%~dp0\..\a b.js" %*
) ELSE (
  node  "%~dp0\..\a b.js" %*
)`: {Programs: node, Args: []string{dir + `\..\a b.js`}, NodePath: `C:\store`},
	} {
		got, ok := ReadShim(strings.ReplaceAll(text, "\n", "\r\n"), dir)
		if diff := cmp.Diff(want, got); !ok || diff != "" {
			t.Errorf("%s\nknown: %t\n%s", text, ok, diff)
		}
	}
}

func TestAScriptThatDoesMoreIsNoShim(t *testing.T) {
	for _, text := range []string{
		"", npmHead, "set KEY=value\n" + npmScript, npmScript + "echo done\n", npmScript + `"%dp0%\other.exe" %*`,
		`"%~dp0\a.exe" "%CONFIG%" %*`, `"%~dp0\a.exe" & other %*`, `"%~dp0\a.exe" %* >log`, "a.exe %*",
	} {
		if shim, ok := ReadShim(text, `C:\npm`); ok {
			t.Errorf("%s\nwas read as %+v", text, shim)
		}
	}
}
