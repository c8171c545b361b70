package families

import (
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// EdgeNode simulates a Sparkplug edge node with one device, d, which has a temperature and a pressure.
// Its data has only aliases, and each birth swaps them. It is for one goroutine.
type EdgeNode struct {
	Group, Name string
	Now         func() time.Time
	Publish     func(topic, payload string)

	seq    uint8
	births uint64
}

// Birth publishes the births of the node and its device.
func (n *EdgeNode) Birth(temperature, pressure float64) {
	n.seq = 0
	n.births++
	n.send("NBIRTH/"+n.Name, session)
	n.send("DBIRTH/"+n.Name+"/d", n.metric(0, temperature, field(1, "temperature"))+n.metric(1, pressure, field(1, "pressure")))
}

// Data publishes the device's values.
func (n *EdgeNode) Data(temperature, pressure float64) {
	n.send("DDATA/"+n.Name+"/d", n.metric(0, temperature, "")+n.metric(1, pressure, ""))
}

// History publishes a temperature that the device had at an earlier time, marked as historical.
func (n *EdgeNode) History(at time.Time, temperature float64) {
	n.send("DDATA/"+n.Name+"/d", n.metric(0, temperature, varint(3, uint64(at.UnixMilli()))+varint(5, 1)))
}

// DeviceDeath says that the node has lost its device.
func (n *EdgeNode) DeviceDeath() { n.send("DDEATH/"+n.Name+"/d", "") }

// Death says that the node is leaving.
func (n *EdgeNode) Death() {
	n.Publish("spBv1.0/"+n.Group+"/NDEATH/"+n.Name, varint(1, uint64(n.Now().UnixMilli()))+session)
}

// session is the metric that pairs a death with its birth.
var session = field(2, field(1, "bdSeq")+varint(4, 4)+varint(11, 0))

// Lose uses up a sequence number, as a message does that the network drops.
func (n *EdgeNode) Lose() { n.seq++ }

func (n *EdgeNode) metric(index uint64, value float64, more string) string {
	double := protowire.AppendFixed64(protowire.AppendTag(nil, 13, protowire.Fixed64Type), math.Float64bits(value))
	return field(2, more+varint(2, 1+(index+n.births)%2)+string(double))
}

func (n *EdgeNode) send(topic, metrics string) {
	n.Publish("spBv1.0/"+n.Group+"/"+topic, varint(1, uint64(n.Now().UnixMilli()))+metrics+varint(3, uint64(n.seq)))
	n.seq++
}

// AsksRebirth reports whether a payload is exactly the command that Sparkplug prescribes, at any time.
func AsksRebirth(payload []byte) bool {
	at, _ := protowire.ConsumeVarint(payload[min(1, len(payload)):])
	return string(payload) == varint(1, at)+field(2, field(1, "Node Control/Rebirth")+varint(3, at)+varint(4, 11)+varint(14, 1))
}

func varint(number protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value))
}

func field(number protowire.Number, content string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content))
}
