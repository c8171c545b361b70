package main

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"sort"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// dial opens a bare MQTT connection. A full client would cost as much CPU as the
// programs being measured, which share its cores.
func dial(t *trial, address, clientID string) net.Conn {
	conn, err := net.Dial("tcp", address)
	t.must(err)
	t.Cleanup(func() { conn.Close() })
	connect := packets.NewControlPacket(packets.Connect).(*packets.ConnectPacket)
	connect.ProtocolName, connect.ProtocolVersion = "MQTT", 4
	connect.ClientIdentifier, connect.CleanSession, connect.Keepalive = clientID, true, 3600
	t.must(connect.Write(conn))
	answer, err := packets.ReadPacket(conn)
	t.must(err)
	if ack, ok := answer.(*packets.ConnackPacket); !ok || ack.ReturnCode != packets.Accepted {
		t.Fatalf("the broker answered %v", answer)
	}
	return conn
}

// A publisher sends traffic at QoS 1, and remembers when.
type publisher struct {
	traffic *traffic
	paced   bool // at the traffic's rate, and not as fast as the broker takes it
	sent    int
	bytes   int64
	writes  []write
}

type write struct {
	upTo int // readings before this index had been sent
	at   time.Time
}

const pubackSize = 4

// sendUpTo publishes the readings before index end, and waits until the broker has them.
func (p *publisher) sendUpTo(t *trial, address string, end int) {
	conn := dial(t, address, "publisher")
	defer conn.Close()
	acknowledged := make(chan error, 1)
	go func(count int) {
		_, err := io.CopyN(io.Discard, conn, int64(count)*pubackSize)
		acknowledged <- err
	}(end - p.sent)

	start := time.UnixMilli(p.traffic.start)
	var m message
	var batch []byte
	for p.sent < end {
		elapsed := time.Since(start)
		batch = batch[:0]
		for ; p.sent < end && len(batch) < 64<<10; p.sent++ {
			if early := p.paced && p.traffic.due(p.sent) > elapsed; early {
				break
			}
			p.traffic.fill(&m, p.sent)
			batch = appendPublish(batch, &m, uint16(p.sent%65535+1))
		}
		if len(batch) == 0 {
			time.Sleep(max(time.Millisecond, p.traffic.due(p.sent)-elapsed))
			continue
		}
		p.writes = append(p.writes, write{p.sent, time.Now()})
		p.bytes += int64(len(batch))
		_, err := conn.Write(batch)
		t.must(err)
	}
	t.must(conn.SetReadDeadline(time.Now().Add(time.Minute)))
	t.must(<-acknowledged)
}

func (p *publisher) sentAt(i int) time.Time {
	return p.writes[sort.Search(len(p.writes), func(w int) bool { return p.writes[w].upTo > i })].at
}

func appendPublish(b []byte, m *message, id uint16) []byte {
	const publishQoS1 = packets.Publish<<4 | 1<<1
	b = binary.AppendUvarint(append(b, publishQoS1), uint64(2+len(m.topic)+2+len(m.payload)))
	b = append(binary.BigEndian.AppendUint16(b, uint16(len(m.topic))), m.topic...)
	return append(binary.BigEndian.AppendUint16(b, id), m.payload...)
}

// subscribeBare returns a function that takes count messages and does nothing but acknowledge
// them. No subscriber can be much faster, so its rate shows the broker's limit.
func subscribeBare(t *trial, address string) (take func(count int)) {
	conn := dial(t, address, "bare")
	subscribe := packets.NewControlPacket(packets.Subscribe).(*packets.SubscribePacket)
	subscribe.MessageID, subscribe.Topics, subscribe.Qoss = 1, []string{"#"}, []byte{1}
	t.must(subscribe.Write(conn))
	_, err := packets.ReadPacket(conn)
	t.must(err)
	return func(count int) {
		t.must(conn.SetDeadline(time.Now().Add(10 * time.Minute)))
		in, out := bufio.NewReaderSize(conn, 256<<10), bufio.NewWriterSize(conn, 64<<10)
		for range count {
			packet, err := packets.ReadPacket(in)
			t.must(err)
			ack := packets.PubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Puback}, MessageID: packet.Details().MessageID}
			t.must(ack.Write(out))
			if in.Buffered() == 0 {
				t.must(out.Flush())
			}
		}
	}
}
