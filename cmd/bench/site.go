package main

import (
	"context"
	"io"
	"net/http"
	"net/url"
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

// openSite starts "web" and a browser. An error on the browser's console fails the measure.
func openSite(s *sandbox) site {
	_, out := s.start("web", "--no-open")
	var printed struct {
		URL string `json:"url"`
	}
	check(schemas.Unmarshal(must(out.ReadBytes('\n')), &printed))
	tab := must(browser.Start(s.ctx, s.path("browser"), patience))
	context.AfterFunc(s.ctx, func() { tab.Close() })
	s.later(func() {
		faults := tab.Close()
		require(len(faults) == 0, "the console has %s", faults)
	})
	return site{s, must(url.Parse(printed.URL)), tab}
}

// at gives the address of a route of the server's, whose path ends in "?" or "&".
func (w site) at(path string) string { return "http://" + w.address.Host + path + w.address.RawQuery }

// opening is a trial from the start of loading the whole app at a route, until a
// frame has been drawn in which the JavaScript function holds.
func (w site) opening(route, holds string, args ...any) trial {
	return func() time.Duration {
		check(w.tab.Do(chromedp.Navigate("about:blank")))
		start := time.Now()
		check(w.tab.Do(chromedp.Navigate(w.address.String() + route)))
		return must(w.tab.Drawn(holds, args...)).Sub(start)
	}
}

// get returns the body of a route, which the caller closes.
func (w site) get(path string) io.ReadCloser {
	request := must(http.NewRequestWithContext(w.ctx, http.MethodGet, w.at(path), nil))
	response := must(http.DefaultClient.Do(request))
	require(response.StatusCode == http.StatusOK, "%s gave %s", path, response.Status)
	return response.Body
}

// getting is a trial that reads a route to its end.
func (w site) getting(path string) trial {
	return func() time.Duration {
		start := time.Now()
		body := w.get(path)
		defer body.Close()
		must(io.Copy(io.Discard, body))
		return time.Since(start)
	}
}
