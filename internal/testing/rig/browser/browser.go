// Package browser drives headless Chromium, which can reach nothing but loopback.
package browser

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"weir/internal/testing/rig"
)

// A Page is the browser's one tab.
type Page struct {
	t   *testing.T
	ctx context.Context
}

// Open loads url on a screen of the given width.
func Open(t *testing.T, url string, width int64) Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(rig.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), // the page must need no internet
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	p := Page{t, ctx}
	p.Do(chromedp.EmulateViewport(width, Height, chromedp.EmulateTouch), chromedp.Navigate(url))
	return p
}

// Height is that of the screen.
const Height = 740

// Resize changes the screen's width.
func (p Page) Resize(width int64) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, Height, chromedp.EmulateTouch))
}

// Load opens url afresh, as a link from elsewhere does, even if only its fragment is new.
func (p Page) Load(url string) {
	p.t.Helper()
	p.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// Run evaluates JavaScript for its effect.
func (p Page) Run(script string) {
	p.t.Helper()
	Value[bool](p, script+"; true")
}

// Value evaluates a JavaScript expression, and waits for it if it is a promise.
func Value[T any](p Page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Tap touches the first element that matches selector, that share of the way across it.
func (p Page) Tap(selector string, across float64) {
	p.t.Helper()
	p.Await(fmt.Sprintf("document.querySelector(%q)?.checkVisibility()", selector))
	at := Value[[2]float64](p, fmt.Sprintf(`(element => {
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		return new Promise(drawn => requestAnimationFrame(() => drawn([box.left + box.width * %g, box.top + box.height / 2])));
	})(document.querySelector(%q))`, across, selector))
	p.Do(chromedp.TapXY(at[0], at[1]))
}

// Do acts as a user would.
func (p Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// Await waits for a JavaScript condition.
func (p Page) Await(condition string) {
	p.t.Helper()
	met := false
	defer func() {
		if !met {
			text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("location.hash + document.body.innerText"))
			p.t.Logf("the page shows:\n%.3000s", text)
		}
	}()
	rig.Eventually(p.t, condition, func() bool {
		met = Value[bool](p, "Boolean("+condition+")")
		return met
	})
}

// AwaitText waits until the first element that matches selector contains text.
func (p Page) AwaitText(selector, text string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%s)", selector, strconv.Quote(text)))
}
