package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"captions/internal/subtitle"
	"captions/ledger"
)

// An event stands in for a run: it gives a server captions through a real feed, and applies the operator's edits.
type event struct {
	*Server
	feed  subtitle.Feed
	shown chan struct{}

	mu       sync.Mutex
	state    ledger.Update
	captions []ledger.Caption
	edits    []ledger.Edit
}

func begin(t testing.TB, address string, options Options, tracks ...string) *event {
	t.Helper()
	e := &event{shown: make(chan struct{}, 1)}
	options.Apply = e.apply
	var err error
	if e.Server, err = Listen(address, options); err != nil {
		t.Fatal(err)
	}
	e.feed.Layout = layout
	e.feed.Layout.MinDisplay = 0
	e.feed.Attach(e, func(err error) { t.Error(err) })
	t.Cleanup(func() {
		e.feed.Close()
		e.Close()
	})
	header := &ledger.Header{
		ID:     time.Now().String(),
		Input:  ledger.Input{Name: "USB"},
		Server: "builtin",
		Tracks: tracks,
	}
	e.add(ledger.Event{Type: ledger.TypeHeader, Header: header}, nil)
	return e
}

func (e *event) Show(u *subtitle.Update) error {
	err := e.Server.Show(u)
	if u.Event.Type != "" {
		e.shown <- struct{}{}
	}
	return err
}

// time places the last final in the audio, as a run does a little after its text.
func (e *event) time() {
	c := e.captions[len(e.captions)-1]
	span := ledger.Span{Start: ledger.Millis(c.Utterance * 4000), End: ledger.Millis(c.Utterance*4000 + 3000)}
	e.state.Timed = []ledger.Utterance{{Number: c.Utterance, Text: c.Text, Audio: span, Speech: []ledger.Span{span}}}
	e.add(ledger.Event{Type: ledger.TypeSpeechEnd}, nil)
	e.state.Timed = nil
}

// add returns once the server has the update.
func (e *event) add(event ledger.Event, caption *ledger.Caption) {
	u := e.state
	u.Event, u.Caption = event, caption
	e.feed.Add(u)
	<-e.shown
}

func (e *event) caption(c ledger.Caption) {
	e.mu.Lock()
	defer e.mu.Unlock()
	c.Language = cmp.Or(c.Language, c.Track, "en")
	kind := ledger.TypePartial
	if c.Final {
		kind = ledger.TypeFinal
	}
	if c.Final && c.Track == "" {
		e.captions = append(e.captions, c)
	}
	e.add(ledger.Event{Type: kind}, &c)
}

func (e *event) next() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.captions) + 1
}

// say gives the next final, and then a translation of it for each pair of a track and its text.
func (e *event) say(speaker, text string, translations ...string) {
	c := ledger.Caption{Utterance: e.next(), Text: text, Final: true, Detail: ledger.Detail{Speaker: speaker}}
	e.caption(c)
	for i := 0; i < len(translations); i += 2 {
		c.Track, c.Text = translations[i], translations[i+1]
		e.caption(c)
	}
}

func (e *event) sayMany(count int) {
	for range count {
		e.say("", fmt.Sprintf("This is line %d, which is about as long as a sentence in a talk tends to be.", e.next()))
		e.time()
	}
}

func (e *event) apply(edit ledger.Edit) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if edit.Text == "refuse" {
		return errors.New("that will not do " + markup)
	}
	e.edits = append(e.edits, edit)
	var caption *ledger.Caption
	switch edit.Kind {
	case ledger.EditPause, ledger.EditResume:
		e.state.Paused = edit.Kind == ledger.EditPause
	case ledger.EditName:
		names := map[string]string{edit.Speaker: edit.Text}
		maps.Insert(names, maps.All(e.state.Names))
		e.state.Names = names
	case ledger.EditCorrect, ledger.EditRemove:
		caption = new(e.captions[edit.Utterance-1])
		caption.Text, caption.Edited = edit.Text, true
	}
	e.add(ledger.Event{Type: ledger.TypeEdit, Edit: &edit}, caption)
	return nil
}

func (e *event) edit(kind ledger.EditKind, utterance int, text string) {
	_ = e.apply(ledger.Edit{Kind: kind, Utterance: utterance, Text: text}) // it refuses only one text
}

// applied returns the edits since it was last called.
func (e *event) applied() (edits []ledger.Edit) {
	e.mu.Lock()
	defer e.mu.Unlock()
	edits, e.edits = e.edits, nil
	return edits
}
