package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"captions/asr"
	"captions/ledger"
)

// A transcript numbers utterances across connections, and sees that each one
// that was shown gets a final.
type transcript struct {
	recorder *ledger.Recorder
	label    func(*ledger.Text)
	// base is the number of the current connection's first utterance.
	base int
	// next is one past the number of the last final.
	next   int
	finals int
	// open holds the last partial of each utterance that has no final.
	open     map[int]ledger.Text
	speakers speakers
	// pause stands in for the end of a final that has none.
	pause ledger.Micros
}

// restart is called for a new connection, which hears the open utterance again.
func (t *transcript) restart() { t.base, t.speakers.given = t.next, false }

// add takes a result that came at a time, when the last pause in the audio sent had begun at a position.
func (t *transcript) add(r asr.Result, at time.Time, pause time.Duration) {
	t.pause = ledger.ToMicros(pause)
	text := ledger.Text{
		Utterance: t.base + r.Utterance, Text: strings.TrimSpace(r.Text), Language: r.Language, Reason: r.Reason, Error: r.Error,
		Start: micros(r.Start), End: micros(r.End), Consumed: micros(r.Consumed), Endpoint: micros(r.Endpoint),
		Window: micros(r.Window), Queue: micros(r.Queue), Compute: micros(r.Compute), Hidden: micros(r.Hidden),
		Detail: r.Detail,
	}
	text = t.speakers.trim(text)
	if r.Final {
		t.abandonBefore(text.Utterance, "its final never came", at)
		t.finish(text, at, true)
		return
	}
	if text.Text == t.open[text.Utterance].Text || text.Text == "" {
		return
	}
	t.open[text.Utterance] = text
	t.record(ledger.TypePartial, text, at)
}

func (t *transcript) record(kind ledger.Type, text ledger.Text, at time.Time) {
	if t.label != nil {
		t.label(&text)
	}
	if at.Before(t.speakers.labelled) {
		at = t.speakers.labelled
	}
	t.recorder.Record(at, ledger.Event{Type: kind, Text: &text})
}

// finish records a final. One that is the latest may become several, and moves the numbers after it.
func (t *transcript) finish(text ledger.Text, at time.Time, latest bool) {
	_, shown := t.open[text.Utterance]
	delete(t.open, text.Utterance)
	// Some servers send a blank final for every stretch of silence.
	if text.Text == "" && !shown && text.End == nil && text.Endpoint == nil {
		return
	}
	end := *cmp.Or(text.End, text.Endpoint, text.Consumed, &t.pause)
	finals := t.speakers.cut(text, end, latest && len(t.open) == 0 && text.Utterance >= t.next-1)
	t.base += len(finals) - 1
	for _, final := range finals {
		if final.Text != "" && final.Utterance >= t.next {
			t.finals++
		}
		t.next = max(t.next, final.Utterance+1)
		t.record(ledger.TypeFinal, final, at)
	}
}

// abandonBefore turns earlier partials into marked finals, so that their words are kept.
// It returns the end of the audio that they cover, where the server says.
func (t *transcript) abandonBefore(number int, reason string, at time.Time) (end time.Duration) {
	for _, earlier := range slices.Sorted(maps.Keys(t.open)) {
		if earlier < number {
			text := t.open[earlier]
			text.Error = reason
			t.finish(text, at, false)
			if text.End != nil {
				end = text.End.Duration()
			}
		}
	}
	return end
}
