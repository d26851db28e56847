package subtitle

import (
	"strings"
	"time"

	"captions/ledger"
)

const (
	// maxCueDelay is how late a cue may start so that the one before it can be read.
	maxCueDelay = 250 * time.Millisecond
	// shortestCue keeps a cue from ending as it starts, which players reject.
	shortestCue = 40 * time.Millisecond
	// shortestGap keeps the screen from blinking between cues.
	shortestGap = 400 * time.Millisecond
)

// A cue is lines that are shown for a span of the audio.
type cue struct {
	span
	lines []string
	// words counts those in lines.
	words int
}

// A track turns utterances into cues that are in order and never overlap.
//
// The last utterance may be reopened, later words may join a cue, and how long
// a cue can stay depends on the next. So the last few cues are open to change.
type track struct {
	layout Layout
	// whole makes one cue of one line from each utterance, for a transcript.
	whole bool

	// free is where the last settled cue ends.
	free time.Duration
	// earlier holds the words that follow the settled cues, up to those of the last utterance.
	earlier, last []spokenWord
	number        int
}

// add takes the next utterance, and returns the cues that can no longer change.
func (t *track) add(u *ledger.Utterance) (settled []cue) {
	if u.Number != t.number {
		settled = t.settle()
	}
	t.number = u.Number
	if t.whole {
		t.last = []spokenWord{{word: word{text: clean(u.Text)}}}
	} else {
		t.last = spokenWords(u, t.layout.Columns)
	}
	return settled
}

// settle closes the last utterance, and returns the cues that later words cannot improve.
func (t *track) settle() []cue {
	cues := t.pending()
	if t.whole {
		return cues // a transcript has no times to wait for
	}
	t.earlier = joinFinals(t.earlier, t.last)
	// Later words may move the start of the last cue, unless a sentence ends there.
	open := min(len(cues), 2)
	if open == 2 && closure(strings.Join(cues[len(cues)-2].lines, " ")) == 1 {
		open = 1
	}
	cues = cues[:len(cues)-open]
	for _, c := range cues {
		t.free, t.earlier = c.end, t.earlier[c.words:]
	}
	return cues
}

// pending returns the cues that follow the settled ones, as they stand.
func (t *track) pending() []cue {
	if t.whole {
		if len(t.last) == 0 {
			return nil
		}
		return []cue{{lines: []string{t.last[0].text}}}
	}
	cues, free := t.layout.split(joinFinals(t.earlier, t.last)), t.free
	for i := range cues {
		c := &cues[i]
		c.start = max(c.start, free).Round(time.Millisecond)
		c.end = max(c.end, c.start+t.layout.MinDisplay)
		if i+1 < len(cues) {
			next := cues[i+1].start
			if next-c.end < shortestGap {
				c.end = min(max(c.end, next), next+maxCueDelay)
			}
		}
		c.end = max(c.end, c.start+shortestCue).Round(time.Millisecond)
		free = c.end
	}
	return cues
}
