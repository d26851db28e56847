package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"captions/internal/health"
	"captions/internal/subtitle"
	"captions/ledger"
)

// How much of the past a page is sent.
const (
	recentFinals  = 3
	recentWaits   = 8
	recentNotices = 6
)

// stateOf names how a run stands, for every page.
func stateOf(u *subtitle.Update) string {
	if end := u.Event.End; end != nil {
		if status := health.EndingAt(0, end).Status; status != health.Finished {
			return string(status)
		}
		return "ended"
	}
	if u.Paused {
		return "paused"
	}
	state := "live"
	for _, o := range u.Outages {
		switch {
		case o.End != nil:
		case o.Part == ledger.PartServer:
			return "reconnecting"
		default:
			state = health.Lacking(o.Part)
		}
	}
	return state
}

// caption is what the overlay shows.
type caption struct {
	State   string          `json:"state"`
	Columns int             `json:"columns"`
	Height  int             `json:"height"`
	Lines   []subtitle.Line `json:"lines"`
	// Language lets the browser choose between Chinese and Japanese glyphs.
	Language string `json:"language"`
	// Finals is for screen readers, which would stumble over partials.
	Finals []final `json:"finals"`
	// Tracks has the translations, in the order in which they were asked for.
	Tracks []track `json:"tracks,omitempty"`

	run   string
	count int
}

type track struct {
	Name   string          `json:"name"`
	Lines  []subtitle.Line `json:"lines"`
	Finals []final         `json:"finals"`
}

type final struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	Language string `json:"language,omitempty"`
	RTL      bool   `json:"rtl,omitempty"`

	utterance int
}

func (c *caption) add(u *subtitle.Update) {
	c.State, c.Columns, c.Height, c.Lines = stateOf(u), u.Layout.Columns, u.Layout.Lines, u.Lines
	if h := u.Event.Header; h != nil {
		c.run = h.ID
		for _, name := range h.Tracks {
			c.track(name)
		}
	}
	switch shown := u.Caption; {
	case shown == nil:
	case shown.Track != "":
		t := c.track(shown.Track)
		t.Finals = c.withFinal(t.Finals, u)
	default:
		c.Language, c.Finals = cmp.Or(shown.Language, c.Language), c.withFinal(c.Finals, u)
	}
	if len(u.Lines) == 0 {
		c.Finals = nil
	}
	for i := range c.Tracks {
		t := &c.Tracks[i]
		if t.Lines = u.LinesOf(t.Name); len(t.Lines) == 0 {
			t.Finals = nil
		}
	}
}

// track returns the translation with a name, which it adds if need be.
func (c *caption) track(name string) *track {
	i := slices.IndexFunc(c.Tracks, func(t track) bool { return t.Name == name })
	if i < 0 {
		i, c.Tracks = len(c.Tracks), append(c.Tracks, track{Name: name})
	}
	return &c.Tracks[i]
}

// withFinal returns the recent finals after a caption. An edit only takes its line out, so that none is said twice.
func (c *caption) withFinal(finals []final, u *subtitle.Update) []final {
	shown := u.Caption
	switch {
	case u.Revises():
		return slices.DeleteFunc(finals, func(f final) bool { return f.utterance == shown.Utterance })
	case !shown.Final || shown.Text == "":
		return finals
	}
	c.count++
	return keepLast(finals, final{
		ID: fmt.Sprintf("%s/%d", c.run, c.count), Text: shown.Text, Language: shown.Language,
		RTL: subtitle.RightToLeft(shown.Language, shown.Text), utterance: shown.Utterance,
	}, recentFinals)
}

// status is what the operator's page shows.
type status struct {
	Input       string             `json:"input"`
	Server      string             `json:"server"`
	Model       string             `json:"model"`
	State       string             `json:"state"`
	Seconds     int                `json:"seconds"`
	Level       float64            `json:"level"`
	Lag         *ledger.Millis     `json:"lag_ms"`
	MaxLag      ledger.Millis      `json:"max_lag_ms"`
	Lost        ledger.Millis      `json:"lost_ms"`
	Erasure     *float64           `json:"erasure"`
	Stall       *ledger.Millis     `json:"longest_stall_ms"`
	Uncaptioned ledger.Millis      `json:"uncaptioned_ms"`
	Lines       []subtitle.Line    `json:"lines"`
	Waits       []waits            `json:"waits"`
	Alarms      []ledger.Diagnosis `json:"alarms"`
	Notices     []notice           `json:"notices"`
	// Banner has a line for each part that is away or, at the end, says why the run did not finish.
	Banner     []string `json:"banner"`
	CatchingUp bool     `json:"catching_up"`
	// Readers counts the connections to the transcript, of which each operator's page has one.
	Readers int `json:"readers"`
	// ReadersLink is set if phones can connect, and PhonesHint if not.
	ReadersLink string `json:"readers_link,omitempty"`
	PhonesHint  string `json:"phones_hint,omitempty"`
	Code        string `json:"code,omitempty"`

	notices health.Notices
}

