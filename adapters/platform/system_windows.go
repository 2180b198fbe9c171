package platform

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform/wincmd"
)

// ProgramSuffix ends the file name of a compiled program.
const ProgramSuffix = ".exe"

// ArgumentBytesMax stays under the 32,767 characters of a whole command line, even if quoting doubles it.
const ArgumentBytesMax = 12 << 10

// Detached starts a process with a hidden console of its own, which its children
// share so that none opens a window. It leaves this process's job, where that allows it.
func Detached() *syscall.SysProcAttr {
	attr := Hidden()
	if mayLeaveJob() {
		attr.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
	return attr
}

// Hidden is Detached for a process that stays in this one's job.
func Hidden() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// StartGroup starts cmd with no terminal, in a job that ends with this process. kill, which
// is called at most once, ends all of that job. So does the end of cmd's context.
func StartGroup(cmd *exec.Cmd) (kill func(), err error) {
	job, err := NewJob(false)
	if err != nil {
		return nil, err
	}
	kill = func() {
		_ = job.Kill()
		job.Close()
	}
	cmd.SysProcAttr = Hidden()
	if cmd.Cancel != nil {
		cmd.Cancel = job.Kill
	}
	if err := job.Start(cmd); err != nil {
		job.Close()
		return nil, err
	}
	return kill, nil
}

// handleVariable tells a child which handle stands for a descriptor.
func handleVariable(fd int) string { return "COORDINATE_AGENTS_FD_" + strconv.Itoa(fd) }

// StartWith starts cmd, which finds the files with Inherited, from 3 on.
func StartWith(cmd *exec.Cmd, files ...*os.File) error {
	cmd.Env = cmd.Environ()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	for i, file := range files {
		var handle windows.Handle
		self := windows.CurrentProcess()
		if err := windows.DuplicateHandle(self, windows.Handle(file.Fd()), self, &handle, 0, true, windows.DUPLICATE_SAME_ACCESS); err != nil {
			return err
		}
		defer windows.Close(handle)
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, syscall.Handle(handle))
		cmd.Env = append(cmd.Env, fmt.Sprintf("%s=%d", handleVariable(3+i), handle))
	}
	return cmd.Start()
}

// Inherited opens a file that StartWith passed, and keeps it from children. It is nil if there is none.
func Inherited(fd int) *os.File {
	handle, err := strconv.ParseUint(os.Getenv(handleVariable(fd)), 10, 64)
	_ = os.Unsetenv(handleVariable(fd))
	if err != nil {
		return nil
	}
	syscall.CloseOnExec(syscall.Handle(handle))
	return os.NewFile(uintptr(handle), "inherited")
}

// Getenv returns key's last value in env, in whatever case. HOME is USERPROFILE unless it is set.
func Getenv(env []string, key string) string { return wincmd.Getenv(env, key) }

// ProgramFiles lists the files that a program's path may mean, best first.
func ProgramFiles(path string, env []string) []string { return wincmd.Files(path, env) }

// MarkedAsProgram reports whether the file's name makes it a program.
func MarkedAsProgram(info fs.FileInfo) bool { return wincmd.IsProgram(info.Name()) }

// Executable reports whether the file's name makes it a program.
func Executable(path string) bool { return wincmd.IsProgram(path) }

// PrepareConsole makes the console read escape sequences.
func PrepareConsole() {
	for _, stream := range []windows.Handle{windows.Stdout, windows.Stderr} {
		var mode uint32
		if windows.GetConsoleMode(stream, &mode) == nil {
			_ = windows.SetConsoleMode(stream, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
		}
	}
}

// ShellCommand has the system's shell run a line.
func ShellCommand(line string) []string { return []string{"cmd", "/d", "/c", line} }

// Become is RunInPlace, since Windows cannot replace a process.
func Become(program string, args, env []string) (code int, err error) {
	return RunInPlace(program, args, env)
}
