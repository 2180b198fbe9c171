//go:build web && unix

package webtest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/browser"
)

// Page is the app in a browser of its own. Each step waits for what it needs, and fails the test if that never comes.
type Page struct {
	Site *apptest.Site
	r    *apptest.Repo
	tab  *browser.Tab
	// refusals are the parts of the addresses whose requests are meant to fail.
	refusals []string
}

// Open serves r in a mode, "web" or "inspector", and shows a route such as "#/tasks".
func Open(r *apptest.Repo, mode, route string) *Page {
	r.T.Helper()
	p := &Page{Site: r.Serve(mode, "--no-open"), r: r}
	var err error
	p.tab, err = browser.Start(r.T.Context(), r.T.TempDir(), apptest.Patience)
	r.Must(err)
	r.T.Cleanup(p.close)
	p.Do(command(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: countFetches}), chromedp.Navigate(p.Site.URL+route))
	return p
}

func (p *Page) close() {
	if p.r.T.Failed() {
		text, _ := browser.Call[string](p.tab, `() => location.hash + "\n" + document.body.innerText`)
		p.r.T.Logf("the page shows %.4000s", text)
		if picture, err := browser.Run(p.tab, chromedp.CaptureScreenshot()); err == nil {
			_ = os.WriteFile(filepath.Join(p.r.T.ArtifactDir(), "page.png"), picture, 0o600)
		}
	}
	for _, fault := range p.tab.Close() {
		if !p.expects(fault) {
			p.r.T.Errorf("the console has %s (%s:%d)", fault, fault.URL, fault.Line)
		}
	}
}

// expects reports whether a fault is a request that may be refused. A query may always meet a
// conflict: the work can move on between the event that prompts it and its answer.
func (p *Page) expects(fault chromedp.ConsoleMessage) bool {
	if fault.Source != "network" {
		return false
	}
	overtaken := strings.Contains(fault.Text, "status of 409") && !strings.HasSuffix(fault.URL, "/api/action")
	return overtaken || slices.ContainsFunc(p.refusals, func(part string) bool { return strings.Contains(fault.URL, part) })
}

// ExpectRefusals lets requests fail whose addresses hold part. The browser logs each as an error.
func (p *Page) ExpectRefusals(part string) { p.refusals = append(p.refusals, part) }

// Do carries out actions.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.r.T.Helper()
	p.r.Must(p.tab.Do(steps...))
}

// Eval gives what a JavaScript function returns.
func Eval[T any](p *Page, function string, args ...any) T {
	p.r.T.Helper()
	value, err := browser.Call[T](p.tab, function, args...)
	p.r.Must(err)
	return value
}

// Until waits for a JavaScript function to give something true.
func (p *Page) Until(function string, args ...any) {
	p.r.T.Helper()
	if err := p.tab.Until(function, args...); err != nil {
		p.r.T.Fatalf("%s never held for %v: %v", function, args, err)
	}
}

// Go follows a link within the app.
func (p *Page) Go(route string) {
	p.r.T.Helper()
	Eval[string](p, `route => location.hash = route`, route)
}

// Reload loads the page anew.
func (p *Page) Reload() {
	p.r.T.Helper()
	p.Do(chromedp.Reload())
}

