//go:build !linux

package ports

// Only Linux gives an ordinary user these counts. With none, no server is ever suspected.

func accepted() uint64 { return 0 }

func timeRun(int) uint64 { return 0 }
