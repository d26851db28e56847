// Package translate adds tracks in other languages to a run. A Session gathers finals into sentences
// (stretch.go) and queues them for each track (track.go), where a Translator takes one at a time.
// It only records events, so nothing of the original waits for it.
package translate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/internal/recent"
	"captions/ledger"
)

const (
	// lastLines is how long a run that has ended waits for its translations.
	lastLines = 10 * time.Second
	// keptAudio covers a file that is read ahead of its text, and a line that is removed a while later.
	keptAudio = 5 * time.Minute
	// A file is read no further while this many stretches wait.
	fileBacklog = 8
)

// A Request is one stretch to translate.
type Request struct {
	// Track is the language to write, and Language the one spoken, if it is known.
	Track, Language string
	Text            string
	// Audio is at 16 kHz. Only a Translator that Listens gets it.
	Audio []float32
	// Recent has the track's latest lines, oldest first.
	Recent []Pair
}

// A Pair is a line and its translation.
type Pair struct{ Original, Translated string }

// A Translator serves any number of tracks at once.
type Translator interface {
	// Translate gives up when ctx ends. Its errors are stored, so they hold no key.
	Translate(ctx context.Context, r Request) (string, error)
	// Listens reports whether it goes by the audio, and not by the text.
	Listens() bool
}

// Config describes a session.
type Config struct {
	Translator Translator
	Tracks     []string
	// Language is the setting of that name, for a recognizer that does not say what it heard.
	Language string
	// Unpaced means that the input can wait, so no line is left out for being late, until Stop is closed.
	Unpaced bool
	Stop    <-chan struct{}
}

// A Session translates one run. All but audio and held belongs to the goroutine of Run.
type Session struct {
	Config
	audio recent.Audio
	// held is set while a file is not to be read further, and closed when it may be.
	held atomic.Pointer[chan struct{}]

	record   func(ledger.Event)
	tracks   []*track
	finished chan outcome
	// stretches has every one so far, by each of its utterances, since an edit may reach far back.
	stretches map[int]*stretch
	// open is being gathered until gathered fires, which is no later than latest.
	open     *stretch
	gathered <-chan time.Time
	latest   time.Time
	// covered is the end of the last final, and onset the first start of speech since.
	covered ledger.Micros
	onset   *ledger.Micros
}

// NewSession returns a session that has yet to Run.
func NewSession(cfg Config) *Session {
	s := &Session{Config: cfg, finished: make(chan outcome), stretches: map[int]*stretch{}}
	s.audio.Keep = keptAudio
	for _, code := range cfg.Tracks {
		s.tracks = append(s.tracks, &track{Session: s, code: code})
	}
	return s
}

// Hear takes the run's audio. It blocks only if that is Unpaced.
func (s *Session) Hear(c capture.Chunk) {
	if s.Translator.Listens() {
		s.audio.Add(c)
	}
	if held := s.held.Load(); held != nil {
		<-*held
	}
}

var errEnded = errors.New("the run ended first")

// Run is a pipeline.Companion. When it returns, every final is on every track, translated or marked as not.
func (s *Session) Run(ctx context.Context, updates <-chan ledger.Update, record func(ledger.Event)) {
	s.record = record
	work, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() { giveUp(errEnded) })()
	stop, hurried := s.Stop, !s.Unpaced
	var overdue <-chan time.Time
	for {
		longest := 0
		for _, t := range s.tracks {
			t.advance(work)
			longest = max(longest, len(t.queue))
		}
		s.hold(!hurried && longest >= fileBacklog)
		switch {
		case updates == nil && longest == 0:
			return
		case updates == nil && hurried && overdue == nil:
			overdue = time.After(lastLines)
		}
		select {
		case u, more := <-updates:
			if more {
				s.add(&u)
			} else {
				updates = nil
				s.closeStretch()
			}
		case <-s.gathered:
			s.closeStretch()
		case o := <-s.finished:
			o.track.finish(o)
		case <-stop:
			stop, hurried = nil, true
		case <-overdue:
			giveUp(errEnded)
		}
	}
}

