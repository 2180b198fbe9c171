//go:build unix

package platform

import (
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ProgramSuffix ends the file name of a compiled program.
const ProgramSuffix = ""

// ArgumentBytesMax stays under Linux's limit of 128 KiB for one argument.
const ArgumentBytesMax = 120 << 10

// Detached starts a process with no terminal, beyond the reach of this one's Ctrl-C and hang-up.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// StartGroup starts cmd with no terminal, in a process group of its own. kill, which is
// called at most once, ends all of that group. So does the end of cmd's context.
func StartGroup(cmd *exec.Cmd) (kill func(), err error) {
	killGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.SysProcAttr = Detached()
	if cmd.Cancel != nil {
		cmd.Cancel = killGroup
	}
	return func() { _ = killGroup() }, cmd.Start()
}

// StartWith starts cmd, which finds the files with Inherited, from 3 on.
func StartWith(cmd *exec.Cmd, files ...*os.File) error {
	cmd.ExtraFiles = files
	return cmd.Start()
}

// Inherited opens a file that StartWith passed, and keeps it from children.
func Inherited(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

// Getenv returns key's value in env. The last entry wins, as it does for a child process.
func Getenv(env []string, key string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// ProgramFiles lists the files that a program's path may mean, best first.
func ProgramFiles(path string, _ []string) []string { return []string{path} }

// MarkedAsProgram reports whether anybody may run the file.
func MarkedAsProgram(info fs.FileInfo) bool { return info.Mode()&0o111 != 0 }

// Executable reports whether this user may run the file.
func Executable(path string) bool { return unix.Access(path, unix.X_OK) == nil }

// PrepareConsole makes the terminal read escape sequences, as it does by itself here.
func PrepareConsole() {}

// ShellCommand has the system's shell run a line.
func ShellCommand(line string) []string { return []string{"sh", "-c", line} }

// Become replaces this process with program. It returns only if that cannot start.
func Become(program string, args, env []string) (code int, err error) {
	cmd := exec.Command(program, args...)
	cmd.Env = env
	return 0, syscall.Exec(program, cmd.Args, cmd.Environ())
}
