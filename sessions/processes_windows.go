package sessions

import (
	"errors"
	"strconv"
	"unsafe"

	psutil "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/windows"
)

// listProcesses gives no process a session, which Windows lacks. A parent's ID stays
// on record after its death, so a parent counts only if it is the older of the two.
func listProcesses() []process {
	var table []uint64
	for size := uint32(1 << 19); ; size *= 2 {
		table = make([]uint64, size/8)
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&table[0]), size, nil)
		if err == nil {
			break
		} else if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			return nil
		}
	}
	var all []process
	born := map[int]int64{}
	for at, more := unsafe.Pointer(&table[0]), true; more; {
		info := (*windows.SYSTEM_PROCESS_INFORMATION)(at)
		if pid := int(info.UniqueProcessID); pid != 0 && info.NumberOfThreads > 0 {
			all, born[pid] = append(all, process{pid: pid, parent: int(info.InheritedFromUniqueProcessID)}), info.CreateTime
		}
		at, more = unsafe.Add(at, info.NextEntryOffset), info.NextEntryOffset != 0
	}
	for i, p := range all {
		if parentBorn, lives := born[p.parent]; !lives || parentBorn > born[p.pid] {
			all[i].parent = 0
		}
	}
	return all
}

// withProcess calls use, if the process is there and allows that access.
func withProcess(pid int, access uint32, use func(windows.Handle)) {
	if handle, err := windows.OpenProcess(access, false, uint32(pid)); err == nil {
		use(handle)
		_ = windows.Close(handle)
	}
}

// BirthOf tells a process from any other that has had its ID. It is empty for one that is gone.
func BirthOf(pid int) (birth string) {
	withProcess(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION, func(handle windows.Handle) {
		var created, unused windows.Filetime
		if windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) == nil {
			birth = strconv.FormatInt(created.Nanoseconds(), 10)
		}
	})
	return birth
}

// environOf gives a process's environment, if it may be read.
func environOf(pid int) []string {
	env, _ := (&psutil.Process{Pid: int32(pid)}).Environ()
	return env
}
