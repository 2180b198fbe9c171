package sessions

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// handover is what a new host reads from its starter. It travels as gob, which
// keeps bytes that are not UTF-8.
type handover struct {
	Host Host
	Spec Spec
}

// The descriptors that a host inherits, beside the handover on its standard input.
const (
	lockFD = 3 + iota
	listenerFD
	resultFD
)

// Start creates the session's folder and spawns hostArgv detached, which must run
// HostMain. It returns once the host has spawned the agent. If ctx ends meanwhile,
// the agent may still start.
//
// The lock and the socket exist before the host does, so wherever a start is cut
// short, Watch tells what came of it.
func (h Host) Start(ctx context.Context, hostArgv []string, spec Spec) (Status, error) {
	if err := ctx.Err(); err != nil {
		return Status{}, err
	}
	var given bytes.Buffer
	if err := gob.NewEncoder(&given).Encode(handover{Host: h, Spec: spec}); err != nil {
		return Status{}, startFailed(err)
	}
	resultPipe, err := h.spawnHost(hostArgv, &given)
	if err != nil {
		return Status{}, startFailed(err)
	}
	defer resultPipe.Close()
	defer context.AfterFunc(ctx, func() { platform.Expire(resultPipe, 0) })()
	var result reply
	err = newMessageReader(resultPipe).read(&result)
	switch {
	case err != nil && ctx.Err() != nil:
		return Status{}, ctx.Err()
	case err != nil:
		failure := startFailed(errors.New("its host ended without an answer"))
		failure.Details = fileHead(filepath.Join(h.Dir, crashFile))
		return Status{}, failure
	case result.Error != nil:
		return Status{}, result.Error
	default:
		return result.Status, nil
	}
}

// spawnHost returns the pipe on which the new host answers.
func (h Host) spawnHost(argv []string, given io.Reader) (*os.File, error) {
	// Our copies of the host's files close on return, leaving the lock to it alone.
	lock, err := h.claimFolder()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	crashes, err := os.OpenFile(filepath.Join(h.Dir, crashFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer crashes.Close()
	listener, err := listenFile(h.Handle.Socket)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	resultPipe, resultSink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer resultSink.Close()

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.SysProcAttr = hostAttributes()
	cmd.Env = append(withoutVariables(os.Environ(), agentMarker), hostMarker+"="+h.identity(), "GOMAXPROCS=2")
	cmd.Stdin, cmd.Stderr = given, crashes
	if err := platform.StartWith(cmd, lock, listener, resultSink); err != nil {
		_ = errors.Join(resultPipe.Close(), os.Remove(h.Handle.Socket))
		return nil, err
	}
	go func() { _ = cmd.Wait() }() // Ends with the host, which it reaps.
	return resultPipe, nil
}

// claimFolder makes the folder of a session that has never been started, and locks it.
func (h Host) claimFolder() (*os.File, error) {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := createLocked(filepath.Join(h.Dir, lockFile))
	if err != nil {
		return nil, err
	}
	if err := writeRecord(h.Dir, handleFile, handleRecord{HostHandle: h.Handle, Identity: h.identity()}, false); err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

// listen binds a socket whose file stays when the listener closes.
func listen(path string) (*net.UnixListener, error) {
	if err := makeOwnDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	_ = os.Chmod(path, 0o600) // The token guards the socket; this only adds to that.
	return listener, nil
}

func startFailed(cause error) *schemas.Error {
	return schemas.Errorf(schemas.CodeSessionStartFailed, "the session could not start: %v", cause).
		Because(schemas.Cause{Kind: schemas.CauseHostNotStarted})
}

// fileHead returns the start of a file of diagnostics as plain text.
func fileHead(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, schemas.DetailsBytesMax)
	n, _ := file.Read(head)
	return strings.TrimSpace(PlainText(string(head[:n])))
}
