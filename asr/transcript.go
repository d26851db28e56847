package asr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// maxText bounds an utterance, in bytes: a quarter of an hour of talk.
	maxText = 16 << 10
	// maxRemark bounds whatever else a server says.
	maxRemark = 500
	// reorderWait is how long results wait for a missing one before them.
	reorderWait = 800 * time.Millisecond

	reasonSilence = "silence"
	reasonFlush   = "flush"
	reasonLength  = "length"
)

// A transcript turns what an adapter understood into events, in order.
type transcript struct {
	// now is when the message being parsed arrived, or else the present.
	now    time.Time
	events []Event
	// open is the partial that is showing, and utterance the number of the next.
	open      Result
	utterance int
	lastFinal time.Time

	// passed is the last sequence number that is complete, and early what came ahead of its turn.
	passed int
	early  []numbered
	// gap means that the last results were skipped.
	gap bool
}

// numbered is a result with its place in a sequence. last completes that place.
type numbered struct {
	seq  int
	last bool
	show func()
	at   time.Time
}

// inTurn calls show once the results before seq are complete, with now set
// back to this one's arrival. seq counts from 1. Repeats are dropped.
func (t *transcript) inTurn(seq int, last bool, show func()) {
	if seq <= t.passed {
		return
	}
	t.early = append(t.early, numbered{seq, last, show, t.now})
	slices.SortStableFunc(t.early, func(a, b numbered) int { return cmp.Compare(a.seq, b.seq) })
	t.release()
	if len(t.early) > remembered {
		t.skip()
	}
}

// inOrder is inTurn for a result that has its utterance's number.
func (t *transcript) inOrder(seq int, last bool, r Result) {
	r = plausible(r)
	t.inTurn(seq, last, func() {
		if t.gap && t.open.Utterance < r.Utterance {
			t.promote("", "its final never arrived")
		}
		t.gap = false
		t.publish(r)
	})
}

func (t *transcript) release() {
	defer func(now time.Time) { t.now = now }(t.now)
	for len(t.early) > 0 && t.early[0].seq-1 <= t.passed {
		n := t.early[0]
		t.early = t.early[1:]
		if n.seq > t.passed {
			t.now = n.at
			n.show()
			if n.last {
				t.passed = n.seq
			}
		}
	}
}

// reorderDeadline returns when to stop waiting for a missing result, if one is missing.
func (t *transcript) reorderDeadline() (time.Time, bool) {
	if len(t.early) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(t.early, func(a, b numbered) int { return a.at.Compare(b.at) }).at.Add(reorderWait), true
}

// skip gives up on the first gap in the sequence.
func (t *transcript) skip() {
	next := t.early[0]
	missing := next.seq - 1 - t.passed
	text := fmt.Sprintf("skipped %d of the server's results, missing for %v", missing, reorderWait)
	t.note(Note{Kind: NoteSkipped, Count: missing, Text: text})
	t.passed, t.gap = next.seq-1, true
	t.release()
}

// promote makes the partial that is showing a final.
func (t *transcript) promote(reason, failure string) {
	if r := t.open; r.Text != "" {
		r.Final, r.Reason, r.Error, r.Consumed = true, reason, failure, nil
		t.publish(r)
	}
}

// drain reports all that is waiting, since nothing more will come.
func (t *transcript) drain() {
	for len(t.early) > 0 {
		t.skip()
	}
}

func (t *transcript) publish(r Result) {
	r = plausible(r)
	t.open = r
	if r.Final {
		t.open, t.utterance, t.lastFinal = Result{}, r.Utterance+1, t.now
	}
	t.report(Event{Kind: Text, Result: r})
}

func (t *transcript) report(e Event) {
	e.At = t.now
	t.events = append(t.events, e)
}

func (t *transcript) note(n Note) { t.report(Event{Kind: Notice, Note: n}) }

// plausible bounds a result's text, and removes figures that cannot be true.
func plausible(r Result) Result {
	r.Text, r.Language, r.Reason = cleanText(r.Text), clip(r.Language, 32), clip(r.Reason, 32)
	r.Words, r.Speaker = plausibleWords(r.Words.All()), cleanLabel(r.Speaker)
	if r.Text == "" {
		r.Words = nil
	}
	if r.Start != nil && r.End != nil && *r.Start > *r.End {
		r.Start, r.End = nil, nil
	}
	for _, d := range []**time.Duration{&r.Window, &r.Queue, &r.Compute, &r.Hidden} {
		if *d != nil && (**d < 0 || **d > time.Hour) {
			*d = nil
		}
	}
	return r
}

func cleanText(text string) string { return strings.TrimSpace(clip(text, maxText)) }

// clip returns at most limit bytes of text, as valid UTF-8.
func clip(text string, limit int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}
