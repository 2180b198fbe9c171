package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// describeMachine names what the figures depend on, as far as the system tells.
func describeMachine(ctx context.Context) string {
	ask := func(program string, args ...string) string {
		out, _ := exec.CommandContext(ctx, program, args...).Output()
		return strings.TrimSpace(string(out))
	}
	processor, load := linuxProcessor(), linuxLoad()
	if runtime.GOOS == "darwin" {
		processor, load = ask("sysctl", "-n", "machdep.cpu.brand_string"), ask("sysctl", "-n", "vm.loadavg")
	}
	return fmt.Sprintf("%s, %s, %d cores, %s\n%s, %s, files in %s, load %s", ask("uname", "-sr"), runtime.GOARCH, runtime.NumCPU(),
		processor, runtime.Version(), ask("git", "--version"), os.TempDir(), load)
}

func linuxProcessor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(value)
		}
	}
	return "unnamed processor"
}

func linuxLoad() string {
	averages, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(averages), " ")
	return lastMinute
}
