package site

import (
	"math"
	"time"
)

// kinds has each device, by its name.
var kinds = map[string]func(*device){
	"dipping":  meter(func(before float64) float64 { return before - 0.001 }),
	"zeroing":  meter(func(float64) float64 { return 0 }),
	"spiking":  meter(func(float64) float64 { return math.MaxUint32 }),
	"put-back": clockPutBack(10 * time.Minute),
	"rezoned":  clockPutBack(2 * time.Hour),
	"wrapping": wrapping,
	"rebooted": rebooted,
	"press":    machine,
	"kettle":   plug,
	"tank":     tank,
}

// use is the energy of one tick, in Wh.
func (d *device) use() float64 {
	amount := float64(1 + d.random.IntN(5))
	d.happened("wh_increase", amount)
	return amount
}

// meter is one that now and then reads something else.
func meter(misread func(before float64) float64) func(*device) {
	return func(d *device) {
		wh := 50_000.0
		d.send(`"wh":%v`, wh)
		d.each(func(i int) {
			before := wh
			wh += d.use()
			if d.faulty(i) {
				d.send(`"wh":%v`, misread(before))
			} else {
				d.send(`"wh":%v`, wh)
			}
		})
	}
}

func clockPutBack(by time.Duration) func(*device) {
	return func(d *device) {
		wh, when := 412_000.0, 5+d.random.IntN(d.ticks-10)
		d.inOrder = true
		d.send(`"wh":%v`, wh)
		d.each(func(i int) {
			if i == when {
				d.clock = -by
			}
			wh += d.use()
			d.send(`"wh":%v`, wh)
		})
	}
}

func wrapping(d *device) {
	pulses := 65_000
	d.send(`"pulses":%d`, pulses)
	d.each(func(int) {
		n := d.random.IntN(900)
		d.happened("pulses_increase", float64(n))
		pulses += n
		d.send(`"pulses":%d`, pulses%65536)
	})
}

// rebooted counts from zero after each start.
func rebooted(d *device) {
	var wh float64
	d.send(`"wh":0`)
	d.each(func(i int) {
		if i%24 == 0 {
			wh = 0
		} else {
			wh += d.use()
		}
		d.send(`"wh":%v`, wh)
	})
}

// machine sends its state only when that changes, its parts all the time, and a setpoint from yesterday in each key frame.
func machine(d *device) {
	state, parts := "RUN", 1000
	d.send(`"state":%q,"parts":%d`, state, parts)
	d.happened("setpoint_count", 1)
	d.each(func(i int) {
		if state == "RUN" {
			d.happened("running_integral", tick.Seconds())
			d.happened("parts_increase", 1)
			parts++
		}
		next := state
		if i == d.ticks-1 {
			next = "unavailable"
		} else if d.random.IntN(15) == 0 {
			next = []string{"RUN", "RUN", "IDLE", "unavailable"}[d.random.IntN(4)]
		}
		if next != state {
			state = next
			d.send(`"state":%q,"parts":%d`, state, parts)
		} else {
			d.send(`"parts":%d`, parts)
		}
		if i%6 == 0 {
			d.sendStamped(-24*time.Hour, `"setpoint":180`)
		}
	})
}

// plug sends null while it is unplugged, and draws nothing then.
func plug(d *device) {
	const halfTick = tick / 2
	watts := 1800
	d.send(`"watts":%d`, watts)
	d.happened("watts_integral", float64(watts)*tick.Seconds())
	d.each(func(i int) {
		if watts == 0 && d.random.IntN(10) > 0 {
			d.send(`"watts":null`)
			return
		}
		watts = 100 * (1 + d.random.IntN(18))
		d.send(`"watts":%d`, watts)
		if i < d.ticks-1 && d.random.IntN(10) > 0 {
			d.happened("watts_integral", float64(watts)*tick.Seconds())
			return
		}
		d.happened("watts_integral", float64(watts)*halfTick.Seconds())
		d.now, watts = d.now+halfTick, 0
		d.send(`"watts":null`)
	})
}

func tank(d *device) {
	litres := 5200
	d.send(`"litres":%d`, litres)
	d.each(func(int) {
		flow := d.random.IntN(41) - 22
		d.happened("litres_difference", float64(flow))
		litres += flow
		d.send(`"litres":%d`, litres)
	})
}
