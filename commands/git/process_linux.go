package git

import "syscall"

// dieWithParent keeps a killed daemon's Git from working on while the next
// daemon settles what it was doing.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
