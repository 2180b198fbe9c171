package client

import (
	"bufio"
	"net"
	"os"
	"time"

	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// direct is a connection to wire's DirectSocket. It serves one call at a time.
type direct struct {
	net.Conn
	answers *bufio.Reader
	// endpoint is the file that its daemon published.
	endpoint os.FileInfo
}

// askDirectly tries an instant query on the direct socket, and reports whether it was answered.
func (ls *Links) askDirectly(r repo.Repo, request commands.Request) (response commands.Response, answered bool) {
	endpoint, err := os.Stat(wire.EndpointPath(r))
	if err != nil {
		return response, false
	}
	d := ls.swapDirect(nil)
	if d != nil {
		if sameEndpoint(d.endpoint, endpoint) {
			response, answered = d.ask(request)
		}
		if !answered {
			_ = d.Close() // Its daemon hangs up on one that is idle.
		}
	}
	if !answered {
		d = dialDirect(r, endpoint)
		if d == nil {
			return response, false
		}
		response, answered = d.ask(request)
	}
	if answered {
		d = ls.swapDirect(d)
	}
	if d != nil {
		_ = d.Close()
	}
	return response, answered
}

// swapDirect keeps d for the next query, and gives whichever is then not kept.
func (ls *Links) swapDirect(d *direct) *direct {
	if ls == nil {
		return d
	}
	return ls.direct.Swap(d)
}

func dialDirect(r repo.Repo, published os.FileInfo) *direct {
	endpoint, found := wire.Lookup(r)
	if _, build := wire.Executable(); !found || endpoint.Build != build {
		return nil
	}
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: endpoint.DirectSocket(), Net: "unix"})
	if err != nil {
		return nil
	}
	return &direct{socket, bufio.NewReader(socket), published}
}

func (d *direct) ask(request commands.Request) (response commands.Response, answered bool) {
	_ = d.SetDeadline(time.Now().Add(wire.DirectTimeout))
	line, err := schemas.Marshal(request)
	if err == nil {
		_, err = d.Write(append(line, '\n'))
	}
	if err == nil {
		line, err = d.answers.ReadBytes('\n')
	}
	if err != nil || schemas.Unmarshal(line, &response) != nil {
		return response, false
	}
	return response, response.Error == nil || response.Error.Code != schemas.CodeDaemonUnavailable
}
