package mqtt

import (
	"bytes"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"pgregory.net/rapid"
)

type stream struct {
	net.Conn
	from io.Reader
}

func (s stream) Read(p []byte) (int, error) { return s.from.Read(p) }

// TestTapAgreesWithPaho reads packets that paho's own encoder wrote.
func TestTapAgreesWithPaho(t *testing.T) {
	const limit = 100_000
	rapid.Check(t, func(t *rapid.T) {
		var wire, control bytes.Buffer
		var sent []*packets.PublishPacket
		for range rapid.IntRange(0, 8).Draw(t, "packets") {
			if rapid.Bool().Draw(t, "control") {
				_ = packets.NewControlPacket(packets.Pingresp).Write(io.MultiWriter(&wire, &control))
			}
			p := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
			p.TopicName, p.Dup, p.Retain = rapid.StringMatching("[a-zé/ ]*").Draw(t, "topic"), rapid.Bool().Draw(t, "dup"), rapid.Bool().Draw(t, "retain")
			p.MessageID = rapid.Uint16().Draw(t, "id")
			p.Qos = byte(min(p.MessageID, 1))
			size := rapid.SampledFrom([]int{0, 1, 127, 128, readBuffer - 5, readBuffer, limit, limit + 1, 3 * limit}).Draw(t, "size")
			p.Payload = []byte(strings.Repeat("0123456789", size/10+1)[:size])
			_ = p.Write(&wire)
			sent = append(sent, p)
		}
		passed, err := io.ReadAll(newTap(stream{from: &wire}, dialect{}, limit, func(got *Publish) {
			want := sent[0]
			sent = sent[1:]
			kept := want.Payload
			if len(kept) > limit {
				kept = kept[:hashedBytes]
			}
			if string(got.Topic) != want.TopicName || !bytes.Equal(got.Payload, kept) || got.Size != len(want.Payload) ||
				got.ID != want.MessageID || got.Dup != want.Dup || got.Retained != want.Retain {
				t.Fatalf("%q came out as %q, id %d, %d of %d bytes", want.TopicName, got.Topic, got.ID, len(got.Payload), got.Size)
			}
		}))
		if err != nil || len(sent) > 0 || !bytes.Equal(passed, control.Bytes()) {
			t.Fatalf("error %v, %d messages missing, paho was given %x", err, len(sent), passed)
		}
	})
}

func FuzzTap(f *testing.F) {
	f.Add([]byte("\x32\x07\x00\x01t\x00\x05hi\xd0\x00"), false)
	f.Add([]byte("\x20\x09\x01\x00\x06\x22\x00\x0a\x21\x00\x14\x34\x0a\x00\x01t\x00\x05\x02\x01\x01hi\x90\x04\x00\x01\x00\x87\xe0\x01\x8e"), true)
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n"), true)
	f.Fuzz(func(t *testing.T, wire []byte, version5 bool) {
		taken := 0
		passed, _ := io.ReadAll(newTap(stream{from: bytes.NewReader(wire)}, dialect{version5: version5}, 0, func(p *Publish) {
			taken += len(p.Topic) + p.Size
		}))
		if taken+len(passed) > len(wire) {
			t.Errorf("%d bytes in, %d out", len(wire), taken+len(passed))
		}
	})
}
