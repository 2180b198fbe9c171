package storage

import "io/fs"

// storageOf returns the bytes that a file takes. Windows tells its other names only to who opens it.
func storageOf(info fs.FileInfo) (bytes int64, inode, names uint64) { return info.Size(), 0, 1 }
