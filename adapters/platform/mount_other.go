//go:build unix && !linux

package platform

// MountOf names the mount that holds dir.
func MountOf(dir string) string { return deviceOf(dir) }
