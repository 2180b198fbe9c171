//go:build unix

package apptest

import "path/filepath"

// What the shell agent prints when it has started, and on Ctrl-C.
const (
	ShellReady       = "shell agent ready"
	ShellInterrupted = "was interrupted"
)

const shellAgent = `#!/bin/sh
[ "$1" = --version ] && echo "shell 1.0" && exit
echo "$COORDINATE_AGENTS_SESSION" >> "$SCRATCH/launches"
trap 'echo ` + ShellInterrupted + `; interrupted=1' INT
echo ` + ShellReady + `
while :; do
	interrupted=
	IFS= read -r line || [ "$interrupted" ] || exit 0
	case $line in '$ '*) eval "${line#??}" ;; esac
done
`

// AddShell registers an agent to type into. It runs each line that starts
// with "$ " as shell, and ignores the rest. Launches gives its sessions' IDs.
func (r *Repo) AddShell(name string) {
	r.T.Helper()
	if path := filepath.Join(r.Bin, "shell-agent"); !r.Exists(path) {
		r.Write(path, shellAgent)
	}
	r.Do("agent", "add", name, "--command", "shell-agent")
}
