package payload_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"weir/configs"
	"weir/internal/testing/families"
	"weir/payload"
	"weir/stream"
)

func TestEveryFamilyGivesItsExpectedReadings(t *testing.T) {
	folders, err := os.ReadDir(families.Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	tested := 0
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		tested++
		t.Run(folder.Name(), func(t *testing.T) {
			want := families.Expected(t, folder.Name(), arrival)
			for _, restart := range []bool{false, true} {
				d := familyDecoder(t, folder.Name())
				var got []families.Reading
				for _, m := range families.Messages(t, folder.Name()) {
					d.Decode(m.Topic, m.Payload, arrival.UnixNano(), func(r *stream.Reading) {
						giveKey(d, r)
						got = append(got, plain(r))
					})
					if restart {
						state := d.AppendState(nil)
						if d = familyDecoder(t, folder.Name()); d.Restore(state) != nil {
							t.Fatal("the state does not restore")
						}
					}
				}
				if !reflect.DeepEqual(got, want) {
					t.Errorf("restart after each message: %v\n got %v\nwant %v\nskipped %v", restart, got, want, d.Skips())
				}
			}
		})
	}
	if tested != len(configs.Presets())+1 {
		t.Errorf("%d families and %d presets: every family but csv has one", tested, len(configs.Presets()))
	}
}

func familyDecoder(t testing.TB, family string) *payload.Decoder {
	keys := "preset: " + family
	switch family {
	case "csv":
		keys = `topic: loggers/csv, format: csv, csv: {columns: [time, device, level, flow]}, time: {field: time}, key: [device]`
	case "tasmota", "rtl_433":
		keys += ", time: {zone: Europe/Berlin}"
	}
	return decoder(t, keys, payload.Wanted{All: true})
}

func plain(r *stream.Reading) families.Reading {
	labels := stream.SplitLabels(nil, string(r.Key))
	out := families.Reading{Time: r.Time.UTC(), OnArrival: r.OnArrival, Fields: map[string]float64{}}
	out.Device = strings.Trim(strings.ReplaceAll(strings.Join(labels, "/"), "//", "/"), "/")
	for _, v := range r.Fields {
		out.Fields[v.Name] = v.Value.Float()
	}
	return out
}
