package site

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// This file has the sites of the manual's recipes. Each starts at Midnight, and runs on past its Length, which closes
// its windows. A Total's Device is the values of a query's tags, each followed by a slash, and then its row's time since Midnight.

// Midnight is the start of a day in Berlin.
var Midnight = Start.Add(-time.Hour)

// Length is the time that the recipes' totals cover.
const Length = 48 * time.Hour

const day = 24 * time.Hour

// Recipe reads a page of the manual, writes its CSV file into dir, and returns its pipelines and its query.
func Recipe(page, dir string) (pipelines, query string, err error) {
	text, err := os.ReadFile(page)
	block := func(language string) string {
		if found := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(text); found != nil {
			return string(found[1])
		}
		return ""
	}
	pipelines = block("yaml")
	if name := regexp.MustCompile(`\w+\.csv`).FindString(pipelines); name != "" {
		err = os.WriteFile(filepath.Join(dir, name), []byte(block("csv")), 0o600)
	}
	return pipelines, block("sql"), err
}

// link is a network that delays some messages by seconds, and a few by up to half an hour.
type link struct {
	*Site
	*rand.Rand
}

func newLink(seed uint64) link {
	return link{&Site{Truth: map[Total]float64{}}, rand.New(rand.NewPCG(seed, 77))}
}

func (l link) publish(at time.Duration, topic, format string, values ...any) {
	delay := time.Duration(l.Int64N(int64(2 * time.Second)))
	if l.IntN(20) == 0 {
		delay = time.Duration(l.Int64N(int64(30 * time.Minute)))
	}
	l.Messages = append(l.Messages, Message{topic, fmt.Sprintf(format, values...), at + delay})
}

func (l link) done() *Site {
	slices.SortStableFunc(l.Messages, func(a, b Message) int { return cmp.Compare(a.Arrives, b.Arrives) })
	return l.Site
}

func millis(at time.Duration) int64 { return Midnight.Add(at).UnixMilli() }

// ColdChain is three fridges whose doors let the warmth in, and a fourth that nobody has listed.
func ColdChain(seed uint64) *Site {
	l := newLink(seed)
	for _, f := range []struct {
		store, name  string
		usual, limit float64
	}{{"North", "f1", 4, 8}, {"North", "f2", -22, -18}, {"South", "f3", 3, 5}, {"", "f4", 4, 0}} {
		t, door := f.usual, "closed"
		for at := time.Duration(0); at < Length+2*time.Hour; at += time.Minute {
			wasT, wasDoor := t, door
			if door == "open" {
				t += 1.5
			} else {
				t = max(t-3, f.usual)
			}
			if door == "open" && l.IntN(3) == 0 {
				door = "closed"
			} else if l.IntN(90) == 0 {
				door = "open"
			}
			if t != wasT || door != wasDoor || at%(20*time.Minute) == 0 {
				l.publish(at, "cold/"+f.name, `{"ts":%d,"t":%v,"door":%q}`, millis(at), t, door)
			}
			if at >= Length {
				continue
			}
			row := fmt.Sprint(f.store, "/", f.name, "/", at.Truncate(day))
			if door == "open" {
				l.Truth[Total{row, "door_minutes"}]++
			}
			if t > f.limit && f.store != "" {
				l.Truth[Total{row, "warm_minutes"}]++
			}
			if warmest, known := l.Truth[Total{row, "warmest"}]; !known || t > warmest {
				l.Truth[Total{row, "warmest"}] = t
			}
		}
	}
	return l.done()
}

