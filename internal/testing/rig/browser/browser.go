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
	p.Do(chromedp.EmulateViewport(width, 740), chromedp.Navigate(url))
	return p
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
	rig.Eventually(p.t, condition, func() bool {
		met, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if err != nil {
			p.t.Fatalf("%s: %v", condition, err)
		}
		return met
	})
}

// AwaitText waits until the first element that matches selector contains text.
func (p Page) AwaitText(selector, text string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%s)", selector, strconv.Quote(text)))
}
