package asr

import (
	"slices"
	"time"

	"captions/internal/realtimeapi"
)

// reopenWindow is how long speech-to-speech lets an unanswered turn be resumed.
const reopenWindow = 7 * time.Second

// An item is one turn of a Realtime session.
type item struct {
	Result
	id string
	// seq is its place in the order in which turns first appeared.
	seq       int
	committed bool
}

type items struct {
	recent []*item
	count  int
	// showing is the item whose partial is on show.
	showing *item
	// reopenable is the last final, if the server never committed its turn. Such
	// a server may send it again, with more words, under a new id.
	reopenable *item
}

func (s *items) find(id string) *item {
	id = clip(id, maxRemark)
	if i := slices.IndexFunc(s.recent, func(it *item) bool { return it.id == id }); i >= 0 {
		return s.recent[i]
	}
	s.count++
	it := &item{id: id, seq: s.count}
	s.recent = append(s.recent[max(0, len(s.recent)-remembered):], it)
	return it
}

func (r *realtime) unfinished() bool { return r.passed < r.count }

func (r *realtime) itemEvent(e realtimeapi.ServerEvent) {
	switch e.Type {
	case realtimeapi.TypeSpeechStarted:
		it := r.find(e.Item)
		it.End, it.Endpoint = nil, nil
		if it.Start == nil && e.Start != nil {
			it.Start = r.millis(*e.Start)
		}
	case realtimeapi.TypeSpeechStopped:
		if it := r.find(e.Item); e.End != nil { // which includes the silence wait
			it.Endpoint, it.Reason = r.millis(*e.End), reasonSilence
			it.End = it.Endpoint
			if r.Ending() && it.End != nil && *it.End == r.Position() {
				it.Reason = reasonFlush
			}
		}
	case realtimeapi.TypeCommitted:
		it := r.find(e.Item)
		if !it.committed && len(r.commits) > 0 {
			it.Result, r.commits = r.commits[0].answeredBy(it.Result), r.commits[1:]
			it.End = it.Endpoint
		}
		it.committed = true
	case realtimeapi.TypeDelta:
		it := r.find(e.Item)
		it.Text = clip(it.Text+e.Delta, maxText)
		r.queue(it, Result{Text: it.Text, Start: it.Start})
	case realtimeapi.TypeCompleted:
		it := r.find(e.Item)
		it.Text, it.Final = cleanText(e.Transcript), true
		r.queue(it, it.Result)
	case realtimeapi.TypeFailed:
		it := r.find(e.Item)
		it.Final, it.Error = true, "the server failed to transcribe it: "+clip(e.Error.Message, maxText)
		r.Warn(it.Error)
		r.queue(it, it.Result)
	}
}

func (r *realtime) queue(it *item, result Result) {
	r.inTurn(it.seq, result.Final, func() {
		if r.showing != it {
			r.promote("", "its final never arrived")
		}
		r.showing = it
		repeats, longer := r.repeats(result)
		if !result.Final {
			if !repeats {
				r.Partial(result)
			}
			return
		}
		if repeats && longer {
			r.utterance--
			result.Start = r.reopenable.Start
		}
		r.Final(result)
		r.reopenable = nil
		if !it.committed && result.Text != "" {
			r.reopenable = &item{Result: result}
		}
	})
}

// repeats reports whether a result reads like the reopenable turn as far as both go, and whether it goes further.
func (r *realtime) repeats(result Result) (repeats, longer bool) {
	last := r.reopenable
	if last == nil || r.open.Text != "" || last.End == nil || result.Start == nil || *result.Start-*last.End > reopenWindow {
		return false, false
	}
	before, now := bareWords(last.Text), bareWords(cleanText(result.Text))
	common := min(len(before), len(now))
	return slices.Equal(before[:common], now[:common]), len(now) > len(before)
}
