package platform

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform/wincmd"
)

// KeepArgumentsText readies a cmd whose program may be a batch file, whose arguments
// cmd.exe would read as commands. A package manager's shim gives way to the program
// behind it. Any other batch file runs only with harmless arguments.
func KeepArgumentsText(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	if !wincmd.IsBatch(cmd.Path) {
		return nil
	}
	text, err := os.ReadFile(cmd.Path)
	if err != nil {
		return err
	}
	env := cmd.Environ()
	if shim, ok := wincmd.ReadShim(string(text), filepath.Dir(cmd.Path)); ok {
		if program := firstCompiled(shim.Programs, env); program != "" {
			cmd.Path, cmd.Args = program, slices.Concat([]string{program}, shim.Args, cmd.Args[1:])
			if shim.NodePath != "" {
				cmd.Env = slices.Concat(env, []string{strings.TrimSuffix("NODE_PATH="+shim.NodePath+";"+Getenv(env, "NODE_PATH"), ";")})
			}
			return nil
		}
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.SysProcAttr.CmdLine, err = wincmd.BatchLine(cmd.Path, cmd.Args[1:])
	cmd.Path = filepath.Join(system, "cmd.exe")
	return err
}

// firstCompiled finds the first of programs that is no script, by its path or on env's PATH.
func firstCompiled(programs, env []string) string {
	for _, program := range programs {
		dirs := []string{""}
		if !filepath.IsAbs(program) {
			dirs = filepath.SplitList(Getenv(env, "PATH"))
		}
		for _, dir := range dirs {
			for _, path := range wincmd.Files(filepath.Join(dir, program), env) {
				if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && MarkedAsProgram(info) && !wincmd.IsBatch(path) {
					return path
				}
			}
		}
	}
	return ""
}
