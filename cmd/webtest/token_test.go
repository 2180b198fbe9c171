//go:build web && unix

package webtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"coordinate-agents/cmd/internal/apptest"
)

func TestWebKeepsItsTokenFromOtherServers(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	session := string(openShell(r))
	heard := make(chan string, 1)
	dev := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		select {
		case heard <- fmt.Sprint(request.URL, request.Header):
		default:
		}
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,"><h1>A dev server</h1>`)
	}))
	defer dev.Close()
	p := Open(r, "web", "#/sessions/"+session)
	p.Prints("", apptest.ShellReady)
	copied := Eval[string](p, `() => location.href`)

	p.Do(chromedp.Navigate(dev.URL))
	p.Shows("h1", "A dev server")
	if got := copied + <-heard + Eval[string](p, `() => JSON.stringify([document.cookie, document.referrer, localStorage, sessionStorage])`); strings.Contains(got, p.Site.Token) {
		t.Errorf("the token got out: %s", got)
	}

	p.Do(chromedp.Navigate(copied))
	p.Prints("", apptest.ShellReady)
	// A tab with no opener shares only the origin's storage with this one. It greets the others once it has a token.
	Eval[bool](p, `address => new Promise(resolve => {
		new BroadcastChannel("journal").onmessage = ({data}) => data.hello && resolve(true)
		open(address, "_blank", "noopener")
	})`, copied)
}

func TestWebTellsABrowserWithoutTheTokenWhatToDo(t *testing.T) {
	t.Parallel()
	p := Open(apptest.New(t), "inspector", "#/tasks")
	p.Shows(".empty")
	p.Reload()
	p.Shows(".empty")
	// The next page clears the storage: this one may still have a request to send.
	p.Do(command(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: "localStorage.clear()"}))
	p.Reload()
	p.Shows("h1", "no valid token")
}
