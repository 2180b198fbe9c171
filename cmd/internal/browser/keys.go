package browser

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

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
