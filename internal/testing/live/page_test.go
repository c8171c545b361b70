package live

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"weir/internal/testing/rig"
	"weir/internal/testing/rig/browser"
	"weir/status"
)

const desktop, phone = 1200, 380

// operator is someone at a gateway's page.
type operator struct {
	*gateway
	browser.Page
}

func (g *gateway) openPage() operator { return operator{g, browser.Open(g.T, g.pageURL(""), desktop)} }

func (g *gateway) pageURL(fragment string) string {
	return "http://me:" + token + "@" + g.address + "/#" + fragment
}

// visit follows a link to a device.
func (o operator) visit(name string) {
	o.Helper()
	o.Load(o.pageURL("name=" + url.QueryEscape(name)))
	o.awaitDevice(name)
}

func (o operator) awaitDevice(name string) {
	o.Helper()
	o.Await(fmt.Sprintf(`document.querySelector("#device h3 > :first-child")?.textContent === %q`, name))
}

// row returns a selector for a device in the list.
func row(name string) string { return fmt.Sprintf(`#devices a[href*="name=%s&"]`, name) }

// The stories share one gateway and one browser. The shed falls silent while the others are told.
func TestThePage(t *testing.T) {
	g := newGateway(t)
	fridges := ""
	for _, name := range []string{"cold", "door", "power", "daily"} {
		fridges += fmt.Sprintf("  - {name: %s, topic: \"cold/{device}\", window: {type: tumbling, size: 1h}}\n", name)
	}
	g.start(onScreen + "checkpoint: {interval: 1s, min_pause: 1s}\npipelines:\n" + fridges + `
  - {name: env, topic: "sensors/{device}/env", time: {field: ts}, window: {type: tumbling, size: 1m}, aggregates: [count, mean]}
  - {name: meters, topic: "meters/{device}", time: {field: ts}, window: {type: tumbling, size: 1h}, aggregates: [increase]}
  - {name: things, topic: "things/+", key: [id], window: {type: none}}`)
	g.establishRhythm("shed")
	o := g.openPage()
	o.countsEachFridgeOnce()
	o.findsARefusedDevice()
	o.plotsAConstantFlat()
	o.plotsAWeek()
	o.datesOldPoints()
	o.showsWhatAMeterDid()
	o.keepsTheMenuTrue()
	o.keepsFocusOnItsDevice()
	o.goesBackFromASearch()
	o.opensOddNames()
	o.getsAboutOnAPhone()
	o.explainsSilence()
}

// establishRhythm has a device report until weir knows its interval.
func (g *gateway) establishRhythm(device string) {
	at := time.Now()
	rig.Eventually(g, "an interval", func() bool {
		at = at.Add(time.Millisecond)
		g.send(device, at)
		report, err := g.client.Device(g.Context(), device)
		return err == nil && report.Found == 1 && report.Devices[0].Interval > 0
	})
}

func (g *gateway) measure(device string, at time.Time, field string, value float64) {
	g.devices.Publish("sensors/"+device+"/env", fmt.Sprintf(`{"ts":%d,%q:%g}`, at.UnixMilli(), field, value))
}

// awaitMark returns once weir has taken all that was published. It sends a stray message on a topic to find out.
func (g *gateway) awaitMark(topic string) *status.Snapshot {
	g.Helper()
	mark := fmt.Sprint("{mark ", time.Now().UnixNano())
	g.devices.Publish(topic, mark)
	g.devices.Publish(topic, "") // which is no reading, but ends the streak
	return g.await(mark, func(s *status.Snapshot) bool { return len(s.Refusals) > 0 && s.Refusals[0].Payload == mark })
}

func (g *gateway) settle() { g.awaitMark("sensors/shed/env") }

func (g *gateway) awaitMetric(line string) {
	g.Helper()
	rig.Eventually(g, line, func() bool {
		_, metrics := g.get("/metrics")
		return strings.Contains(metrics, "\n"+line+"\n")
	})
}

