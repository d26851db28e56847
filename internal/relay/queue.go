package relay

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"captions/internal/subtitle"
	"captions/ledger"
)

const (
	// A caption is dropped once it has waited for longestWait, or when longestQueue newer ones wait.
	longestWait  = 30 * time.Second
	longestQueue = 256
)

// A caption is the text of one request, with its line breaks.
type caption struct {
	utterance      int
	text, language string
	// said is when its first word was, and queued when its final came.
	said, queued time.Time
	// reading is the time that it needs before the next part of its final, if there is one.
	reading time.Duration
	// ticker is as it stood before its final, and after holds the parts of that which go before it.
	ticker subtitle.Ticker
	after  []subtitle.Part
}

// A queue turns the finals of a track into captions, and holds them for the sender.
type queue struct {
	// changed tells of a new caption, or of the end. ended is closed then.
	changed, ended chan struct{}

	ticker   subtitle.Ticker
	language string

	mu       sync.Mutex
	captions []caption
	dropped  int
	// withdrawn is the last translation that a removal took out unsent. What is left of it comes later.
	withdrawn *caption
}

func newQueue(track string) *queue {
	return &queue{changed: make(chan struct{}, 1), ended: make(chan struct{}), ticker: subtitle.Ticker{Track: track}}
}

func (q *queue) add(u *subtitle.Update) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch e, c := &u.Event, u.Caption; {
	case e.Type == ledger.TypeHeader:
		q.language = e.Header.Effective("language")
		return
	case e.Type == ledger.TypeEnd:
		close(q.ended)
	case e.Edit != nil && e.Edit.Kind == ledger.EditClear:
		q.captions, q.withdrawn = nil, nil
	case c == nil || !c.Final || c.Track != q.ticker.Track:
		return
	case u.Revises():
		q.revise(u)
	default:
		q.language = cmp.Or(c.Language, q.language)
		q.captions = append(q.captions, q.captionsOf(u, &q.ticker)...)
		if over := len(q.captions) - longestQueue; over > 0 {
			q.captions, q.dropped = slices.Delete(q.captions, 0, over), q.dropped+over
		}
	}
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// revise changes a final that still waits. One that was sent cannot be taken back.
func (q *queue) revise(u *subtitle.Update) {
	revised := func(c caption) bool { return c.utterance == u.Caption.Utterance }
	if q.withdrawn != nil && revised(*q.withdrawn) {
		i, _ := slices.BinarySearchFunc(q.captions, q.withdrawn.queued, func(c caption, t time.Time) int {
			return c.queued.Compare(t)
		})
		q.captions, q.withdrawn = slices.Insert(q.captions, i, *q.withdrawn), nil
	}
	i := slices.IndexFunc(q.captions, revised)
	if i < 0 {
		return
	}
	old := q.captions[i]
	if u.Caption.Text == "" && u.Caption.Track != "" {
		q.withdrawn = &old
	}
	parts := q.captionsOf(u, new(old.ticker))
	for _, sent := range old.after {
		if len(parts) == 0 || parts[0].text != sent.Text {
			break
		}
		parts = parts[1:]
	}
	for j := range parts {
		parts[j].said, parts[j].queued = old.said, old.queued
	}
	q.captions = slices.Insert(slices.DeleteFunc(q.captions, revised), i, parts...)
}

func (q *queue) captionsOf(u *subtitle.Update, ticker *subtitle.Ticker) []caption {
	before := *ticker
	parts := ticker.Add(u)
	now, start, end := time.Now(), u.Position, u.Position
	if t := u.Event.Translation; t != nil {
		start, end = t.Start.Duration(), t.End.Duration()
	} else if words := u.Caption.Words.All(); len(words) > 0 {
		start, end = words[0].Start.Duration(), words[len(words)-1].End.Duration()
	} else if t := u.Event.Text; t != nil && t.Start != nil && t.End != nil {
		start, end = t.Start.Duration(), t.End.Duration()
	}
	captions := make([]caption, len(parts))
	for i, part := range parts {
		position := start + (end-start)*time.Duration(i)/time.Duration(len(parts))
		captions[i] = caption{
			utterance: u.Caption.Utterance, text: part.Text, language: q.language,
			said: now.Add(min(0, position-u.Position)), queued: now, ticker: before, after: parts[:i],
		}
		if i+1 < len(parts) {
			captions[i].reading = part.Reading
		}
	}
	return captions
}

// next takes the oldest caption that is still worth showing.
func (q *queue) next() (c caption, found, ended bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.captions) > 0 {
		if c, q.captions = q.captions[0], q.captions[1:]; time.Since(c.queued) < longestWait {
			return c, true, false
		}
		q.dropped++
	}
	select {
	case <-q.ended:
		return caption{}, false, true
	default:
		return caption{}, false, false
	}
}

// takeDropped counts the captions that have been dropped since it was last called.
func (q *queue) takeDropped() (n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	n, q.dropped = q.dropped, 0
	return n
}
