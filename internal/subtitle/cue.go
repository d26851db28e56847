package subtitle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"captions/ledger"
)

const (
	// maxCueDelay is how late a cue may start so that the one before it can be read.
	maxCueDelay = 250 * time.Millisecond
	// maxOverlapDelay is the same while two inputs speak at once.
	maxOverlapDelay = 3 * time.Second
	// shortestCue keeps a cue from ending as it starts, which players reject.
	shortestCue = 40 * time.Millisecond
	// shortestGap keeps the screen from blinking between cues.
	shortestGap = 400 * time.Millisecond
)

// A cue is lines that are shown for a span of the audio.
type cue struct {
	span
	lines []string
	// said holds its words, which start at from among those that were split.
	said []spokenWord
	from int
	// under holds the same in other languages.
	under []cue
}

func (c *cue) text() string { return joinSpoken(c.said) }

// A cueMaker turns utterances, in order of their start, into cues that are in order and never overlap.
//
// The last utterance may be reopened, later words may join a cue, and how long
// a cue can stay depends on the next. So the last few cues are open to change.
// It changes no slice in place, so a copy of it is a state to go back to.
type cueMaker struct {
	layout Layout
	// whole makes one cue of one line from each utterance, for a transcript.
	whole bool
	// mark, if set, returns what starts a speaker's cue after one of another.
	mark func(before, speaker string) string

	// free is where the last settled cue ends, and voice is the last that a settled cue had.
	free  time.Duration
	voice string
	// earlier holds the words that follow the settled cues, up to those of the last utterance.
	earlier, last []spokenWord
	number        int
}

// add takes the next utterance, and returns the cues that can no longer change.
func (m *cueMaker) add(u *ledger.Utterance) (settled []cue) {
	if u.Number != m.number {
		settled = m.settle(u)
	}
	m.number = u.Number
	if text := clean(u.Text); m.whole && text != "" {
		m.last = []spokenWord{{word: word{text: text}, utterance: u}}
	} else {
		m.last = spokenWords(u, m.layout.Columns)
	}
	before := m.voice
	if n := len(m.earlier); n > 0 {
		before = m.earlier[n-1].speaker
	}
	for i := range m.last {
		m.last[i].speaker = cmp.Or(u.Speaker, before)
	}
	if len(m.last) > 0 && m.mark != nil {
		m.last[0].mark = m.mark(before, u.Speaker)
	}
	return settled
}

// settle closes the last utterance, and returns the cues that next and later ones cannot improve.
func (m *cueMaker) settle(next *ledger.Utterance) []cue {
	cues, n := m.pending(), 0
	if m.whole {
		n = len(cues) // a transcript has no times to wait for
	} else if len(cues) >= 2 {
		// Later words may move the start of the last cue, unless a sentence ends there.
		if n = len(cues) - 2; closure(cues[n].text()) == 1 {
			n++
		}
		for n > 0 && next.Input != "" && cues[n].said[0].start > next.Audio.Start.Duration() {
			n-- // another input's cue may come before this one
		}
	}
	all := joinFinals(m.earlier, m.last)
	for _, c := range cues[:n] {
		m.free, m.voice = c.end, c.said[0].speaker
		clear(all[c.from:][:len(c.said)])
	}
	m.earlier = slices.DeleteFunc(all, func(w spokenWord) bool { return w.utterance == nil })
	return cues[:n]
}

// pending returns the cues that follow the settled ones, as they stand.
func (m *cueMaker) pending() []cue {
	if m.whole {
		if len(m.last) == 0 {
			return nil
		}
		return []cue{{lines: []string{m.last[0].mark + m.last[0].text}, said: m.last}}
	}
	cues := inTurn(m.layout.split(joinFinals(m.earlier, m.last)))
	free, voice := m.free, m.voice
	for i := range cues {
		c, first := &cues[i], &cues[i].said[0]
		if m.mark != nil && m.mark(voice, first.speaker) != first.mark { // another input's cue came between
			c.lines = Wrap(m.mark(voice, first.speaker)+c.text(), m.layout.Columns)
		}
		m.place(c, free, cues[i+1:])
		free, voice = c.end, first.speaker
	}
	return cues
}

// place gives c its time on screen, from free on.
func (m *cueMaker) place(c *cue, free time.Duration, later []cue) {
	said, input := c.span, c.said[0].utterance.Input
	stay, patience := m.layout.MinDisplay, maxCueDelay
	if input != "" && free-said.start > maxCueDelay {
		reading := time.Duration(uniseg.StringWidth(strings.Join(c.lines, " "))) * easyPace
		stay, patience = max(stay, min(said.length(), reading)), maxOverlapDelay
	}
	c.start = max(c.start, free).Round(time.Millisecond)
	c.end = max(c.end, c.start+stay)
	if len(later) > 0 {
		next := later[0].start
		if later[0].said[0].utterance.Input != input && next < said.end {
			patience = maxOverlapDelay
		}
		if next-c.end < shortestGap {
			c.end = min(max(c.end, next), next+patience)
		}
	}
	c.end = max(c.end, c.start+shortestCue).Round(time.Millisecond)
}

// inTurn sorts the cues of several inputs by their start, and keeps the order of each input's own.
func inTurn(cues []cue) []cue {
	for i := range cues {
		for j := i; j > 0; j-- {
			before, c := &cues[j-1], &cues[j]
			if before.said[0].utterance.Input == c.said[0].utterance.Input || before.start <= c.start {
				break
			}
			*before, *c = *c, *before
		}
	}
	return cues
}
