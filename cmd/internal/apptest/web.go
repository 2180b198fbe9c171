//go:build unix

package apptest

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"coordinate-agents/schemas"
)

// Site is a running "web" or "inspector".
type Site struct {
	*Process
	// Line is the first line that it printed, and URL the address in that, with the token.
	Line, URL string
	// Origin is URL up to its port.
	Origin, Token string
}

// Serve starts "web" or "inspector" with any flags, and returns once it has printed its address.
func (r *Repo) Serve(args ...string) *Site {
	r.T.Helper()
	cmd := r.Command("coordinate-agents", args...)
	stdout, err := cmd.StdoutPipe()
	r.Must(err)
	p := r.Launch(cmd)
	overdue := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	defer overdue.Stop()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	var printed struct {
		URL string `json:"url"`
	}
	if schemas.Unmarshal([]byte(line), &printed) != nil || printed.URL == "" {
		r.T.Fatalf("%s printed no address: %s%s", args[0], line, p.Wait().Stderr)
	}
	s := p.At(printed.URL)
	s.Line = line
	return s
}

// At is the site that a process serves at an address, which holds the token.
func (p *Process) At(address string) *Site {
	p.repo.T.Helper()
	parsed, err := url.Parse(address)
	p.repo.Must(err)
	return &Site{Process: p, URL: address, Origin: "http://" + parsed.Host, Token: parsed.Query().Get("token")}
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Request prepares a request that carries the token. Each header is "Name: value",
// and one with no value is left out.
func (s *Site) Request(method, path, body string, headers ...string) *http.Request {
	s.repo.T.Helper()
	ctx, cancel := context.WithTimeout(s.repo.T.Context(), Patience)
	s.repo.T.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, s.Origin+path, strings.NewReader(body))
	s.repo.Must(err)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ":"); {
		case name == "Host":
			request.Host = strings.TrimSpace(value)
		case value == "":
			request.Header.Del(name)
		default:
			request.Header.Set(name, strings.TrimSpace(value))
		}
	}
	return request
}

// direct uses no proxy, and follows no redirect.
var direct = &http.Transport{}

// Open sends a request, and leaves the response's body to be read.
func (s *Site) Open(request *http.Request) *http.Response {
	s.repo.T.Helper()
	response, err := direct.RoundTrip(request)
	s.repo.Must(err)
	s.repo.T.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// Send makes a Request, and reads the whole reply.
func (s *Site) Send(method, path, body string, headers ...string) Reply {
	s.repo.T.Helper()
	response := s.Open(s.Request(method, path, body, headers...))
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	s.repo.Must(err)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(data)}
}
