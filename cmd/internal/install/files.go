package install

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// fileBytesMax allows for Claude Code, which keeps the history of every project in its settings.
const fileBytesMax = 64 << 20

// readFile gives "" for a file that does not exist.
func readFile(path string) (string, error) {
	if !platform.Exists(path) {
		return "", nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", schemas.Errorf(schemas.CodeInstallFailed, "%s is neither a file nor a link to one", path).WithHint("mend it, or move it away")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := document.ReadLimited(file, path, fileBytesMax)
	return string(data), err
}

// writeFile replaces a file in one step. A link to it stays a link, and it keeps
// its mode and owner. A new one gets what the umask leaves of mode.
func writeFile(path, text string, mode fs.FileMode) error {
	path = platform.RealPath(path)
	return platform.Replace(path, true, func(w io.Writer) error {
		file := w.(*os.File)
		if _, err := file.WriteString(text); err != nil {
			return err
		}
		old, err := os.Stat(path)
		if err != nil {
			return platform.OwnLimits().SetMode(file.Name(), mode)
		}
		keepOwner(file, old)
		return file.Chmod(old.Mode().Perm())
	})
}

// checkWritable says beforehand why path could not be replaced or made. Renaming
// over a read-only file would succeed, but the user has said that it is not to change.
func checkWritable(path string) error {
	refuse := func(path, why string) error {
		return schemas.Errorf(schemas.CodeInstallFailed, "%s %s", path, why).WithHint("mend that, or leave this assistant out by naming the others, as with --codex")
	}
	path = platform.RealPath(path)
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o200 == 0 {
		return refuse(path, "is read-only")
	}
	dir := filepath.Dir(path)
	for !platform.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return refuse(dir, "is not a folder")
	}
	if !platform.Writable(dir) {
		return refuse(dir, "cannot be written to")
	}
	return nil
}

// move renames a file, link or folder, and copies a folder that is on another disk.
func move(from, to string) error {
	err := os.Rename(from, to)
	if platform.OtherDisk(err) {
		err = os.CopyFS(to, os.DirFS(from))
		if err == nil {
			err = os.RemoveAll(from)
		}
	}
	return err
}

// failure gives a bare error of the file system its code and hint.
func failure(err error) error {
	if _, known := errors.AsType[*schemas.Error](err); known || err == nil {
		return err
	}
	return schemas.Errorf(schemas.CodeInstallFailed, "%v", err).WithHint("mend that, and run the command again; it goes on where it stopped")
}
