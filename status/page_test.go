package status

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"weir/internal/rig"
)

type browser struct {
	*testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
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
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// await waits for a JavaScript condition.
func (b browser) await(condition string) {
	b.Helper()
	rig.Eventually(b, condition, func() bool {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if err != nil {
			b.Fatalf("%s: %v", condition, err)
		}
		return met
	})
}

func (b browser) awaitText(selector, text string) {
	b.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%s)", selector, strconv.Quote(text)))
}

func TestPage(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;'`
	s := healthySite().add(func(d *Device) { quiet(d); d.ClockOffset = 3600 }, markup)
	for i := range 100_000 {
		s.add(nil, fmt.Sprintf("d%06d", i))
	}
	s.snapshot.Refusals = []Refusal{{Time: noon, Topic: "sensors/" + markup, Payload: markup + "\u202e", Reason: markup}}
	s.snapshot.Unmatched = []string{markup}
	s.snapshot.Pipelines[0].Skips = []Skip{{Name: markup, Reason: markup, Count: 1}}
	s.snapshot.Upstreams[0].Fault = Fault{markup, 60}
	s.snapshot.Disk.Damage = []string{"first", "second", "third"}
	listener := serve(t, s, "s3cret")

	b := openBrowser(t)
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate("http://me:s3cret@"+listener.Address))
	b.awaitText("#health", "unhealthy")
	b.awaitText("#broker", "12,340 decoded")
	b.awaitText("#found", "50 of 100,001 devices")
	b.awaitText("#notes", "time.zone")
	for _, selector := range []string{"#devices tr", "#device h3", "#field", "#refusals .payload", "#upstreams", "#notes"} {
		b.awaitText(selector, markup)
	}
	b.awaitText("#refusals .payload", `\u202e`)
	b.await(`!window.ran && !document.querySelector("main img, main script")`)
	b.await(`document.documentElement.scrollWidth <= 360`)

	b.awaitText("#folded-count", "2 more")
	b.do(chromedp.Click("#folded-count"))
	b.await(`document.querySelector("#folded-notes").innerText.includes("third")`)

	b.do(chromedp.Click("#more"))
	b.awaitText("#found", "200 of")
	b.do(chromedp.SendKeys("#search", "D099999"))
	b.awaitText("#found", "1 of 1 device")
	b.do(chromedp.Click("#devices a"))
	b.awaitText("#device h3", "d099999")
	b.await(`document.querySelectorAll("#plot circle").length === 5`)
	b.awaitText("#plot", "24 at 2026-01-01 11:59:00")
	b.do(chromedp.SetValue("#field", "d099999"))
	b.awaitText("#plot", "1 at 2026-01-01 11:59:00 UTC (final)")
	b.await(`document.querySelector("#plot").ariaLabel.endsWith("d099999")`)
	b.awaitText("#timeline", "7 readings")
	b.awaitText("#timeline", "watermark")

	listener.Close()
	b.awaitText("#health", "no answer")
}