// Home is a plug of each brand. One reports 0 when it restarts, and one has its meter reset.
func Home(seed uint64) *Site {
	l := newLink(seed)
	const interval = 15 * time.Minute
	for _, plug := range []string{"fridge", "washer", "shellyplug-1"} {
		wh := 500_000 + l.IntN(1000)
		for at := -time.Second; at < Length+2*time.Hour; at += interval {
			if plug == "washer" && at == 100*interval-time.Second {
				wh = 0
			}
			used := 1 + l.IntN(200)
			wh += used
			if 0 < at && at < Length {
				l.Truth[Total{fmt.Sprint(plug, "/", at.Truncate(day)), "kwh"}] += float64(used) / 1000
			}
			switch kwh := float64(wh) / 1000; plug {
			case "fridge":
				const state = `{"last_seen":%d,"energy":%v,"linkquality":90,"state":"ON"}`
				l.publish(at, "zigbee2mqtt/fridge", state, millis(at), kwh)
				if at > 10*interval && l.IntN(30) == 0 {
					l.publish(at+time.Minute, "zigbee2mqtt/fridge", state, millis(at+time.Minute), 0)
				}
			case "washer":
				l.publish(at, "tele/washer/SENSOR", `{"Time":%q,"ENERGY":{"Total":%v,"Power":40}}`, Start.Add(at).Format("2006-01-02T15:04:05"), kwh)
			default:
				l.publish(at, plug+"/events/rpc", `{"method":"NotifyStatus","params":{"ts":%d,"switch:0":{"id":0,"aenergy":{"total":%d}}}}`, millis(at)/1000, wh)
			}
		}
	}
	return l.done()
}

// Line is two machines that work through orders for one night, from 22:00, and the early shift after it.
func Line(seed uint64) *Site {
	l := newLink(seed)
	l.machine("East", "m1", 4)
	l.machine("West", "m2", 2.5)
	return l.done()
}

// work is what a machine did for one order in one shift.
type work struct{ seconds, running, parts, good, kwh float64 }

func (l link) machine(hall, name string, idealCycle float64) {
	const step, night, early, late = 5 * time.Minute, 22 * time.Hour, 30 * time.Hour, 38 * time.Hour
	topic, state, order := "plant/"+name, "IDLE", ""
	parts, good, kwh := 70_000, 65_000, 9000.0
	done := map[string]*work{}
	for at := night - step; at < late+time.Hour; at += step {
		startsOrder := order == "" || at%time.Hour == 30*time.Minute && l.IntN(2) == 0
		if startsOrder { // this comes from the office, over a better network
			order = fmt.Sprint("A", 1+l.IntN(3))
			l.Messages = append(l.Messages, Message{topic + "/order", fmt.Sprintf(`{"ts":%d,"order":%q}`, millis(at), order), at})
		}
		was := state
		if state = []string{"RUN", "RUN", "RUN", "IDLE", "FAULT"}[l.IntN(5)]; at%(30*time.Minute) == 0 {
			state = "RUN"
		}
		if state != was {
			l.publish(at, topic+"/data", `{"ts":%d,"state":%q}`, millis(at), state)
		}
		now := work{seconds: step.Seconds(), kwh: 0.125}
		if state == "RUN" {
			made := int(step.Seconds()/idealCycle) - l.IntN(20)
			now.running, now.parts, now.good, now.kwh = now.seconds, float64(made), float64(made-l.IntN(4)), 1+float64(l.IntN(8))/8
		}
		parts, good, kwh = parts+int(now.parts), good+int(now.good), kwh+now.kwh
		end := at + step - time.Second
		l.publish(end, topic+"/data", `{"ts":%d,"state":%q,"parts":%d,"good":%d}`, millis(end), state, parts, good)
		l.publish(end, topic+"/energy", `{"ts":%d,"kwh":%v}`, millis(end), kwh)
		if at < night || at >= late {
			continue
		}
		row := fmt.Sprint(hall, "/", name, "/night/", order, "/", night)
		if at >= early {
			row = fmt.Sprint(hall, "/", name, "/early/", order, "/", early)
		}
		w := cmp.Or(done[row], new(work))
		done[row] = &work{w.seconds + now.seconds, w.running + now.running, w.parts + now.parts, w.good + now.good, w.kwh + now.kwh}
	}
	for row, w := range done {
		availability, performance, quality := w.running/w.seconds, w.parts*idealCycle/w.running, w.good/w.parts
		for field, value := range map[string]float64{
			"availability": availability, "performance": performance, "quality": quality, "oee": availability * performance * quality,
			"kwh_per_part": w.kwh / w.parts, "parts": w.parts,
		} {
			l.Truth[Total{row, field}] = value
		}
	}
}

// CheckAll is Check, and also finds totals of what never happened.
func (s *Site) CheckAll(got map[Total]float64) error {
	for total, sum := range got {
		if _, happened := s.Truth[total]; !happened && math.Abs(sum) > 1e-6 {
			return fmt.Errorf("%s of %s is %v, and there was really none", total.Field, total.Device, sum)
		}
	}
	return s.Check(got)
}