// waits is an utterance's two waits and its middle word's word_to_shown, each as its three segments.
type waits struct {
	Number int               `json:"number"`
	Text   string            `json:"text"`
	Reason string            `json:"reason"`
	First  *[3]ledger.Millis `json:"first"`
	Final  *[3]ledger.Millis `json:"final"`
	Word   *[3]ledger.Millis `json:"word"`
}

func waitsOf(u *ledger.Utterance) waits {
	w := waits{Number: u.Number, Text: u.AsWritten().Text, Reason: u.Reason}
	if u.Valid && u.First != nil {
		w.First = new(subtitle.Segments(&u.First.Wait))
	}
	if u.Valid && u.Final != nil {
		w.Final = new(subtitle.Segments(&u.Final.Wait))
	}
	if word := u.MedianShown(); word != nil {
		w.Word = new(word.Segments())
	}
	return w
}

type notice struct {
	Seconds int    `json:"seconds"`
	Text    string `json:"text"`
}

func (s *status) add(u *subtitle.Update) {
	s.Seconds = max(s.Seconds, int(u.Event.T.Duration().Seconds()))
	s.Level, s.Lag, s.Lost, s.Alarms = u.Level, u.Lag, u.Lost, u.Alarms
	s.State, s.Banner = stateOf(u), health.Alarms(u.Outages)
	s.CatchingUp = s.State == "live" && len(u.Outages) > 0
	for _, notice := range s.notices.Add(&u.Update) {
		s.notify(notice.Text)
	}
	s.Erasure, s.Stall, s.Uncaptioned = u.Reading.Erasure, u.Reading.LongestStall, u.Reading.UncaptionedSpeech
	s.Lines = u.Lines[max(0, len(u.Lines)-u.Layout.Lines):]
	for i := range u.Timed {
		w := waitsOf(&u.Timed[i])
		s.Waits = slices.DeleteFunc(s.Waits, func(old waits) bool { return old.Number == w.Number })
		s.Waits = keepLast(s.Waits, w, recentWaits)
	}
	if c := u.Caption; c != nil && c.Edited && c.Track == "" {
		if i := slices.IndexFunc(s.Waits, func(w waits) bool { return w.Number == c.Utterance }); i >= 0 {
			s.Waits[i].Text = c.Text
		}
	}
	switch e := &u.Event; e.Type {
	case ledger.TypeHeader:
		s.Input, s.Server, s.Model = e.Header.Input.Name, e.Header.Server, e.Header.Model
		if talk := e.Header.Talk; talk != nil {
			s.Input = strings.Join(talk.Names(), ", ")
		}
		limit, _ := time.ParseDuration(e.Header.Effective("max-lag")) // without one, the page draws no gauge
		s.MaxLag = ledger.ToMicros(limit).Millis()
	case ledger.TypeConnect:
		s.Server = e.Connection.Server
	case ledger.TypeNote:
		s.notify(ledger.OfInput(u.Input, e.Note.Text))
	case ledger.TypeEnd:
		s.Banner = nil
		if ending := health.EndingAt(e.T.Duration(), e.End); ending.Status != health.Finished {
			s.Banner = []string{ending.Sentence}
		}
	}
}

// notify adds a notice. One that repeats moves to the end, and pushes out no other.
func (s *status) notify(text string) {
	s.Notices = slices.DeleteFunc(s.Notices, func(n notice) bool { return n.Text == text })
	s.Notices = keepLast(s.Notices, notice{s.Seconds, text}, recentNotices)
}

func keepLast[T any](list []T, item T, n int) []T {
	return append(slices.Delete(list, 0, max(0, len(list)+1-n)), item)
}
