package mqtt

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// paho speaks MQTT 3.1.1. Version 5 has the same packets with a list of properties in each and
// reason codes in the replies, so the tap adds the lists on the way out and takes them off on the way in.

// The properties that weir sends or reads.
const (
	sessionExpiry     = 0x11
	serverKeepAlive   = 0x13
	reasonString      = 0x1F
	receiveMaximum    = 0x21
	topicAliasMaximum = 0x22
	userProperty      = 0x26
	maximumPacketSize = 0x27
	hasWildcards      = 0x28
	hasIdentifiers    = 0x29
	hasSharing        = 0x2A
)

// numberBytes is the size of each property of a reply that is a number. The others are strings.
var numberBytes = map[byte]int{
	sessionExpiry: 4, serverKeepAlive: 2, receiveMaximum: 2, topicAliasMaximum: 2, 0x24: 1, 0x25: 1,
	maximumPacketSize: 4, hasWildcards: 1, hasIdentifiers: 1, hasSharing: 1,
}

const (
	noProperties  = 0
	noRetained    = 2 << 4 // a subscription's option: Retain Handling 2
	versionAt     = 6      // in a CONNECT, after the protocol's name
	connectHeader = 10
	// anySubscription stands for the id of a SUBSCRIBE, which paho does not tell.
	anySubscription = 0
)

// connectProperties asks for a session that never expires, unless it is a clean one, and for a window if that is not 0.
// It names no Maximum Packet Size: mosquitto would drop larger messages, and keep their places in the window.
func connectProperties(cleanSession bool, window uint16) (list []byte) {
	if !cleanSession {
		list = binary.BigEndian.AppendUint32(append(list, sessionExpiry), math.MaxUint32)
	}
	if window > 0 {
		list = binary.BigEndian.AppendUint16(append(list, receiveMaximum), window)
	}
	return list
}

// upgrade rewrites a packet of paho's as version 5.
func (t *tap) upgrade(packet []byte) []byte {
	_, sizeBytes := binary.Uvarint(packet[1:])
	header, body := packet[0], packet[1+sizeBytes:]
	switch header >> 4 {
	case packets.Connect:
		body = slices.Concat(body[:connectHeader], []byte{byte(len(t.connectProperties))}, t.connectProperties, body[connectHeader:])
		body[versionAt] = 5
	case packets.Subscribe, packets.Unsubscribe:
		body = slices.Concat(body[:packetIDBytes], []byte{noProperties}, body[packetIDBytes:])
		if header>>4 == packets.Subscribe && !t.wantsRetained {
			body[len(body)-1] |= noRetained // each SUBSCRIBE has one filter
		}
	case packets.Publish:
		at := topicLenBytes + int(binary.BigEndian.Uint16(body)) + int(qosOf(header))*packetIDBytes
		body = slices.Concat(body[:at], []byte{noProperties}, body[at:])
	}
	return frame(header, body)
}

// downgrade returns the body of a version 5 reply as paho reads it, and keeps what paho has no place for.
func (t *tap) downgrade(kind byte, body []byte) ([]byte, error) {
	switch kind {
	case packets.Puback, packets.Pubrel, packets.Suback, packets.Unsuback:
		if len(body) < packetIDBytes {
			return nil, errMalformed
		}
	default:
		return body, nil
	}
	id, rest := body[:packetIDBytes:packetIDBytes], body[packetIDBytes:]
	if kind == packets.Puback || kind == packets.Pubrel {
		t.noteReply(binary.BigEndian.Uint16(id), reasonOf(rest))
		return id, nil
	}
	list, codes, ok := readProperties(rest)
	if !ok || len(codes) == 0 {
		return nil, errMalformed
	}
	if kind == packets.Unsuback {
		return id, nil
	}
	t.noteReply(anySubscription, &Refusal{Code: codes[0], Text: list.reason})
	return append(id, min(codes[0], firstFailure)), nil
}

// reasonOf reads a reason code and then properties. The broker may leave out the second, or both.
func reasonOf(b []byte) *Refusal {
	if len(b) == 0 {
		return new(Refusal)
	}
	list, _, _ := readProperties(b[1:])
	return &Refusal{Code: b[0], Text: list.reason}
}

type properties struct {
	numbers map[byte]uint32
	reason  string
}

// readProperties reads the list at the start of b.
func readProperties(b []byte) (p properties, rest []byte, ok bool) {
	size, used := binary.Uvarint(b)
	if used <= 0 || size > uint64(len(b)-used) {
		return p, nil, false
	}
	list, rest := b[used:used+int(size)], b[used+int(size):]
	p.numbers = map[byte]uint32{}
	for ok = true; ok && len(list) > 0; {
		var value []byte
		id := list[0]
		if width, isNumber := numberBytes[id]; isNumber {
			value, list, ok = cut(list[1:], width)
			p.numbers[id] = bigEndian(value)
			continue
		}
		value, list, ok = cutString(list[1:])
		switch id {
		case reasonString:
			p.reason = string(value)
		case userProperty:
			_, list, ok = cutString(list)
		}
	}
	return p, rest, ok
}

func cut(b []byte, size int) (front, rest []byte, ok bool) {
	if size > len(b) {
		return nil, nil, false
	}
	return b[:size], b[size:], true
}

func cutString(b []byte) (text, rest []byte, ok bool) {
	size, rest, ok := cut(b, 2)
	if !ok {
		return nil, nil, false
	}
	return cut(rest, int(bigEndian(size)))
}

func bigEndian(b []byte) (n uint32) {
	for _, digit := range b {
		n = n<<8 | uint32(digit)
	}
	return n
}

// Greeting is what a broker says as it accepts a connection. In 3.1.1 that is only SessionPresent.
type Greeting struct {
	SessionPresent bool
	Version5       bool
	Window         int           // how many messages it takes ahead of its acknowledgements; 0 if it does not say
	Expires        bool          // it has cut the session's life short
	Expiry         time.Duration // to this long after a disconnection
	Mosquitto      bool          // it greets as only mosquitto does

	keepAlive time.Duration // 0 unless it overrules weir's
	maxPacket int           // 0 if it has no limit
}

// readGreeting reads a CONNACK, in either version.
func readGreeting(body []byte, version5 bool) (g Greeting, err error) {
	if len(body) < 2 {
		return g, errMalformed
	}
	g.SessionPresent, g.Version5 = body[0]&1 != 0, version5
	code := body[1]
	isOld := len(body) == 2 && code < firstFailure
	switch {
	case isOld && version5:
		return g, connectionRefused(&Refusal{Code: unsupportedVersion})
	case isOld && code != 0:
		return g, connectionRefused(&Refusal{Code: oldRefusals[code]})
	case isOld:
		return g, nil
	case code != 0:
		return g, connectionRefused(reasonOf(body[1:]))
	}
	list, _, ok := readProperties(body[2:])
	if !ok {
		return g, errMalformed
	}
	says := func(id byte) bool { _, said := list.numbers[id]; return said }
	g.Window = int(list.numbers[receiveMaximum])
	g.Expires = says(sessionExpiry) && list.numbers[sessionExpiry] < math.MaxUint32
	g.Expiry = time.Duration(list.numbers[sessionExpiry]) * time.Second
	g.keepAlive = time.Duration(list.numbers[serverKeepAlive]) * time.Second
	g.maxPacket = int(min(list.numbers[maximumPacketSize], maxPacket))
	listsFeatures := says(hasWildcards) || says(hasIdentifiers) || says(hasSharing)
	g.Mosquitto = list.numbers[topicAliasMaximum] == 10 && !listsFeatures
	return g, nil
}