// Resize gives the window another size.
func (p *Page) Resize(width, height int64) {
	p.r.T.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// Shows waits for an element that is laid out, and whose text has all the parts.
func (p *Page) Shows(selector string, parts ...string) {
	p.r.T.Helper()
	p.Until(`(selector, parts) => [...document.querySelectorAll(selector)].some(e =>
		e.checkVisibility() && parts.every(part => e.textContent.replaceAll("\u00a0", " ").includes(part)))`, selector, append([]string{}, parts...))
}

// Lacks waits until no element matches.
func (p *Page) Lacks(selector string) {
	p.r.T.Helper()
	p.Until(`selector => !document.querySelector(selector)`, selector)
}

// Count is the number of elements that match now.
func (p *Page) Count(selector string) int {
	p.r.T.Helper()
	return Eval[int](p, `selector => document.querySelectorAll(selector).length`, selector)
}

// Click presses the mouse on an element, once that is enabled, still and covered by nothing.
// A click that misses, as the layout has shifted after all, is swallowed and made again.
func (p *Page) Click(selector string) {
	p.r.T.Helper()
	p.Until(`selector => {
		const e = document.querySelector(selector)
		if (!e || e.disabled) return false
		e.scrollIntoView({block: "nearest", inline: "nearest", behavior: "instant"})
		const box = e.getBoundingClientRect(), before = String(window.clickAt)
		window.clickAt = [box.x + box.width / 2, box.y + box.height / 2]
		return before === String(clickAt) && e.contains(document.elementFromPoint(...clickAt))
	}`, selector)
	at := Eval[[2]float64](p, `selector => {
		window.missed = false
		addEventListener("click", event => {
			if (window.missed = !event.target.closest(selector)) event.preventDefault(), event.stopImmediatePropagation()
		}, {capture: true, once: true})
		return clickAt
	}`, selector)
	p.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]), chromedp.MouseClickXY(at[0], at[1]))
	if Eval[bool](p, `() => window.missed === true`) {
		p.Click(selector)
	}
}

// Type presses keys, among them those of package kb, in what has the focus.
func (p *Page) Type(keys string) {
	p.r.T.Helper()
	p.r.Must(p.tab.Type(keys))
}

// Control presses a key with Ctrl.
func (p *Page) Control(key string) {
	p.r.T.Helper()
	p.Do(chromedp.KeyEvent(key, chromedp.KeyModifiers(kb.ModifierCtrl)))
}

// Fill replaces a field's text.
func (p *Page) Fill(selector, text string) {
	p.r.T.Helper()
	p.Click(selector)
	Eval[bool](p, `() => (document.activeElement.select(), true)`)
	p.Do(command(input.InsertText, input.InsertTextParams{Text: text}))
}

// Choose picks an option of a list, which a headless browser cannot open.
func (p *Page) Choose(selector, value string) {
	p.r.T.Helper()
	p.Until(`(selector, value) => {
		const list = document.querySelector(selector)
		return list && (list.value = value, list.value === value) && ["input", "change"].every(kind => list.dispatchEvent(new Event(kind, {bubbles: true})))
	}`, selector, value)
}

// Paste puts text on the clipboard, and has the browser paste it into what has the focus.
func (p *Page) Paste(text string) {
	p.r.T.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.CallBrowser(ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
			Permission: &cdpbrowser.PermissionDescriptor{Name: "clipboard-write"}, Setting: cdpbrowser.PermissionSettingGranted, Origin: p.Site.Origin,
		})
		return err
	}))
	Eval[bool](p, `text => navigator.clipboard.writeText(text).then(() => true)`, text)
	p.Do(command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeRawKeyDown, Key: "Paste", Commands: []string{"paste"}}),
		command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Key: "Paste"}))
}

func command[P, R any](name cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, name, params)
		return err
	})
}

// TabTo presses Tab until an element has the focus.
func (p *Page) TabTo(selector string) {
	p.r.T.Helper()
	for range 200 {
		p.Type("\t")
		if Eval[bool](p, `selector => document.activeElement.matches(selector)`, selector) {
			return
		}
	}
	p.r.T.Fatalf("Tab does not lead to %s", selector)
}

// countFetches keeps the number of the page's requests that are under way in window.fetching.
const countFetches = `{
	const plain = fetch
	window.fetching = 0
	window.fetch = async (...args) => {
		fetching++
		try {
			const response = await plain(...args)
			if (response.headers.get("Content-Type").includes("json")) await response.clone().arrayBuffer()
			return response
		} finally {
			fetching--
		}
	}
}`

// Settles waits for several frames in a row with no request under way.
func (p *Page) Settles() {
	p.r.T.Helper()
	Eval[int](p, `() => window.quietFrames = 0`)
	p.Until(`() => (quietFrames = fetching ? 0 : quietFrames + 1) > 5`)
}
