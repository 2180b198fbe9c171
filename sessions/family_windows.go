package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform"
)

// family is an agent's descendants. They are in a job that none can leave, and
// that the system ends if the host dies.
type family struct {
	job *platform.Job
	pty *ptyPair
}

// newFamily needs no identity, as the job knows its members.
func newFamily(string) *family { return &family{} }

// spawnAgent starts cmd on the console.
func (f *family) spawnAgent(cmd *exec.Cmd, pty *ptyPair) (*child, error) {
	err := platform.KeepArgumentsText(cmd)
	if err == nil {
		f.job, err = platform.NewJob(false)
	}
	if err != nil {
		return nil, err
	}
	made, err := createSuspended(cmd, pty.console)
	if err != nil {
		return nil, err
	}
	_ = windows.Close(made.Thread)
	if err := f.job.Adopt(int(made.ProcessId)); err != nil {
		return nil, errors.Join(err, windows.TerminateProcess(made.Process, platform.KilledCode))
	}
	f.pty = pty
	agent := &child{pid: int(made.ProcessId), birth: BirthOf(int(made.ProcessId)), ended: make(chan struct{})}
	// The handle stays open, so no other process gets the agent's ID while the host lives.
	go func() {
		_, _ = windows.WaitForSingleObject(made.Process, windows.INFINITE)
		var code uint32
		_ = windows.GetExitCodeProcess(made.Process, &code)
		agent.exitCode = new(int(code))
		close(agent.ended)
	}()
	return agent, nil
}

// createSuspended does what os/exec cannot: it gives the process a pseudo-console.
func createSuspended(cmd *exec.Cmd, console windows.Handle) (made windows.ProcessInformation, err error) {
	attributes, err := windows.NewProcThreadAttributeList(1)
	if err != nil {
		return made, err
	}
	defer attributes.Delete()
	// This attribute takes the handle itself where the others take an address.
	if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, *(*unsafe.Pointer)(unsafe.Pointer(&console)), unsafe.Sizeof(console)); err != nil {
		return made, err
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	// Empty standard handles become the console's. Without the flag, the host's own would be passed on.
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(startup)), windows.STARTF_USESTDHANDLES
	if strings.Contains(strings.Join(cmd.Args, ""), "\x00") {
		return made, errors.New("an argument holds a NUL")
	}
	path, pathErr := windows.UTF16PtrFromString(cmd.Path)
	line, lineErr := windows.UTF16PtrFromString(cmp.Or(cmd.SysProcAttr.CmdLine, windows.ComposeCommandLine(cmd.Args)))
	dir, dirErr := windows.UTF16PtrFromString(cmp.Or(cmd.Dir, "."))
	if err := cmp.Or(pathErr, lineErr, dirErr); err != nil {
		return made, err
	}
	env := cmd.Environ()
	slices.SortFunc(env, func(a, b string) int { return strings.Compare(strings.ToUpper(a), strings.ToUpper(b)) })
	block := utf16.Encode([]rune(strings.Join(env, "\x00") + "\x00\x00"))
	const flags = windows.CREATE_SUSPENDED | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	err = windows.CreateProcess(path, line, nil, nil, false, flags, &block[0], dir, &startup.StartupInfo, &made)
	return made, err
}

// runOutside runs a command outside the job.
func (f *family) runOutside(argv, env []string, stderr *os.File) error {
	ctx, cancel := context.WithTimeout(context.Background(), starterTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = env, stderr, platform.Detached()
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("its starter exited with code %d", exit.ExitCode())
	}
	return err
}

// end closes the console, which asks its programs to end, and kills what outlasts grace.
func (f *family) end(grace time.Duration) {
	f.pty.closeSlave()
	if !f.job.Empties(grace) {
		_ = f.job.Kill()
	}
}
