package ledger

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
)

const (
	second Micros = 1_000_000
	// history is how far back an utterance may reach and still be timed.
	history = 120 * second
	// pingReach is how far from a send a ping still says something about it.
	pingReach = 2 * second
	// stillSpeaking is the end of a span that has none yet.
	stillSpeaking Micros = math.MaxInt64
)

type chunk struct {
	seq                      int
	pos, end                 Micros
	captureStart, captureEnd Micros
	block, resample          Micros
	sends, acks              []Micros
}

// produced returns when the sample at pos was produced.
func (c *chunk) produced(pos Micros) Micros {
	return min(c.captureStart+pos-c.pos, c.captureEnd)
}

// answeredSend returns the last send that began before text arrived.
func (c *chunk) answeredSend(arrival Micros) (Micros, bool) {
	for _, start := range slices.Backward(c.sends) {
		if start <= arrival {
			return start, true
		}
	}
	return 0, false
}

type span struct{ start, end Micros }

// A spanList is the detector's speech, in order.
type spanList []span

func (l *spanList) addEdge(pos Micros, speech bool) {
	last := len(*l) - 1
	open := last >= 0 && (*l)[last].end == stillSpeaking
	switch {
	case speech && !open:
		*l = append(*l, span{pos, stillSpeaking})
	case !speech && open:
		(*l)[last].end = pos
	}
}

// within yields the speech between two positions.
func (l spanList) within(from, to Micros) iter.Seq[span] {
	return func(yield func(span) bool) {
		for _, s := range l[sort.Search(len(l), func(i int) bool { return l[i].end > from }):] {
			s = span{max(s.start, from), min(s.end, to)}
			if s.start >= to || !yield(s) {
				return
			}
		}
	}
}

// overlap returns how much of s the list covers.
func (l spanList) overlap(s span) (covered Micros) {
	for part := range l.within(s.start, s.end) {
		covered += part.end - part.start
	}
	return covered
}

// cover adds s to the list, joining what it touches.
func (l *spanList) cover(s span) {
	first, _ := slices.BinarySearchFunc(*l, s.start, func(s span, pos Micros) int { return cmp.Compare(s.end, pos) })
	last := first
	for ; last < len(*l) && (*l)[last].start <= s.end; last++ {
		s = span{min(s.start, (*l)[last].start), max(s.end, (*l)[last].end)}
	}
	*l = slices.Replace(*l, first, last, s)
}

type ping struct{ sent, roundTrip Micros }

// A timeline holds the recent stamps that an utterance is timed against.
type timeline struct {
	chunks   []chunk
	spans    spanList
	pings    []ping
	messages []Micros
	losses   []Loss
	// passes has the end of the audio of each pass that a server told of.
	passes []Micros
}

func (t *timeline) addStamps(s *Stamps) {
	c := &s.Chunks
	for i, pos := range c.Pos {
		t.chunks = append(t.chunks, chunk{
			seq: c.First + i, pos: pos, end: pos + c.Length[i],
			captureStart: c.Start[i], captureEnd: c.Start[i] + c.Took[i],
			block: c.Block[i], resample: c.Resample[i],
		})
	}
	for i, seq := range s.Sends.Chunk {
		if c := t.numbered(seq); c != nil {
			c.sends = append(c.sends, s.Sends.Start[i])
		}
	}
	for i, seq := range s.Acks.Chunk {
		if c := t.numbered(seq); c != nil {
			c.acks = append(c.acks, s.Acks.At[i])
		}
	}
	for i, sent := range s.Pings.Sent {
		t.pings = append(t.pings, ping{sent, s.Pings.RoundTrip[i]})
	}
	t.messages = append(t.messages, s.Messages...)
}

// forget drops what is too old to matter, which keeps memory flat. Speech
// from the position awaited onwards is kept, however old.
func (t *timeline) forget(now, awaited Micros) {
	oldestPos, oldestTime := t.heard()-history, now-history
	t.chunks = dropWhile(t.chunks, func(c chunk) bool { return c.end < oldestPos })
	t.spans = dropWhile(t.spans, func(s span) bool { return s.end < min(oldestPos, awaited) })
	t.losses = dropWhile(t.losses, func(l Loss) bool { return l.End < oldestPos })
	t.passes = dropWhile(t.passes, func(pos Micros) bool { return pos < oldestPos })
	t.pings = dropWhile(t.pings, func(p ping) bool { return p.sent < oldestTime })
	t.messages = dropWhile(t.messages, func(at Micros) bool { return at < oldestTime })
}

func dropWhile[T any](items []T, old func(T) bool) []T {
	for len(items) > 0 && old(items[0]) {
		items = items[1:]
	}
	return items
}

// heard returns the end of the audio captured so far.
func (t *timeline) heard() Micros {
	if len(t.chunks) == 0 {
		return 0
	}
	return t.chunks[len(t.chunks)-1].end
}

func (t *timeline) numbered(seq int) *chunk {
	i := sort.Search(len(t.chunks), func(i int) bool { return t.chunks[i].seq >= seq })
	if i == len(t.chunks) || t.chunks[i].seq != seq {
		return nil
	}
	return &t.chunks[i]
}

// holding returns the chunk with the sample that starts at pos.
func (t *timeline) holding(pos Micros) *chunk {
	i := sort.Search(len(t.chunks), func(i int) bool { return t.chunks[i].end > pos })
	if i == len(t.chunks) || t.chunks[i].pos > pos {
		return nil
	}
	return &t.chunks[i]
}

// ending returns the chunk with the sample that ends at pos.
func (t *timeline) ending(pos Micros) *chunk { return t.holding(pos - 1) }

// capturedBy returns the position of the sample that was being produced at a time.
func (t *timeline) capturedBy(at Micros) Micros {
	i := sort.Search(len(t.chunks), func(i int) bool { return t.chunks[i].captureEnd > at })
	if i == len(t.chunks) {
		return t.heard()
	}
	c := &t.chunks[i]
	return min(c.pos+max(0, at-c.captureStart), c.end)
}

// sentBy returns the end of the audio whose send had begun by the given time.
func (t *timeline) sentBy(at Micros) Micros {
	for i := len(t.chunks) - 1; i >= 0; i-- {
		if c := &t.chunks[i]; len(c.sends) > 0 && c.sends[0] <= at {
			return c.end
		}
	}
	return 0
}

// roundTripNear returns the round trip of the ping sent nearest to a time.
func (t *timeline) roundTripNear(at Micros) (Micros, bool) {
	if len(t.pings) == 0 {
		return 0, false
	}
	distance := func(p ping) Micros { return max(p.sent-at, at-p.sent) }
	nearest := slices.MinFunc(t.pings, func(a, b ping) int { return cmp.Compare(distance(a), distance(b)) })
	return nearest.roundTrip, distance(nearest) <= pingReach
}

// lostWithin returns the cause of any loss between two positions.
func (t *timeline) lostWithin(from, to Micros) (string, bool) {
	for _, l := range t.losses {
		if l.Start <= to && l.End >= from {
			return l.Cause, true
		}
	}
	return "", false
}

// firstFrom returns the first of the ordered times at or after from.
func firstFrom(times []Micros, from Micros) (Micros, bool) {
	i, _ := slices.BinarySearch(times, from)
	if i == len(times) {
		return 0, false
	}
	return times[i], true
}
