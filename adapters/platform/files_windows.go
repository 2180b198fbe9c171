package platform

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// outwait repeats an action for as long as a reader or a virus scanner may have its file open.
func outwait(action func() error) error {
	const patience = 2 * time.Second
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if err := action(); !InUse(err) || time.Since(began) > patience {
			return err
		}
		time.Sleep(pause)
	}
}

// Rename replaces to in one step, once nobody has it open.
func Rename(from, to string) error { return outwait(func() error { return os.Rename(from, to) }) }

// SyncPath puts a file, or a folder's list of names, on the disk.
func SyncPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	file, err := open(path, windows.GENERIC_WRITE, shareAll, windows.OPEN_EXISTING)
	if err == nil {
		err = errors.Join(file.Sync(), file.Close())
	}
	if info.IsDir() {
		return nil // Not every file system can flush a folder.
	}
	return err
}

// Truncate cuts a file that is open for appending, which here gives no right to do so.
func Truncate(file *os.File, size int64) error { return os.Truncate(file.Name(), size) }

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

func open(path string, access, share, disposition uint32) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, access, share, nil, disposition, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// Hold marks a file as held until the result and all its copies in children are closed.
// Many can hold it at once. With fresh, the file must not exist yet.
//
// The mark is an opening for writing, since a lock would not pass to a child.
func Hold(path string, fresh bool) (file *os.File, err error) {
	disposition := uint32(windows.OPEN_ALWAYS)
	if fresh {
		disposition = windows.CREATE_NEW
	}
	err = outwait(func() error {
		file, err = open(path, windows.GENERIC_WRITE, shareAll, disposition)
		return err
	})
	return file, err
}

// Held reports whether any process holds the file.
func Held(path string) (bool, error) {
	file, err := open(path, windows.GENERIC_READ, shareAll&^windows.FILE_SHARE_WRITE, windows.OPEN_EXISTING)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return false, file.Close()
}

// ownerOnly gives this user all access, also to what is made inside, and inherits nothing.
func ownerOnly() (*windows.SECURITY_DESCRIPTOR, *windows.SID, error) {
	token, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, nil, err
	}
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf("O:%[1]sD:P(A;OICI;FA;;;%[1]s)", token.User.Sid))
	return descriptor, token.User.Sid, err
}

// MkdirPrivate is os.Mkdir for a folder that only its owner can enter.
func MkdirPrivate(dir string) error {
	descriptor, _, err := ownerOnly()
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.CreateDirectory(name, &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: descriptor})
	}
	if err != nil {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: err}
	}
	return nil
}

// OwnDir is MkdirPrivate that accepts a folder which is there, unless another user made it.
func OwnDir(dir string) error {
	if err := MkdirPrivate(dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	_, user, err := ownerOnly()
	if err != nil {
		return err
	}
	found, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	// What an elevated process makes belongs to the administrators.
	if owner, _, err := found.Owner(); err != nil || owner == nil || !owner.Equals(user) && !owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) {
		return fmt.Errorf("%s belongs to another user", dir)
	}
	return nil
}

// InUse reports whether a removal failed because a process is still at work there.
func InUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_DIR_NOT_EMPTY)
}

// OtherDisk reports whether a rename failed because it cannot cross disks.
func OtherDisk(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

// LinkProgram makes link run program, in place of whatever it ran. Calls for one link must take turns.
//
// It is a copy with the same time, and so the same build. A symbolic link needs a
// privilege, and a hard link cannot be removed while the program runs.
func LinkProgram(program, link string) error {
	source, err := os.Stat(program)
	if err != nil {
		return err
	}
	if old, err := os.Stat(link); err == nil && old.Size() == source.Size() && old.ModTime().Equal(source.ModTime()) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(link+".new", content, 0o700), os.Chtimes(link+".new", time.Time{}, source.ModTime())); err != nil {
		return err
	}
	// A copy that still runs cannot be replaced, but it can step aside until a later call removes it.
	_ = os.Rename(link, fmt.Sprintf("%s.%d.old", link, time.Now().UnixNano()))
	err = Rename(link+".new", link)
	entries, _ := os.ReadDir(filepath.Dir(link))
	for _, entry := range entries {
		if aside, _ := filepath.Match(filepath.Base(link)+".*.old", entry.Name()); aside {
			_ = os.Remove(filepath.Join(filepath.Dir(link), entry.Name()))
		}
	}
	return err
}

// Writable reports whether this user can make folders in a folder. It makes none.
func Writable(dir string) bool {
	const addSubdirectory = windows.FILE_APPEND_DATA
	file, err := open(dir, addSubdirectory, shareAll, windows.OPEN_EXISTING)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// OwnedByUser is true of any file, since access lists decide here who may use it.
func OwnedByUser(fs.FileInfo) bool { return true }

// LastingTempDir is a folder that this user can write, and that outlasts a restart.
func LastingTempDir() string { return os.TempDir() }

// Inode is empty here, which stands for unknown.
func Inode(string) string { return "" }

// MountOf names the drive that holds dir.
func MountOf(dir string) string { return filepath.VolumeName(dir) }
