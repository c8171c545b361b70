package status

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"weir/internal/testing/rig/browser"
)

func TestPage(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;'`
	s := healthySite().add(func(d *Device) { quiet(d); localTime(0, 3600)(d) }, markup)
	for i := range 100_000 {
		s.add(nil, fmt.Sprintf("d%06d", i))
	}
	s.snapshot.Refusals = []Refusal{{Time: noon, Topic: "sensors/" + markup, Payload: markup + "\u202e", Reason: markup}}
	s.snapshot.Unmatched = []string{markup}
	s.snapshot.Pipelines[0].Skips = []Skip{{Name: markup, Reason: markup, Count: 1}}
	s.snapshot.Upstreams[0].Fault = Fault{markup, 60}
	s.snapshot.Disk.Damage = []string{"first", "second", "third"}
	listener := serve(t, s, "s3cret")

	b := browser.Open(t, "http://me:s3cret@"+listener.Address, 360)
	b.AwaitText("#health", "unhealthy")
	b.AwaitText("#broker", "12,340 decoded")
	b.AwaitText("#found", "50 of 100,001 devices")
	b.AwaitText("#notes", "set its clock")
	for _, selector := range []string{"#devices tr", "#device h3", "#field", "#refusals .payload", "#upstreams", "#notes"} {
		b.AwaitText(selector, markup)
	}
	b.AwaitText("#refusals .payload", `\u202e`)
	b.Await(`!window.ran && !document.querySelector("main img, main script")`)
	b.Await(`document.documentElement.scrollWidth <= 360`)

	b.AwaitText("#folded-count", "3 more")
	b.Do(chromedp.Click("#folded-count"))
	b.Await(`document.querySelector("#folded-notes").innerText.includes("third")`)

	b.Do(chromedp.Click("#more"))
	b.AwaitText("#found", "200 of")
	b.Do(chromedp.SendKeys("#search", "D099999"))
	b.AwaitText("#found", "1 of 1 device")
	b.Do(chromedp.Click("#devices a"))
	b.AwaitText("#device h3", "d099999")
	b.Await(`document.querySelectorAll("#plot circle").length === 5`)
	b.AwaitText("#plot", "24 at 2026-01-01 11:59:00")
	b.Do(chromedp.SetValue("#field", "d099999"))
	b.AwaitText("#plot", "1 at 2026-01-01 11:59:00 UTC (final)")
	b.Await(`document.querySelector("#plot").ariaLabel.endsWith("d099999")`)
	b.AwaitText("#timeline", "7 readings")
	b.AwaitText("#timeline", "watermark")

	listener.Close()
	b.AwaitText("#health", "no answer")
}
