package journal

import "golang.org/x/sys/windows"

// FreeBytes returns the room that this user has on the disk that holds dir.
func FreeBytes(dir string) (free uint64, known bool) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err == nil
}
