// Package browser drives a real Chromium, for the pages' tests and measures.
// The program itself does not use it.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"coordinate-agents/schemas"
)

// ErrMissing means that no Chromium was found.
var ErrMissing = errors.New("no Chromium: put chromium on PATH, or name it in CHROMIUM")

// Find returns the Chromium to use.
func Find() (string, error) {
	if named := os.Getenv("CHROMIUM"); named != "" {
		return exec.LookPath(named)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrMissing
}

// Tab is the one tab of a headless Chromium that has a new profile, and resolves no name.
type Tab struct {
	ctx      context.Context
	patience time.Duration
	// Close ends the browser, and gives the errors that its console has shown.
	Close func() []chromedp.ConsoleMessage
}

// reportViolations makes each breach of the content policy an error of the page's own.
const reportViolations = `addEventListener("securitypolicyviolation", e => console.error("content policy:", e.effectiveDirective, e.blockedURI, e.sourceFile, e.lineNumber))`

// Start opens a blank tab. The browser's files go in dir, and patience bounds each step.
func Start(ctx context.Context, dir string, patience time.Duration) (*Tab, error) {
	program, err := Find()
	if err != nil {
		return nil, err
	}
	allocator, endBrowser := chromedp.NewExecAllocator(context.WithoutCancel(ctx), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.UserDataDir(dir), chromedp.WindowSize(1440, 900), chromedp.StartTimeout(patience),
		// Its own sandbox needs privileges that containers lack, and it opens only our pages.
		chromedp.NoSandbox, chromedp.DisableGPU, chromedp.Env("HOME="+dir, "XDG_CONFIG_HOME="+dir, "XDG_CACHE_HOME="+dir),
		chromedp.Flag("accept-lang", "en-US"), chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	tab, endTab := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	t := &Tab{ctx: tab, patience: patience}
	// The first call starts the browser, which lives as long as that call's context.
	if _, err := chromedp.Call(tab, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: reportViolations}); err != nil {
		endTab()
		endBrowser()
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	messages, read := chromedp.Console(tab), make(chan []chromedp.ConsoleMessage, 1)
	go func() { read <- faultsIn(messages) }()
	t.Close = sync.OnceValue(func() []chromedp.ConsoleMessage {
		defer endBrowser()
		defer time.AfterFunc(patience, endTab).Stop()
		_, _ = Call[bool](t, `word => !console.debug(word)`, lastWord) // If it fails, so does reading.
		faults := <-read
		_ = chromedp.Cancel(tab) // One that will not close is killed.
		return faults
	})
	return t, nil
}

// lastWord on the console shows that all before it has been read.
const lastWord = "the tab is closing"

func faultsIn(messages iter.Seq2[chromedp.ConsoleMessage, error]) (faults []chromedp.ConsoleMessage) {
	for message, err := range messages {
		if err != nil || message.Text == lastWord {
			break
		}
		if message.Type == chromedp.ConsoleError || message.IsException() {
			faults = append(faults, message)
		}
	}
	return faults
}

// Run carries out one action.
func Run[T any](t *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, t.patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do carries out actions that give nothing.
func (t *Tab) Do(steps ...chromedp.Action[chromedp.Void]) error {
	_, err := Run(t, chromedp.Steps(steps...))
	return err
}

// Call gives what a JavaScript function returns or promises.
func Call[T any](t *Tab, function string, args ...any) (value T, err error) {
	call, err := callOf(function, args)
	if err == nil {
		value, err = Run(t, chromedp.Evaluate[T](call, chromedp.EvalAwaitPromise))
	}
	return value, err
}

// Until asks a JavaScript function in each frame, and returns once it gives something true.
func (t *Tab) Until(function string, args ...any) error {
	call, err := callOf(function, args)
	_, callErr := Call[bool](t, `async () => {
		do await new Promise(requestAnimationFrame); while (!`+call+`)
		return true
	}`)
	return cmp.Or(err, callErr)
}

// Drawn waits for a change to the document that makes a JavaScript function true, and
// gives the time at which that had been drawn. Unlike Until, it leaves an idle page idle.
func (t *Tab) Drawn(function string, args ...any) (time.Time, error) {
	call, err := callOf(function, args)
	// A new ResizeObserver is called just before the next drawing, and its timer after that.
	micros, callErr := Call[float64](t, `async () => {
		const heard = (Observer, options) => new Promise(done => new Observer((_, observer) => done(observer.disconnect())).observe(document.documentElement, options))
		while (!`+call+`) await heard(MutationObserver, {subtree: true, childList: true, characterData: true})
		await heard(ResizeObserver)
		await new Promise(done => setTimeout(done))
		return (performance.timeOrigin + performance.now()) * 1000
	}`)
	return time.UnixMicro(int64(micros)), cmp.Or(err, callErr)
}

func callOf(function string, args []any) (string, error) {
	list, err := schemas.Marshal(append([]any{}, args...))
	return "(" + strings.TrimSpace(function) + ")(..." + string(list) + ")", err
}

// Type presses keys, among them those of package kb, in what has the focus.
// A key's text goes with its press, so that a page which handles the press can
// withhold the text, as with a real keyboard. Sent apart, a terminal would get it twice.
func (t *Tab) Type(keys string) error {
	return t.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			press, release := *events[0], *events[len(events)-1]
			if len(events) > 2 {
				press.Text, press.UnmodifiedText = events[1].Text, events[1].UnmodifiedText
			}
			for _, event := range []input.DispatchKeyEventParams{press, release} {
				if _, err := cdp.Call(ctx, target, input.DispatchKeyEvent, event); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}
