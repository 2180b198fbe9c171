package main

import (
	"bufio"
	"context"
	"errors"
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
func onWeb(take func(site) medians) taker {
	return func(s *sandbox) result {
		w := site{sandbox: s, tab: must(browser.Start(s.ctx, s.path("browser"), patience))}
		defer w.tab.Close()
		defer context.AfterFunc(s.ctx, func() { w.tab.Close() })()
		server := exec.Command(s.binary, "web", "--no-open")
		server.Dir, server.Env = s.root, s.env
		out := must(server.StdoutPipe())
		check(server.Start())
		var times medians
		finally(func() {
			w.address = readAddress(out)
			times = take(w)
		}, func() {
			faults := w.tab.Close()
			check(errors.Join(server.Process.Signal(os.Interrupt), server.Wait()))
			require(len(faults) == 0, "the console has %s", faults)
		})
		return times.milliseconds()
	}
}

func readAddress(out io.Reader) *url.URL {
	var printed struct {
		URL string `json:"url"`
	}
	line, _ := bufio.NewReader(out).ReadBytes('\n')
	err := schemas.Unmarshal(line, &printed)
	require(err == nil && printed.URL != "", "the server printed %q", line)
	return must(url.Parse(printed.URL))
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
