//go:build unix

package sessions

import (
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/schemas"
)

func TestACopyLeavesTheOriginalsSessionAlone(t *testing.T) {
	t.Parallel()
	files := func(place func(from, to string) error) func(from, to string) error {
		return func(from, to string) error {
			entries, err := os.ReadDir(from)
			if err == nil {
				err = os.Mkdir(to, 0o700)
			}
			for i := 0; i < len(entries) && err == nil; i++ {
				err = place(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()))
			}
			return err
		}
	}
	for name, copyFolder := range map[string]func(from, to string) error{
		"copied":           func(from, to string) error { return os.CopyFS(to, os.DirFS(from)) },
		"hard-linked":      files(os.Link),
		"imported journal": func(_, _ string) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, shell(`echo ready; while read -r line; do echo "$line" >> typed; done`))
			f.printed("ready")
			socket, err := os.Stat(f.Handle.Socket)
			must(t, err)
			twin := Host{Dir: filepath.Join(t.TempDir(), "session"), Handle: f.Handle}
			must(t, copyFolder(f.Dir, twin.Dir))

			final, err := twin.Watch(f.ctx, func(status Status) { t.Errorf("the copy adopted the session: %+v", status) })
			if err != nil || !final.Lost || final.PID != 0 || final.HostPID != 0 {
				t.Errorf("the copy's session: %+v, %v", final, err)
			}
			for _, answer := range []bool{false, true} {
				if err := twin.Send(f.ctx, Input{Text: "from the copy", Submit: true, Answer: answer}); !schemas.HasCode(err, schemas.CodeSessionNotHealthy) {
					t.Errorf("typing from the copy: %v", err)
				}
			}
			if closed, err := twin.Close(f.ctx, true, 0); err != nil || !closed.Lost {
				t.Errorf("closing from the copy: %+v, %v", closed, err)
			}

			if after, err := os.Stat(f.Handle.Socket); err != nil || !os.SameFile(socket, after) {
				t.Errorf("the original's socket was removed: %v", err)
			}
			if !alive(f.started.PID) || !alive(f.started.HostPID) {
				t.Fatal("the original's processes were ended")
			}
			f.send("own", "from the original")
			f.wantFile("typed", "from the original\n")
		})
	}
}
