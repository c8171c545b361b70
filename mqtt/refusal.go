package mqtt

import (
	"errors"
	"fmt"
	"slices"
)

// The reason codes of MQTT 5 that weir acts on. Those from firstFailure up are failures.
const (
	firstFailure       = 0x80
	unsupportedVersion = 0x84
	invalidClientID    = 0x85
	badLogin           = 0x86
	notAuthorized      = 0x87
	banned             = 0x8A
	badAuthMethod      = 0x8C
	takenOver          = 0x8E
	invalidTopic       = 0x90
	packetTooLarge     = 0x95
	invalidPayload     = 0x99
	retainUnsupported  = 0x9A
	qosUnsupported     = 0x9B
)

// reasons are the meanings of the codes from firstFailure up.
var reasons = [...]string{
	"unspecified error", "malformed packet", "protocol error", "implementation specific error",
	"unsupported protocol version", "client id not valid", "bad user name or password", "not authorized",
	"server unavailable", "server busy", "banned", "server shutting down",
	"bad authentication method", "keep alive timeout", "session taken over", "topic filter invalid",
	"topic name invalid", "packet id in use", "packet id not found", "receive maximum exceeded",
	"topic alias invalid", "packet too large", "message rate too high", "quota exceeded",
	"administrative action", "payload format invalid", "retain not supported", "QoS not supported",
	"use another server", "server moved", "shared subscriptions not supported", "connection rate exceeded",
	"maximum connect time", "subscription identifiers not supported", "wildcard subscriptions not supported",
}

// oldRefusals gives the return codes of a 3.1.1 CONNACK as reason codes.
var oldRefusals = map[byte]byte{1: unsupportedVersion, 2: invalidClientID, 3: 0x88, 4: badLogin, 5: notAuthorized}

// A Refusal is the broker's reason for refusing a connection, a subscription or a message, or for disconnecting.
type Refusal struct {
	Code byte   // a reason code of MQTT 5
	Text string // the broker's own words, if it gave any
}

func (r *Refusal) Error() string {
	meaning := "no reason given"
	if i := int(r.Code) - firstFailure; i >= 0 && i < len(reasons) {
		meaning = reasons[i]
	}
	if r.Text == "" {
		return fmt.Sprintf("%s (0x%02X)", meaning, r.Code)
	}
	return fmt.Sprintf("%s (0x%02X, %.200q)", meaning, r.Code, r.Text)
}

// Misconfigured reports that trying again is of no use until a setting changes, weir's or the broker's.
func (r *Refusal) Misconfigured() bool {
	return slices.Contains([]byte{
		unsupportedVersion, invalidClientID, badLogin, notAuthorized, banned, badAuthMethod, retainUnsupported, qosUnsupported,
	}, r.Code)
}

// OfMessage reports that the broker will never take that message, though it may take others.
func (r *Refusal) OfMessage() bool {
	return r.Code == invalidTopic || r.Code == packetTooLarge || r.Code == invalidPayload
}

func connectionRefused(r *Refusal) error {
	return fmt.Errorf("the broker refused the connection: %w", r)
}

// codeOf returns the broker's reason code in err, or 0 if it has none.
func codeOf(err error) byte {
	if r, refused := errors.AsType[*Refusal](err); refused {
		return r.Code
	}
	return 0
}

// explain names the settings to check after a refused connection. section is what their keys start with.
func explain(err error, section string) error {
	switch codeOf(err) {
	case badLogin, notAuthorized:
		return fmt.Errorf("%w; check %susername and %[2]spassword", err, section)
	case invalidClientID:
		return fmt.Errorf("%w; check %sclient_id", err, section)
	case unsupportedVersion:
		return fmt.Errorf("%w; set %sprotocol to auto", err, section)
	}
	return err
}
