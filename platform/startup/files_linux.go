package startup

import "unsafe"

//go:linkname prlimit syscall.prlimit
func prlimit(pid, resource int, limit, old unsafe.Pointer) error

// rlimitNofile is RLIMIT_NOFILE on amd64 and arm64.
const rlimitNofile = 7

// OpenFiles is the soft limit.
var OpenFiles = func() uint64 {
	var softAndHard [2]uint64
	_ = prlimit(0, rlimitNofile, nil, unsafe.Pointer(&softAndHard)) // a process can always read its own
	return softAndHard[0]
}()
