package cli

import (
	"cmp"
	"os/exec"

	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform"
)

const editorDefault = "notepad"

// editorCommand splits the editor's name as a command line, since it may come with arguments.
func editorCommand(editor string, files []string) *exec.Cmd {
	words, _ := windows.DecomposeCommandLine(editor)
	if _, err := exec.LookPath(editor); err == nil || len(words) == 0 {
		words = []string{editor} // a path with spaces
	}
	cmd := exec.Command(words[0], append(words[1:], files...)...)
	cmd.Err = cmp.Or(cmd.Err, platform.KeepArgumentsText(cmd))
	return cmd
}
