//go:build !linux

package ports

// Only Linux gives an ordinary user these counts. With none, no server is ever suspected.

func accepted() (count uint64, known bool) { return 0, false }

func timeRun(int) uint64 { return 0 }
