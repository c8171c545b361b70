package payload

// Verdict is what became of a message.
type Verdict uint8

// A message is Ignored when it is sound but holds no reading: a status, a command, an excluded topic.
const (
	Unmatched Verdict = iota
	Ignored
	Decoded
	Refused
)

func (v Verdict) String() string {
	return [...]string{"unmatched", "ignored", "decoded", "refused"}[v]
}

// Outcome describes one message. A Refused message has emitted nothing.
type Outcome struct {
	Verdict       Verdict
	Reason        error // why it, or one of its records, was refused; a skipped value is only in Skips
	Readings      int
	TimeFallbacks int      // readings stamped on arrival for want of a usable time
	Skipped       int      // values and records
	Request       *Request // valid until the next message
}

// Request is a message that a format would like sent to a device. Only a running agent sends it.
type Request struct{ Topic, Payload []byte }

// Report gathers what goes wrong in a message. A value is skipped, a record is rejected,
// and a whole message is refused. A message with a rejected record and no reading is refused too.
type Report struct {
	skips   skipLog // over all messages
	sofar   Outcome // its Reason is that of the first record rejected
	refusal error
}

// Refused reports whether the message is given up, so that there is no use in reading on.
func (r *Report) Refused() bool { return r.refusal != nil }

// Reject gives up one record. The name and the reason come from small sets, since each pair is counted.
func (r *Report) Reject(name string, reason error) {
	r.skip(name, reason)
	if r.sofar.Reason == nil {
		r.sofar.Reason = reason
	}
}

// RejectWith is Reject with a fuller reason for the Outcome, which is made only if it is needed.
func (r *Report) RejectWith(name string, reason error, detail func() error) {
	if r.sofar.Reason == nil {
		r.sofar.Reason = detail()
	}
	r.skip(name, reason)
}

// Request asks for a message to be sent, whatever becomes of this one.
func (r *Report) Request(request *Request) { r.sofar.Request = request }

// SkipLongName leaves out a value whose name is over MaxNameBytes.
func (r *Report) SkipLongName() { r.skip(otherNames, errLongName) }

func (r *Report) skip(name string, reason error) {
	r.skips.add(name, reason)
	r.sofar.Skipped++
}

// refuse gives up the whole message, unless reason is nil. The first reason stands.
func (r *Report) refuse(reason error) {
	if r.refusal == nil {
		r.refusal = reason
	}
}

func (r *Report) start() { r.sofar, r.refusal = Outcome{}, nil }

// describe fills in a zero Outcome where it lies: copying one costs as much as reading a value.
func (r *Report) describe(o *Outcome) {
	o.Request = r.sofar.Request
	if r.refusal != nil {
		o.Verdict, o.Reason = Refused, r.refusal
		return
	}
	o.Reason, o.Readings, o.TimeFallbacks, o.Skipped = r.sofar.Reason, r.sofar.Readings, r.sofar.TimeFallbacks, r.sofar.Skipped
	switch {
	case o.Readings > 0:
		o.Verdict = Decoded
	case o.Reason != nil:
		o.Verdict = Refused
	default:
		o.Verdict = Ignored
	}
}
