package ledger

import "slices"

const (
	// longStall is the speech without new text that a viewer takes for a fault.
	longStall Millis = 3000
	// stallingLag is a backlog that explains a stall.
	stallingLag = 1_500_000
)

// A stall is the speech between two new texts, and what was amiss meanwhile.
type stall struct {
	Gap
	// outage is the part that was away, or whose outage had not caught up.
	outage                   Part
	linkBehind, serverBehind bool
	// passes is how many the server made meanwhile, if passesTold. It tells with the text that ends the stall.
	passes     int
	passesTold bool
}

// A stallMeter measures the speech between new texts. It trails the run, since edges of speech are backdated.
type stallMeter struct {
	// counted is the position up to which speech has been counted.
	counted          Micros
	current, longest stall
	// long holds those that have ended.
	long []Gap
	// ended is the longest that has ended since the last Update.
	ended Millis
}

// advance counts as far as the detector has decided, or all the audio.
func (m *stallMeter) advance(a *Analysis, all bool) {
	t, news := &a.timeline, &a.screen.news
	decided := t.heard()
	if !all {
		decided = min(decided-a.header.Input.DetectorDelay, t.capturedBy(a.now-blink))
	}
	m.noteTrouble(&a.vitals, a.outages.active)
	for len(*news) > 0 && (all || t.capturedBy((*news)[0]) < decided) {
		m.count(t, t.capturedBy((*news)[0]), true)
		m.ended = max(m.ended, m.current.Speech)
		if m.current.Speech >= longStall {
			m.long = append(m.long, m.current.Gap)
		}
		m.current, *news = stall{}, (*news)[1:]
		m.noteTrouble(&a.vitals, a.outages.active)
	}
	m.count(t, decided, false)
}

func (m *stallMeter) count(t *timeline, upTo Micros, ended bool) {
	for s := range t.spans.within(m.counted, upTo) {
		m.current.extend(s)
	}
	m.counted = max(m.counted, upTo)
	from, _ := slices.BinarySearch(t.passes, m.current.Start.micros())
	to, _ := slices.BinarySearch(t.passes, m.current.End.micros())
	m.current.passes, m.current.passesTold = to-from, ended && len(t.passes) > 0
	if m.current.Speech >= m.longest.Speech {
		m.longest = m.current
	}
}

func (m *stallMeter) noteTrouble(v *vitals, outages []*outage) {
	if len(outages) > 0 && m.current.outage == "" {
		m.current.outage = outages[0].Part
	}
	if m.current.Speech == 0 || len(v.recent) == 0 {
		return
	}
	s, now := &m.current, v.recent[len(v.recent)-1]
	s.linkBehind = s.linkBehind || now.transportLag >= stallingLag
	s.serverBehind = s.serverBehind || valueOr(now.serverLag, 0) >= stallingLag
}

func (m *stallMeter) stalls() []Gap {
	stalls := append([]Gap{}, m.long...)
	if m.current.Speech >= longStall {
		return append(stalls, m.current.Gap)
	}
	return stalls
}
