package mqtt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weir/internal/testing/rig"
)

func TestAClientReportsWhatTheBrokerRefuses(t *testing.T) {
	acl := filepath.Join(t.TempDir(), "acl")
	if err := os.WriteFile(acl, []byte("topic readwrite open/#\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	broker := rig.Mosquitto(t, "acl_file "+acl, "max_packet_size 1000", "retain_available false")
	for _, tc := range []struct {
		name    string
		message Outgoing
		want    byte
	}{
		{"allowed", Outgoing{Topic: "open/a"}, 0},
		{"nearly too large", Outgoing{Topic: "open/a", Payload: make([]byte, 980)}, 0},
		{"too large", Outgoing{Topic: "open/a", Payload: make([]byte, 1000)}, packetTooLarge},
		{"forbidden", Outgoing{Topic: "closed/a"}, notAuthorized},
		{"retained", Outgoing{Topic: "open/a", Retain: true}, retainUnsupported},
	} {
		c, err := Connect(t.Context(), Spec{URL: broker.URL, ClientID: "out"})
		if err != nil {
			t.Fatal(err)
		}
		err = c.Publish(t.Context(), []Outgoing{{Topic: "open/first"}, tc.message})
		if codeOf(err) != tc.want || (err == nil) != (tc.want == 0) {
			t.Errorf("%s: %v", tc.name, err)
		}
		c.Close()
	}
}

func TestARefusedLoginNamesTheSettings(t *testing.T) {
	broker := rig.Mosquitto(t, "allow_anonymous false")
	for _, protocol := range []Protocol{Auto, Version311, Version5} {
		_, err := Connect(t.Context(), Spec{URL: broker.URL, ClientID: "out", Protocol: protocol})
		r, refused := errors.AsType[*Refusal](err)
		if !refused || !r.Misconfigured() || !strings.Contains(err.Error(), "not authorized (0x87); check username") {
			t.Errorf("%s: %v", protocol, err)
		}
	}
}

func TestASessionCarriesOverBetweenVersions(t *testing.T) {
	broker := rig.Mosquitto(t)
	out, err := Connect(t.Context(), Spec{URL: broker.URL, ClientID: "out"})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	var queued []string
	var progress []byte
	for round, protocol := range []Protocol{Version311, Version5, Version311, Auto} {
		l := startLive(t, Spec{URL: broker.URL, ClientID: "me", Protocol: protocol}, progress, "in/#")
		l.until("the queue", func() bool { return l.subscribed() && len(l.heard) >= len(queued) })
		l.Close()
		if !slices.Equal(l.heard, queued) || l.Health().SessionsLost > 0 {
			t.Fatalf("%s: heard %q, want %q; %+v", protocol, l.heard, queued, l.Health())
		}
		progress, queued = l.AppendProgress(nil, true), nil
		var batch []Outgoing
		for i := range 50 {
			queued = append(queued, fmt.Sprint(round, " ", i))
			batch = append(batch, Outgoing{Topic: "in/a", Payload: []byte(queued[i])})
		}
		if err := out.Publish(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
}
