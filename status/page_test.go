package status

import (
	"fmt"
	"testing"
	"time"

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
	s.episodes = []Episode{
		{"warm", "critical", noon.Add(-200 * time.Hour), noon.Add(-199 * time.Hour)},
		{"warm", "critical", noon.Add(-4 * time.Minute), noon.Add(-3 * time.Minute)},
		{Name: markup, Severity: "warning", From: noon.Add(-90 * time.Second)},
	}
	listener := serve(t, s, "s3cret")

	b := browser.Open(t, "http://me:s3cret@"+listener.Address, 1200)
	b.AwaitText("#health", "unhealthy")
	b.AwaitText("#broker", "12,340 decoded")
	b.AwaitText("#found", "50 of 100,001 devices")
	b.AwaitText("#notes", "set its clock")
	for _, selector := range []string{"#devices a", "#device h3", "#field", "#refusals .payload", "#upstreams", "#notes"} {
		b.AwaitText(selector, markup)
	}
	b.AwaitText("#refusals .payload", `\u202e`)
	b.Await(`!window.ran && !document.querySelector("main img, main script")`)
	b.Resize(360)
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
	b.AwaitText("#reading", "24 at 2026-01-01 11:59:00")
	b.Do(chromedp.SetValue("#field", "d099999"))
	b.AwaitText("#reading", "1 at 2026-01-01 11:59:00 UTC")
	b.Await(`document.querySelector("#plot")?.ariaLabel.endsWith("d099999")`)
	b.AwaitText("#reading", "alarm "+markup)
	b.AwaitText(".episode.bad", "warm (critical), from 2026-01-01 11:56:00 UTC to 2026-01-01 11:57:00 UTC")
	b.AwaitText(".episode.warn", "and still raised")
	// The first band runs from the second point to the third, and that of last week is left out.
	b.Await(`(([, from, to], bands) => bands.length === 2 && Math.abs(bands[0].x.baseVal.value - from.cx.baseVal.value) < 1 &&
		Math.abs(bands[0].x.baseVal.value + bands[0].width.baseVal.value - to.cx.baseVal.value) < 1
	)(document.querySelectorAll("#plot circle"), document.querySelectorAll(".episode rect"))`)
	b.Await(`!window.ran && document.documentElement.scrollWidth <= innerWidth`)
	b.AwaitText("#timeline", "7 readings")
	b.AwaitText("#timeline", "watermark")

	listener.Close()
	b.AwaitText("#health", "no answer")
}
