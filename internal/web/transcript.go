package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strconv"
	"sync"
	"time"

	"captions/internal/subtitle"
)

const (
	// readersPace bounds what a hall of readers costs, whatever the rate of partials.
	readersPace = 100 * time.Millisecond
	// batchBytes is about the most text in one message, so that a slow phone can take it within writePatience.
	batchBytes = 16 << 10
	// maxOpen bounds the partials that never get a final.
	maxOpen = 16
)

// A transcript sends readers the talk so far, and then what changes. Each line is encoded once, for all of them.
type transcript struct {
	stream

	lock    sync.RWMutex
	talk    subtitle.Talk
	layout  subtitle.Layout
	present present
	// encoded is present as JSON.
	encoded []byte
	// changes holds each final as it now stands, in the order in which they last changed.
	changes []change
	serial  int

	// timed counts the utterances that have been timed.
	timed     int
	downloads downloads
}

// present is the part of the transcript that every message has whole.
type present struct {
	Run      string    `json:"run"`
	State    string    `json:"state"`
	Tracks   []string  `json:"tracks,omitempty"`
	Speakers []speaker `json:"speakers,omitempty"`
	// Open holds the partials.
	Open []line `json:"open,omitempty"`
}

type speaker struct {
	Label string `json:"label"`
	Name  string `json:"name"`
}

type line struct {
	Track string `json:"track"`
	subtitle.Entry
}

type change struct {
	serial, utterance int
	track             string
	encoded           []byte
}

func (t *transcript) add(u *subtitle.Update) error {
	t.lock.Lock()
	defer t.lock.Unlock()
	if h := u.Event.Header; h != nil {
		t.present.Run, t.present.Tracks, t.layout = h.ID, slices.Clone(h.Tracks), u.Layout
	}
	t.present.State = stateOf(u)
	t.setOpen(u)

	serial, revision := t.serial, t.talk.Revision()
	t.talk.Add(&u.Update)
	t.timed += len(u.Timed)
	if t.talk.Revision() != revision {
		for _, track := range append([]string{""}, t.talk.Tracks()...) {
			for _, entry := range t.talk.Entries(track, revision) {
				if err := t.record(line{track, entry}); err != nil {
					return err
				}
			}
		}
	}
	for i, s := range t.present.Speakers {
		t.present.Speakers[i].Name = t.talk.Name(s.Label)
	}

	encoded, err := json.Marshal(&t.present)
	if err == nil && (t.serial != serial || !bytes.Equal(encoded, t.encoded)) {
		t.encoded = encoded
		t.wake()
	}
	return err
}

func (t *transcript) setOpen(u *subtitle.Update) {
	c := u.Caption
	if c == nil || u.Revises() {
		return
	}
	t.present.Open = slices.DeleteFunc(t.present.Open, func(l line) bool {
		return l.Track == c.Track && l.Utterance == c.Utterance
	})
	if !c.Final && c.Text != "" {
		partial := line{c.Track, subtitle.Entry{
			Utterance: c.Utterance, Speaker: c.Speaker, Text: c.Text,
			Language: c.Language, RTL: subtitle.RightToLeft(c.Language, c.Text),
		}}
		t.present.Open = keepLast(t.present.Open, partial, maxOpen)
		t.present.list(partial)
	}
}

func (t *transcript) record(l line) error {
	encoded, err := json.Marshal(l)
	if err != nil {
		return err
	}
	t.present.list(l)
	t.serial++
	t.changes = slices.DeleteFunc(t.changes, func(c change) bool {
		return c.utterance == l.Utterance && c.track == l.Track
	})
	t.changes = append(t.changes, change{t.serial, l.Utterance, l.Track, encoded})
	return nil
}

// list adds a line's track and speaker, if they are new.
func (p *present) list(l line) {
	if l.Track != "" && !slices.Contains(p.Tracks, l.Track) {
		p.Tracks = append(p.Tracks, l.Track)
	}
	if l.Speaker != "" && !slices.ContainsFunc(p.Speakers, func(s speaker) bool { return s.Label == l.Speaker }) {
		p.Speakers = append(p.Speakers, speaker{Label: l.Speaker})
	}
}

// A bookmark is how far one reader has come.
type bookmark struct {
	run     string
	serial  int
	message []byte
}

// next returns the present and the lines that changed after a bookmark, and moves it.
func (t *transcript) next(b *bookmark) (message []byte, more bool) {
	t.lock.RLock()
	defer t.lock.RUnlock()
	if t.encoded == nil {
		return []byte("null"), false // the run has not started
	}
	if b.run != t.present.Run {
		b.run, b.serial = t.present.Run, 0
	}
	first := sort.Search(len(t.changes), func(i int) bool { return t.changes[i].serial > b.serial })
	// The lines and the bookmark join the fields of the present.
	out := append(append(b.message[:0], t.encoded[:len(t.encoded)-1]...), `,"lines":[`...)
	for i, c := range t.changes[first:] {
		if i > 0 {
			if more = len(out) > batchBytes; more {
				break
			}
			out = append(out, ',')
		}
		out, b.serial = append(out, c.encoded...), c.serial
	}
	b.message = fmt.Appendf(out, `],"after":%d,"more":%t}`, b.serial, more)
	return b.message, more
}

func (t *transcript) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	b := &bookmark{run: query.Get("run")}
	b.serial, _ = strconv.Atoi(query.Get("after")) // without one, from the start
	t.serve(w, r, func() ([]byte, bool) { return t.next(b) })
}
