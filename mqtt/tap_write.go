package mqtt

import (
	"encoding/binary"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// Write sends a packet of paho's, which writes each in one call.
func (t *tap) Write(packet []byte) (int, error) {
	size, kind := len(packet), packet[0]>>4
	if t.version5 {
		packet = t.upgrade(packet)
	}
	t.writing.Lock()
	defer t.writing.Unlock()
	switch kind {
	case packets.Pingreq:
		t.expectPing(nil)
	case packets.Subscribe:
		if t.gathering {
			t.gathered = append(t.gathered, packet...)
			return size, nil
		}
	case packets.Unsubscribe:
		packet, t.gathered, t.gathering = append(t.gathered, packet...), nil, false
	}
	_, err := t.Conn.Write(packet)
	return size, err
}

// gatherSubscriptions holds SUBSCRIBE packets back, to go in one write with the next UNSUBSCRIBE.
// Between the two, most brokers send a message twice if it matches an old filter and a new one.
func (t *tap) gatherSubscriptions() {
	t.writing.Lock()
	defer t.writing.Unlock()
	t.gathering = true
}

// acknowledge sends the acknowledgements in one write, and returns its buffer for reuse. If confirmed
// is set, a ping follows them, and confirmed is called at its answer: the broker has then read them.
// A failed write ends the connection, so that the broker sends those messages again.
func (t *tap) acknowledge(buffer []byte, ids []uint16, confirmed func()) []byte {
	t.mu.Lock()
	for _, id := range ids {
		kind := byte(packets.Puback)
		if len(t.atQoS2) > 0 && t.atQoS2[id] {
			kind = packets.Pubrec // paho answers the PUBREL that follows
			delete(t.atQoS2, id)
		}
		buffer = binary.BigEndian.AppendUint16(append(buffer, kind<<4, packetIDBytes), id)
	}
	t.mu.Unlock()

	stuck := time.AfterFunc(networkTimeout, func() { t.Close() })
	defer stuck.Stop()
	t.writing.Lock()
	defer t.writing.Unlock()
	if confirmed != nil {
		buffer = append(buffer, packets.Pingreq<<4, 0)
		t.expectPing(confirmed)
	}
	if _, err := t.Conn.Write(buffer); err != nil {
		t.Close()
	}
	return buffer[:0]
}

func (t *tap) ping(answered func()) { t.acknowledge(nil, nil, answered) }

func (t *tap) expectPing(answered func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pings = append(t.pings, answered)
}

func (t *tap) pingAnswered() {
	var answered func()
	t.mu.Lock()
	if len(t.pings) > 0 {
		answered, t.pings = t.pings[0], t.pings[1:]
	}
	t.mu.Unlock()
	if answered != nil {
		answered()
	}
}
