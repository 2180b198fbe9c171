package platform

import (
	"errors"
	"os/exec"
	"runtime"
	"time"
	"unsafe"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/windows"
)

// KilledCode is the exit code of a process that was ended by force, as a shell reports KILL.
const KilledCode = 137

// Job is a job object: a process with all that it ever starts, whatever becomes of their parents.
type Job struct {
	handle windows.Handle
	named  bool
}

// NewJob makes a job whose processes end when it is closed, or when this process dies.
// With leavable, a process that is started as Detached is no part of it.
func NewJob(leavable bool) (*Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if leavable {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	}
	var pin runtime.Pinner // The call takes the address as a number.
	pin.Pin(&limits)
	defer pin.Unpin()
	if _, err := windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return nil, errors.Join(err, windows.Close(handle))
	}
	return &Job{handle: handle}, nil
}

// NamedJob opens the job of that name, or makes an empty one. Its processes outlive
// this one, and the name finds them for as long as the first of them runs.
func NamedJob(name string) (*Job, error) {
	handle, err := windows.CreateJobObject(nil, windows.StringToUTF16Ptr(`Local\coordinate-agents-`+name))
	if err != nil {
		return nil, err
	}
	return &Job{handle: handle, named: true}, nil
}

func queryJob[T any](job windows.Handle, class int32) (*T, error) {
	info := new(T)
	var pin runtime.Pinner
	pin.Pin(info)
	defer pin.Unpin()
	return info, windows.QueryInformationJobObject(job, class, uintptr(unsafe.Pointer(info)), uint32(unsafe.Sizeof(*info)), nil)
}

func mayLeaveJob() bool {
	limits, err := queryJob[windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION](0, windows.JobObjectExtendedLimitInformation)
	return err == nil && limits.BasicLimitInformation.LimitFlags&windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0
}

// Start starts cmd in the job, with its arguments kept as text.
func (j *Job) Start(cmd *exec.Cmd) error {
	if err := KeepArgumentsText(cmd); err != nil {
		return err
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		return err
	}
	err := j.Adopt(cmd.Process.Pid)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// Adopt takes in a process that was made suspended, and so has no child yet, and lets it run.
// The caller holds it open, so its ID is no other's.
func (j *Job) Adopt(pid int) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_DUP_HANDLE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.Close(handle)
	if err := windows.AssignProcessToJobObject(j.handle, handle); err != nil {
		return err
	}
	if j.named { // A name lasts only while a handle is open.
		var theirs windows.Handle
		_ = windows.DuplicateHandle(windows.CurrentProcess(), j.handle, handle, &theirs, windows.SYNCHRONIZE, false, 0)
	}
	return (&process.Process{Pid: int32(pid)}).Resume()
}

// Empties waits up to limit for the last process to end, and reports whether it has.
func (j *Job) Empties(limit time.Duration) bool {
	type accounting struct {
		_            [4]int64
		_, _, active uint32
		_            uint32
	}
	for deadline := time.Now().Add(limit); ; time.Sleep(5 * time.Millisecond) {
		if info, err := queryJob[accounting](j.handle, windows.JobObjectBasicAccountingInformation); err == nil && info.active == 0 {
			return true
		}
		if !time.Now().Before(deadline) {
			return false
		}
	}
}

// Kill ends every process of the job, and waits until they have let go of their files.
func (j *Job) Kill() error {
	const patience = 2 * time.Second
	err := windows.TerminateJobObject(j.handle, KilledCode)
	j.Empties(patience)
	return err
}

// Close gives the job up.
func (j *Job) Close() { _ = windows.Close(j.handle) }
