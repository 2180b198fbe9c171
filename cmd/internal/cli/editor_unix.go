//go:build unix

package cli

import "os/exec"

const editorDefault = "vi"

// editorCommand has a shell read the editor's name, as Git does, since it may come with arguments.
func editorCommand(editor string, files []string) *exec.Cmd {
	return exec.Command("/bin/sh", append([]string{"-c", editor + ` "$@"`, "editor"}, files...)...)
}
