package pipeline

import (
	"math"
	"slices"
	"time"

	"captions/capture"
)

const (
	ongoing = time.Duration(math.MaxInt64)
	// wordTail is how much later than a server our detector may hear a word end.
	wordTail = 300 * time.Millisecond
	// ignoredAfter is the silence after which sound that gave no text is taken for noise.
	ignoredAfter = 3 * time.Second
	// maxSpans bounds the log when a server gives no finals.
	maxSpans = 1024
)

type span struct{ start, end time.Duration }

// speechLog knows which speech still lacks a final.
type speechLog struct {
	heard time.Duration
	// settled is the position up to which audio has its final text.
	settled time.Duration
	// cut means that the last final ended in mid-speech. What follows it is the next word, however short.
	cut bool
	// spans holds the speech that ends after settled.
	spans []span
	// partial means that text is on show without a final.
	partial bool
	// spoken is the length of all spans that have ended.
	spoken time.Duration
}

func (s *speechLog) add(edge capture.Edge) {
	switch {
	case edge.Speech:
		s.spans = append(s.spans[max(0, len(s.spans)-maxSpans):], span{edge.Pos, ongoing})
	case s.speaking():
		last := &s.spans[len(s.spans)-1]
		last.end = edge.Pos
		s.spoken += last.end - last.start
		s.settle(s.settled)
	}
}

func (s *speechLog) speaking() bool {
	return len(s.spans) > 0 && s.spans[len(s.spans)-1].end == ongoing
}
func (s *speechLog) unsettled() bool { return s.partial || len(s.spans) > 0 }

// settleIfIdle reports whether this moment lies between utterances, and then
// writes off any noise that the server ignored.
func (s *speechLog) settleIfIdle() bool {
	idle := !s.partial && (len(s.spans) == 0 || s.spans[len(s.spans)-1].end < s.heard-ignoredAfter)
	if idle && s.unsettled() {
		s.settle(s.heard - ignoredAfter)
	}
	return idle
}

func (s *speechLog) firstUnsettled() (time.Duration, bool) {
	if len(s.spans) == 0 {
		return s.settled, s.partial
	}
	return max(s.settled, s.spans[0].start), true
}

// total returns how much speech has been heard.
func (s *speechLog) total() time.Duration {
	if s.speaking() {
		return s.spoken + s.heard - s.spans[len(s.spans)-1].start
	}
	return s.spoken
}

// settle notes a final that covers audio up to pos, and the tail of its last word.
func (s *speechLog) settle(pos time.Duration) {
	s.settled = max(s.settled, pos)
	s.spans = slices.DeleteFunc(s.spans, func(heard span) bool {
		covered := heard.start < pos && (heard.end <= pos || !s.cut && heard.end <= pos+wordTail)
		if covered {
			s.settled = max(s.settled, heard.end)
		}
		return covered
	})
}

// lastPause guesses where a final without a position ended: at the last pause
// long enough for an endpoint, in the audio that was sent.
func (s *speechLog) lastPause(sent, silence time.Duration) time.Duration {
	next := sent
	for _, heard := range slices.Backward(s.spans) {
		if heard.end <= next-silence*3/4 {
			return heard.end
		}
		next = min(next, heard.start)
	}
	return sent
}
