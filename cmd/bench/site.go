package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"time"

	"github.com/chromedp/chromedp"

	"coordinate-agents/cmd/internal/browser"
	"coordinate-agents/schemas"
)

// site is a sandbox with a Workspace and a browser.
type site struct {
	*sandbox
	address *url.URL
	tab     *browser.Tab
}

// onWeb gives a measure a site. An error on the browser's console fails it.
func onWeb(take func(context.Context, site) (medians, error)) func(context.Context, *sandbox) (result, error) {
	return func(ctx context.Context, s *sandbox) (_ result, err error) {
		w := site{sandbox: s}
		if w.tab, err = browser.Start(ctx, s.path("browser"), patience); err != nil {
			return result{}, err
		}
		defer w.tab.Close()
		defer context.AfterFunc(ctx, func() { w.tab.Close() })()
		server := exec.Command(s.binary, "web", "--no-open")
		server.Dir, server.Env = s.root, s.env
		out, err := server.StdoutPipe()
		if err == nil {
			err = server.Start()
		}
		if err != nil {
			return result{}, err
		}
		defer func() { err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()) }()
		if w.address, err = readAddress(out); err != nil {
			return result{}, err
		}
		times, err := take(ctx, w)
		for _, fault := range w.tab.Close() {
			err = errors.Join(err, fmt.Errorf("the console has %s", fault))
		}
		return times.milliseconds(), err
	}
}

func readAddress(out io.Reader) (*url.URL, error) {
	var printed struct {
		URL string `json:"url"`
	}
	line, _ := bufio.NewReader(out).ReadBytes('\n')
	if schemas.Unmarshal(line, &printed) != nil || printed.URL == "" {
		return nil, fmt.Errorf("the server printed %q", line)
	}
	return url.Parse(printed.URL)
}

// at gives the address of a route of the server's, whose path ends in "?" or "&".
func (w site) at(path string) string { return "http://" + w.address.Host + path + w.address.RawQuery }

// opening is a trial from the start of loading the whole app at a route, until a
// frame has been drawn in which the JavaScript function holds.
func (w site) opening(route, holds string, args ...any) trial {
	return func() (time.Duration, error) {
		if err := w.tab.Do(chromedp.Navigate("about:blank")); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := w.tab.Do(chromedp.Navigate(w.address.String() + route)); err != nil {
			return 0, err
		}
		drawn, err := w.tab.Drawn(holds, args...)
		return drawn.Sub(start), err
	}
}

// get returns the body of a route, which the caller closes.
func (w site) get(ctx context.Context, path string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.at(path), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s gave %s", path, response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// getting is a trial that reads a route to its end.
func (w site) getting(ctx context.Context, path string) trial {
	return func() (time.Duration, error) {
		start := time.Now()
		body, err := w.get(ctx, path)
		if err != nil {
			return 0, err
		}
		defer body.Close()
		_, err = io.Copy(io.Discard, body)
		return time.Since(start), err
	}
}
