//go:build web && unix

package webtest

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/browser"
)

// Every other test relies on such faults being noticed.
func TestWebPolicyStopsInlineCodeAndFaultsAreNoticed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	site := r.Serve("inspector", "--no-open")
	tab, err := browser.Start(t.Context(), t.TempDir(), apptest.Patience)
	r.Must(err)
	defer tab.Close()
	r.Must(tab.Do(chromedp.Navigate(site.URL)))
	ran, err := browser.Call[bool](tab, `() => new Promise(done => {
		addEventListener("securitypolicyviolation", () => setTimeout(() => {
			setTimeout(() => done("ran" in window))
			throw new Error("thrown on purpose")
		}))
		document.body.append(Object.assign(document.createElement("script"), {textContent: "window.ran = true"}))
	})`)
	r.Must(err)
	apptest.Same(t, "whether the inline script ran", ran, false)
	var console strings.Builder
	for _, fault := range tab.Close() {
		console.WriteString(fault.String())
	}
	apptest.Contains(t, "the console", console.String(), "content policy: script-src", "thrown on purpose")
}