func (s *Session) hold(on bool) {
	if held := s.held.Load(); on && held == nil {
		s.held.Store(new(make(chan struct{})))
	} else if !on && held != nil {
		s.held.Store(nil)
		close(*held)
	}
}

func (s *Session) add(u *ledger.Update) {
	e, c := &u.Event, u.Caption
	switch {
	case e.Type == ledger.TypeSpeechStart:
		s.onset = cmp.Or(s.onset, e.Pos)
	case c == nil || c.Track != "":
	case c.Final && s.stretches[c.Utterance] != nil:
		s.revise(u)
	case c.Edited || oneLine(c.Text) == "":
	case c.Final:
		s.gather(s.lineOf(u), c.Continues)
	case s.gathered != nil: // the speaker goes on
		s.gathered = time.After(finetime.Until(s.latest))
	}
}

// lineOf places a final by the run's own detector where the server does not place it.
func (s *Session) lineOf(u *ledger.Update) line {
	c, heard := u.Caption, u.Event.Text
	end := *cmp.Or(heard.End, heard.Consumed, new(ledger.ToMicros(u.Position)))
	start := min(max(*cmp.Or(heard.Start, s.onset, &s.covered), s.covered), end)
	s.covered, s.onset = max(s.covered, end), nil
	return line{
		number: c.Utterance, text: oneLine(c.Text), language: cmp.Or(c.Language, s.Language), speaker: c.Speaker,
		start: start, end: end,
	}
}

func (s *Session) gather(l line, continues bool) {
	if s.open != nil && !s.open.takes(l) {
		s.closeStretch()
	}
	if s.open == nil {
		s.open, s.latest = &stretch{}, finetime.Now().Add(longestGather)
	}
	s.listen(&l)
	s.open.lines, s.stretches[l.number] = append(s.open.lines, l), s.open
	switch {
	case s.open.complete():
		s.closeStretch()
	case s.Unpaced: // only the audio's clock counts
	case continues:
		s.gathered = time.After(finetime.Until(s.latest))
	default:
		s.gathered = time.After(min(longestPause, finetime.Until(s.latest)))
	}
}

// listen gives a line its audio, if all of that is still held.
func (s *Session) listen(l *line) {
	if pcm, start := s.audio.Read(l.start.Duration(), l.end.Duration()); start-l.start.Duration() < time.Second {
		l.audio = pcm
	}
}

func (s *Session) closeStretch() {
	if s.open == nil {
		return
	}
	for _, t := range s.tracks {
		e := &entry{stretch: s.open}
		s.open.entries = append(s.open.entries, e)
		t.submit(e)
	}
	s.open, s.gathered = nil, nil
}

// revise follows a line that the operator or the glossary has changed, or that the server has reopened.
func (s *Session) revise(u *ledger.Update) {
	c := u.Caption
	changed := s.stretches[c.Utterance]
	l := &changed.lines[slices.IndexFunc(changed.lines, func(l line) bool { return l.number == c.Utterance })]
	was := *l
	l.text = oneLine(c.Text)
	if !c.Edited && changed.last() == l && l.end == s.covered {
		l.end = max(l.end, s.lineOf(u).end)
	}
	if l.text == was.text {
		return
	}
	otherAudio := l.text == "" || was.text == "" || l.end != was.end
	for i, e := range changed.entries {
		if l.text == "" {
			s.tracks[i].withdraw(e)
		}
		// What was translated from the audio owes nothing to the misheard words.
		if otherAudio || !s.Translator.Listens() || !e.translated() {
			s.tracks[i].submit(e)
		}
	}
	for i := range changed.lines {
		if changed == s.open || changed.waits() {
			s.listen(&changed.lines[i])
		}
	}
}
