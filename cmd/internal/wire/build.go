package wire

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
)

// Version is this release. It is past the last of the Node program that it replaces.
const Version = "3.0.0"

// Build tells one binary from another.
type Build struct {
	Version string `json:"version"`
	// Modified is the executable's time, which orders builds of one version.
	Modified int64 `json:"modified"`
}

// Executable returns this program's path and build.
var Executable = sync.OnceValues(func() (string, Build) {
	build := Build{Version: Version}
	path, err := os.Executable()
	if err != nil {
		return os.Args[0], build
	}
	if info, err := os.Stat(path); err == nil {
		build.Modified = info.ModTime().UnixNano()
	}
	return path, build
})

// Newer reports whether b should replace a daemon of the other build.
func (b Build) Newer(other Build) bool {
	return cmp.Or(slices.Compare(b.numbers(), other.numbers()), cmp.Compare(b.Modified, other.Modified)) > 0
}

func (b Build) numbers() []int {
	n := make([]int, 3)
	_, _ = fmt.Sscanf(b.Version, "%d.%d.%d", &n[0], &n[1], &n[2])
	return n
}

func (b Build) String() string { return fmt.Sprintf("%s+%d", b.Version, b.Modified) }
