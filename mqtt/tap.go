package mqtt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"weir/source"
)

const (
	readBuffer    = 64 << 10
	maxPacket     = 268_435_455 // what MQTT's length field can say
	maxControl    = 1 << 17     // no packet but PUBLISH comes near this
	hashedBytes   = 4096        // of a payload go into its receipt; a message past the size limit keeps this much
	dupFlag       = 0x08
	retainFlag    = 0x01
	topicLenBytes = 2
	packetIDBytes = 2
)

var errMalformed = errors.New("the reply is not MQTT; check the URL's scheme and port")

// Publish is a message as the broker sent it.
type Publish struct {
	source.Message
	ID         uint16 // 0 for QoS 0
	Dup        bool
	Unnumbered bool // it wants an acknowledgement, yet its id is 0, which MQTT forbids
	MidRead    bool // the reader has more to hand over at once
}

func (p *Publish) wantsAck() bool { return p.ID != 0 || p.Unnumbered }

// tap is the connection as paho sees it: MQTT 3.1.1, with every packet but PUBLISH.
type tap struct {
	net.Conn
	dialect
	in       *bufio.Reader
	limit    int // the most of a payload that is kept
	deliver  func(*Publish)
	control  []byte // what paho has yet to read of the current packet
	publish  Publish
	greeting Greeting

	writing   sync.Mutex
	gathering bool   // SUBSCRIBE packets wait for an UNSUBSCRIBE
	gathered  []byte // those packets

	mu       sync.Mutex // guards what the reader shares with the writers
	pings    []func()   // for each ping under way, what to call at its answer, or nil
	atQoS2   map[uint16]bool
	refusals map[uint16]*Refusal // by packet id, until the sender asks
}

// dialect is how a tap speaks to the broker.
type dialect struct {
	version5          bool
	connectProperties []byte
	wantsRetained     bool
}

func newTap(conn net.Conn, d dialect, limit int, deliver func(*Publish)) *tap {
	return &tap{
		Conn: conn, dialect: d, in: bufio.NewReaderSize(conn, readBuffer), limit: max(limit, hashedBytes), deliver: deliver,
		atQoS2: map[uint16]bool{}, refusals: map[uint16]*Refusal{},
	}
}

func qosOf(header byte) byte { return header >> 1 & 3 }

func frame(header byte, body []byte) []byte {
	return append(binary.AppendUvarint([]byte{header}, uint64(len(body))), body...)
}

func (t *tap) Read(p []byte) (int, error) {
	for len(t.control) == 0 {
		if err := t.nextPacket(); err != nil {
			return 0, err
		}
	}
	n := copy(p, t.control)
	t.control = t.control[n:]
	return n, nil
}

func (t *tap) nextPacket() error {
	header, err := t.in.ReadByte()
	if err != nil {
		return err
	}
	size, err := binary.ReadUvarint(t.in)
	switch {
	case err != nil:
		return err
	case header>>4 == packets.Publish && size <= maxPacket:
		return t.readPublish(header, int(size))
	case size > maxControl:
		return errMalformed
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(t.in, body); err != nil {
		return err
	}
	if body, err = t.readControl(header>>4, body); err == nil {
		t.control = frame(header, body)
	}
	return err
}

// readControl returns the body that paho is to see.
func (t *tap) readControl(kind byte, body []byte) (_ []byte, err error) {
	switch {
	case kind == packets.Connack:
		if t.greeting, err = readGreeting(body, t.version5); err != nil {
			return nil, err
		}
		return body[:2], nil
	case kind == packets.Disconnect:
		return nil, fmt.Errorf("the broker ended the connection: %w", reasonOf(body))
	case kind == packets.Pingresp:
		t.pingAnswered()
	case t.version5:
		return t.downgrade(kind, body)
	}
	return body, nil
}

func (t *tap) readPublish(header byte, size int) error {
	qos := qosOf(header)
	if qos > 2 || size < topicLenBytes {
		return errMalformed
	}
	prefix, err := t.in.Peek(topicLenBytes)
	if err != nil {
		return err
	}
	topicEnd := topicLenBytes + int(binary.BigEndian.Uint16(prefix))
	headerEnd := topicEnd + int(min(qos, 1))*packetIDBytes
	if headerEnd > size {
		return errMalformed
	}
	head, payload, payloadSize, err := t.readBody(size, headerEnd)
	if err != nil {
		return err
	}
	t.publish = Publish{Dup: header&dupFlag != 0, Message: source.Message{
		Topic: head[topicLenBytes:topicEnd], Payload: payload, Size: payloadSize, Retained: header&retainFlag != 0,
	}}
	if qos > 0 {
		t.publish.ID = binary.BigEndian.Uint16(head[topicEnd:])
		t.publish.Unnumbered = t.publish.ID == 0
	}
	if qos == 2 { // weir subscribes at QoS 1, but aedes passes on what the device chose
		t.mu.Lock()
		t.atQoS2[t.publish.ID] = true
		t.mu.Unlock()
	}
	t.deliver(&t.publish)
	return nil
}

// readBody consumes a PUBLISH of size bytes, whose topic and id end at headerEnd, and skips its properties.
// It keeps only the start of a payload past the limit. What it returns is valid until the next read.
func (t *tap) readBody(size, headerEnd int) (head, payload []byte, payloadSize int, err error) {
	if size > readBuffer {
		return t.readLargeBody(size, headerEnd)
	}
	body, err := t.in.Peek(size)
	if err != nil {
		return nil, nil, 0, err
	}
	payload = body[headerEnd:]
	if t.version5 {
		listSize, used := binary.Uvarint(payload)
		if used <= 0 || listSize > uint64(len(payload)-used) {
			return nil, nil, 0, errMalformed
		}
		payload = payload[used+int(listSize):]
	}
	_, err = t.in.Discard(size)
	return body[:headerEnd], payload[:t.kept(len(payload))], len(payload), err
}

func (t *tap) readLargeBody(size, headerEnd int) (head, payload []byte, payloadSize int, err error) {
	head, payloadSize = make([]byte, headerEnd), size-headerEnd
	if _, err := io.ReadFull(t.in, head); err != nil {
		return nil, nil, 0, err
	}
	if t.version5 {
		const longestLength = 4
		start, err := t.in.Peek(min(payloadSize, longestLength))
		if err != nil {
			return nil, nil, 0, err
		}
		listSize, used := binary.Uvarint(start)
		if payloadSize -= used + int(listSize); used <= 0 || payloadSize < 0 {
			return nil, nil, 0, errMalformed
		}
		if _, err := t.in.Discard(used + int(listSize)); err != nil {
			return nil, nil, 0, err
		}
	}
	payload = make([]byte, t.kept(payloadSize))
	if _, err = io.ReadFull(t.in, payload); err == nil {
		_, err = t.in.Discard(payloadSize - len(payload))
	}
	return head, payload, payloadSize, err
}

func (t *tap) kept(payloadSize int) int {
	if payloadSize > t.limit {
		return hashedBytes
	}
	return payloadSize
}

func (t *tap) noteReply(id uint16, r *Refusal) {
	if r.Code >= firstFailure {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.refusals[id] = r
	}
}

// takeRefusal returns the reason for which the broker refused the packet with that id, or nil.
func (t *tap) takeRefusal(id uint16) *Refusal {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.refusals[id]
	delete(t.refusals, id)
	return r
}
