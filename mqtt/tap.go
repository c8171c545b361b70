package mqtt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"weir/source"
)

const (
	readBuffer    = 64 << 10
	maxPacket     = 268_435_455 // what MQTT's length field can say
	maxControl    = 1 << 17     // no packet but PUBLISH comes near this
	dupFlag       = 0x08
	retainFlag    = 0x01
	topicLenBytes = 2
	packetIDBytes = 2
)

var errMalformed = errors.New("the reply is not MQTT; check the URL's scheme and port")

// Publish is a message as the broker sent it.
type Publish struct {
	source.Message
	ID  uint16 // 0 for QoS 0
	Dup bool
}

// tap is the connection as paho sees it: every packet but PUBLISH.
type tap struct {
	net.Conn
	in      *bufio.Reader
	limit   int // the most of a payload that is kept
	deliver func(*Publish) error
	control []byte // what paho has yet to read of the current packet
	publish Publish
}

func newTap(conn net.Conn, limit int, deliver func(*Publish) error) *tap {
	return &tap{Conn: conn, in: bufio.NewReaderSize(conn, readBuffer), limit: max(limit, hashedBytes), deliver: deliver}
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
	packet := binary.AppendUvarint([]byte{header}, size)
	packet = append(packet, make([]byte, size)...)
	if _, err := io.ReadFull(t.in, packet[len(packet)-int(size):]); err != nil {
		return err
	}
	t.control = packet
	return nil
}

func (t *tap) readPublish(header byte, size int) error {
	qos := header >> 1 & 3
	if qos > 1 || size < topicLenBytes { // weir subscribes at QoS 1
		return errMalformed
	}
	prefix, err := t.in.Peek(topicLenBytes)
	if err != nil {
		return err
	}
	topicEnd := topicLenBytes + int(binary.BigEndian.Uint16(prefix))
	payloadStart := topicEnd + int(qos)*packetIDBytes
	if payloadStart > size {
		return errMalformed
	}
	kept := size
	if size-payloadStart > t.limit {
		kept = payloadStart + hashedBytes
	}
	body, err := t.take(size, kept)
	if err != nil {
		return err
	}
	t.publish = Publish{Dup: header&dupFlag != 0, Message: source.Message{
		Topic: body[topicLenBytes:topicEnd], Payload: body[payloadStart:],
		Size: size - payloadStart, Retained: header&retainFlag != 0,
	}}
	if qos == 1 {
		t.publish.ID = binary.BigEndian.Uint16(body[topicEnd:])
	}
	return t.deliver(&t.publish)
}

// take consumes size bytes and returns the first kept of them, valid until the next read.
func (t *tap) take(size, kept int) (body []byte, err error) {
	if size <= readBuffer {
		if body, err = t.in.Peek(size); err != nil {
			return nil, err
		}
		_, err = t.in.Discard(size)
		return body[:kept], err
	}
	body = make([]byte, kept)
	if _, err = io.ReadFull(t.in, body); err == nil {
		_, err = t.in.Discard(size - kept)
	}
	return body, err
}

// acknowledge sends a PUBACK for each id, in one write, and returns its buffer for reuse.
// A failed write ends the connection, so that the broker sends those messages again.
func (t *tap) acknowledge(buffer []byte, ids []uint16) []byte {
	for _, id := range ids {
		buffer = binary.BigEndian.AppendUint16(append(buffer, packets.Puback<<4, packetIDBytes), id)
	}
	stuck := time.AfterFunc(networkTimeout, func() { t.Close() })
	defer stuck.Stop()
	if _, err := t.Write(buffer); err != nil {
		t.Close()
	}
	return buffer[:0]
}