func (o operator) countsEachFridgeOnce() {
	for i := range 30 {
		o.devices.Publish(fmt.Sprintf("cold/f%02d", i), `{"t":4}`)
	}
	o.AwaitText("#found", "31 of 31 devices")
	o.awaitMetric("weir_devices_known 31")
	o.AwaitText(row("f07"), "cold, door, power, daily")
	o.Tap(row("f07"), 0.97) // the far end of the row
	o.awaitDevice("f07")
	o.Tap(`#device .tabs a[href*="pipeline=power"]`, 0.5)
	o.AwaitText("#device h3 code", "power")
}

func (o operator) findsARefusedDevice() {
	o.devices.Publish("sensors/broken/env", `{"temp`)
	for i := range 25 { // enough to push it out of the recent refusals
		o.devices.Publish(fmt.Sprintf("sensors/noise%d/env", i), "{")
	}
	o.settle()
	o.Load(o.pageURL(""))
	o.Do(chromedp.SendKeys("#search", "Brok"))
	o.AwaitText("#found-refusals", "sensors/broken/env")
	o.AwaitText("#found-refusals", "not valid JSON")
	o.expect(o.status(1, "broken"), "not valid JSON")
}

func (o operator) plotsAConstantFlat() {
	now := time.Now().Truncate(time.Minute)
	for minute := range 30 {
		for second := range 1 + minute%7 { // means of different counts differ in their last bit
			o.measure("flat", now.Add(time.Duration(second-60*minute)*time.Second), "temperature", 21.3)
		}
	}
	o.measure("flat", now.AddDate(1, 0, 0), "temperature", 21.3)
	o.settle()
	o.visit("flat")
	o.Await(`document.querySelectorAll("#plot circle").length === 30`)
	o.AwaitText("#reading b", "21.3")
	o.AwaitText("#plot-note", now.UTC().AddDate(1, 0, 0).Format(time.DateOnly))
	o.Await(`(line => line.height < 0.5 && line.width > 250)(document.querySelector("#plot .trace").getBBox())`)

	stamp := func(minutesAgo time.Duration) string {
		return now.Add(-minutesAgo * time.Minute).UTC().Format(time.DateTime)
	}
	o.Do(chromedp.Focus("#plot-box"), chromedp.KeyEvent(kb.ArrowLeft+kb.ArrowLeft))
	o.AwaitText("#reading", "21.3 at "+stamp(2))
	o.Tap("#plot-box", 0.02)
	o.AwaitText("#reading", "21.3 at "+stamp(29))
}

func (o operator) plotsAWeek() {
	now := time.Now()
	for i := range 2000 {
		value := 5 + float64(i%3)
		if i == 1234 {
			value = 99
		}
		o.measure("tank", now.Add(time.Duration(i)*-5*time.Minute), "level", value)
	}
	o.settle()
	o.visit("tank")
	o.AwaitText("#reading b", "5")
	o.Tap(`#spans [value=day]`, 0.5)
	o.Await(`document.querySelector("#plot .trace")?.points.length > 280`)
	o.Tap(`#spans [value=week]`, 0.5)
	o.AwaitText("#plot-note", "highest and lowest of 2,000 results")
	o.Await(`document.querySelector("#plot .trace").points.length <= 601`)
	o.AwaitText("#plot", "100") // the axis reaches the one spike
}

func (o operator) datesOldPoints() {
	last := time.Now().Add(-72 * time.Hour).Truncate(time.Hour).Add(-20 * time.Minute)
	for i := range 10 {
		o.measure("attic", last.Add(time.Duration(i-9)*time.Minute), "temperature", float64(i))
	}
	o.settle()
	o.visit("attic")
	o.AwaitText("#reading", "9 at "+last.UTC().Format(time.DateTime))
	o.AwaitText("#plot", last.UTC().Format(time.DateOnly))
	o.AwaitText("#plot-note", "no result in the last hour")
}

func (o operator) showsWhatAMeterDid() {
	for i, kWh := range []int{100, 104, 109, 2, 5, 6} {
		o.devices.Publish("meters/plug", fmt.Sprintf(`{"ts":%d,"energy":%d}`, time.Now().Unix()+int64(i), kWh))
	}
	o.settle()
	o.visit("plug")
	o.AwaitText("#device .facts", "Counter resets1Counter dips0")
	o.expect(o.status(0, "plug"), "counters 1 reset, 0 dips, 0 spikes")
}

