package ledger

import (
	"slices"
	"sort"
)

const (
	// shortestUncaptioned is the most speech that may lie between two words.
	shortestUncaptioned Millis = 1000
	// joiningPause is the longest pause within one stretch of uncaptioned speech.
	joiningPause Millis = 500
)

// coverage compares the detector's speech with the finals' words, from the start onwards.
type coverage struct {
	// speech holds the spans that may still be judged.
	speech spanList
	gaps   []Gap
	coverageState
	// before is the state before the last final, which may be replaced.
	before coverageState
	// byBounds and byWords say how finals were placed.
	byBounds bool
	byWords  Timing
}

type coverageState struct {
	// judged is the position up to which speech is accounted for.
	judged Micros
	// growing is the uncaptioned speech just before judged, and found the number of gaps before it.
	growing Gap
	found   int
	// missed is the speech in those gaps.
	missed Micros
}

// addFinal takes the audio that a final covers.
func (c *coverage) addFinal(covered []span, timing Timing, reopened bool) {
	if reopened {
		c.coverageState, c.gaps = c.before, c.gaps[:c.before.found]
	}
	c.before = c.coverageState
	c.speech = dropWhile(c.speech, func(s span) bool { return s.end < c.judged })
	if timing == TimedByBounds {
		c.byBounds = true
	} else {
		c.byWords = timing
	}
	for _, s := range covered {
		c.miss(s.start)
		c.endGap()
		c.judged = max(c.judged, s.end)
	}
}

// miss notes that no word covers the audio up to a position.
func (c *coverage) miss(upTo Micros) {
	for s := range c.speech.within(c.judged, upTo) {
		if s.start.Millis()-c.growing.End > joiningPause {
			c.endGap()
		}
		c.growing.extend(s)
	}
	c.judged = max(c.judged, upTo)
}

func (c *coverage) endGap() {
	if c.growing.Speech > shortestUncaptioned {
		c.gaps, c.missed = append(c.gaps, c.growing), c.uncaptionedSpeech()
	}
	c.growing, c.found = Gap{}, len(c.gaps)
}

func (c *coverage) uncaptionedSpeech() Micros {
	if c.growing.Speech > shortestUncaptioned {
		return c.missed + c.growing.Speech.micros()
	}
	return c.missed
}

// uncaptionedAfter returns the gaps that end at or after a position.
func (c *coverage) uncaptionedAfter(pos Micros) []Gap {
	first := sort.Search(len(c.gaps), func(i int) bool { return c.gaps[i].End >= pos.Millis() })
	gaps := append([]Gap{}, c.gaps[first:]...)
	if c.growing.Speech > shortestUncaptioned && c.growing.End >= pos.Millis() {
		return append(gaps, c.growing)
	}
	return gaps
}

func (c *coverage) timing() Timing {
	if c.byBounds || c.byWords == "" {
		return TimedByBounds
	}
	return c.byWords
}

func (g *Gap) extend(speech span) {
	if g.Speech == 0 {
		g.Start = speech.start.Millis()
	}
	g.End = speech.end.Millis()
	g.Speech = (g.Speech.micros() + speech.end - speech.start).Millis()
}

// coveredBy returns the audio that some words cover, or nil if none has a place.
// A recognizer that drops a sentence may stretch a neighbour over it, so no word
// covers more than it can take to say. One without a place follows the word before it.
func coveredBy(keys []string, places []*span) []span {
	first := slices.IndexFunc(places, func(p *span) bool { return p != nil })
	if first < 0 {
		return nil
	}
	covered := make([]span, len(keys))
	for i := first; i < len(keys); i++ {
		if p := places[i]; p != nil {
			covered[i] = span{max(p.start, p.end-longestSaid(keys[i])), p.end}
		} else {
			covered[i] = span{covered[i-1].end, covered[i-1].end + longestSaid(keys[i])/2}
		}
	}
	for i := first - 1; i >= 0; i-- {
		covered[i] = span{covered[i+1].start - longestSaid(keys[i])/2, covered[i+1].start}
	}
	return covered
}
