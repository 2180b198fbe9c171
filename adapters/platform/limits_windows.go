package platform

import "os/exec"

const ownUmask = 0

// OwnLimits is empty, since Windows has neither a umask nor resource limits.
func OwnLimits() Limits { return "" }

// LiftSoftLimits has nothing to do here.
func LiftSoftLimits() {}

// ApplyLimits has nothing to do here.
func ApplyLimits(*exec.Cmd) {}

// LimitsMain is never started here.
func LimitsMain([]string) int { return 2 }
