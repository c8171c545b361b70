package agent

import (
	"time"

	"weir/source"
)

const (
	// A dead link is noticed within two probes, which must come well before any device seems silent.
	probesPerSilence = 8
	shortestProbe    = 250 * time.Millisecond
)

// probe tells a quiet site from a link that has died without closing, sooner than a keep-alive would.
type probe struct {
	every time.Duration // 0 where no alarm waits for silence
	asked time.Duration
}

func (p *probe) setSilence(shortest time.Duration) {
	if p.every = 0; shortest > 0 {
		p.every = max(shortest/probesPerSilence, shortestProbe)
	}
}

// by is when a quiet source is next to be asked, or should have answered.
func (p *probe) by(from source.Source) time.Duration {
	prober, canProbe := from.(source.Prober)
	if !canProbe || p.every == 0 {
		return never
	}
	return max(prober.Heard(), p.asked) + p.every
}

// unanswered reports that the source has had its time to answer, and nothing has come.
func (p *probe) unanswered(from source.Source, now time.Duration) bool {
	return p.by(from) <= now && p.asked > from.(source.Prober).Heard()
}

// askIfQuiet must not be called once a probe is unanswered.
func (p *probe) askIfQuiet(from source.Source, now time.Duration) {
	if p.by(from) <= now {
		p.asked = now
		from.(source.Prober).Probe()
	}
}
