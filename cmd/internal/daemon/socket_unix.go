//go:build unix

package daemon

import (
	"fmt"
	"os"
	"syscall"
)

// socketDir returns a folder with a short path that only this user can enter.
// It is in /tmp because TMPDIR can be too long for a socket, and XDG_RUNTIME_DIR
// goes at logout, which agents outlive.
func socketDir() (string, error) {
	if dir := fmt.Sprintf("/tmp/coordinate-agents-%d", os.Getuid()); makePrivate(dir) == nil {
		return dir, nil
	}
	if dir, err := os.MkdirTemp("/tmp", "coordinate-agents-"); err == nil {
		return dir, nil
	}
	return os.MkdirTemp("", "ca-")
}

// makePrivate makes dir, or checks that the one which is there is ours alone.
func makePrivate(dir string) error {
	_ = os.Mkdir(dir, 0o700)
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Getuid() || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return fmt.Errorf("%s is not a folder that only this user can enter", dir)
	}
	return nil
}