func (o operator) keepsTheMenuTrue() {
	agree := func(field string) {
		o.Helper()
		o.Await(fmt.Sprintf(`document.querySelector("#field").value === %[1]q && document.querySelector("#plot")?.ariaLabel.endsWith(%[1]q)`, field))
	}
	o.visit("tank")
	agree("level_mean")
	o.Do(chromedp.SetValue("#field", "level_count"))
	agree("level_count")
	o.Tap(row("flat"), 0.5)
	agree("temperature_mean")
	o.Tap(row("tank"), 0.5)
	agree("level_count")
}

func (o operator) keepsFocusOnItsDevice() {
	o.Load(o.pageURL(""))
	o.Do(chromedp.Focus(row("f20")))
	o.devices.Publish("sensors/unset/env", `{"ts":5000,"temperature":1}`) // in trouble, so it is listed first
	o.AwaitText(row("unset"), "untimed")
	o.Do(chromedp.KeyEvent(kb.Enter))
	o.awaitDevice("f20")

	o.Do(chromedp.Focus(row("unset")))
	o.AwaitText("#notes", `cannot use the time of "unset": a time before 2001`)
	o.send("unset", time.Now()) // its clock is set, so it moves down
	o.AwaitText(row("unset"), "ok")
	o.Do(chromedp.KeyEvent(kb.Enter))
	o.awaitDevice("unset")
}

func (o operator) goesBackFromASearch() {
	o.visit("tank")
	o.Do(chromedp.SendKeys("#search", "f29"))
	o.AwaitText("#found", "1 of 1 device")
	o.Tap(row("f29"), 0.5)
	o.awaitDevice("f29")
	o.Run("history.back()")
	o.awaitDevice("tank")
	o.Run("history.back()")
	o.Await(`document.querySelector("#search").value === "" && document.querySelectorAll("#devices a").length > 30`)
	o.Run("history.forward()")
	o.AwaitText("#found", "1 of 1 device")
}

func (o operator) opensOddNames() {
	long := strings.Repeat("building-7/floor-3/", 4)
	for _, name := range []string{" ", long + "left", long + "right"} {
		o.devices.Publish("things/all", fmt.Sprintf(`{"id":%q,"v":7}`, name))
	}
	o.send("", time.Now())
	o.Load(o.pageURL(""))
	o.Tap(row("+"), 0.5)
	o.awaitDevice(`" "`)
	o.AwaitText("#reading b", "7") // from the recent results, as the pipeline has no window
	o.Tap(row(""), 0.5)
	o.awaitDevice("(blank)")
	o.Resize(phone)
	o.Load(o.pageURL("q=building"))
	o.AwaitText("#found", "2 of 2")
	o.Await(`[...document.querySelectorAll("#devices .name")].every((name, i) =>
		name.scrollWidth <= name.clientWidth && name.firstChild.textContent.endsWith(["left", "right"][i]))`)
}

func (o operator) getsAboutOnAPhone() {
	inView := func(selector string) {
		o.Helper()
		o.Await(fmt.Sprintf(`(box => box?.height > 0 && box.top > -1 && box.bottom < innerHeight + 1)(document.querySelector(%q)?.getBoundingClientRect())`, selector))
	}
	o.visit("flat")
	inView("#device h3")
	o.Tap("#all-devices", 0.1)
	o.Tap(row("f25"), 0.9)
	o.awaitDevice("f25")
	inView("#device h3")
	o.Run("history.back()")
	inView(row("f25"))
	o.Await(`!document.querySelector("#device").checkVisibility() && document.documentElement.scrollWidth <= innerWidth`)
}

func (o operator) explainsSilence() {
	o.visit("shed")
	o.AwaitText("#device .badge", "silent")
	o.AwaitText("#device .notes", "it usually reports every")
	o.AwaitText("#device .notes", "Check its power")
	o.AwaitText("#reading b", "20")
	rig.Eventually(o, "/metrics to count the silent", func() bool { // others may have fallen silent too
		list, err := o.client.Devices(o.Context(), 0)
		_, metrics := o.get("/metrics")
		return err == nil && list.Silent > 0 && strings.Contains(metrics, fmt.Sprintf("weir_devices{state=\"silent\"} %d\n", list.Silent))
	})
	o.send("shed", time.Now())
	o.AwaitText("#device .badge", "ok")
}
