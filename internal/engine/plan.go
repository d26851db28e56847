package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/ledger"
)

// A passKind says why a window is decoded. The more urgent comes later.
type passKind int

const (
	noPass      passKind = iota
	partialPass          // the last few seconds of speech that goes on
	lullPass             // the same as soon as it stops: the last word, and whether it reads as an end
	earlyPass            // the whole utterance, in a pause that may turn out to be its end
	finalPass            // the whole utterance, after its end
)

// A pass is one decode of an utterance.
type pass struct {
	kind    passKind
	of      *utterance
	heard   utterance // a copy of it as the pass began
	end     int64     // of the audio that the text is to cover
	arrived time.Time // when that audio did
	rushed  bool      // someone waits for it, and the cores are free
	cancel  context.CancelFunc

	began   time.Time
	compute time.Duration
	outcome
}

// progress is what has been made of the utterance at hand.
type progress struct {
	of       *utterance
	words    []model.Word  // the latest hypothesis
	language string        // that they are in
	consumed int64         // the audio they were made from
	due      int64         // the audio that the next partial waits for
	lull     int64         // the end of speech that the latest lull pass heard
	cost     time.Duration // of the latest partial
	opened   bool          // the first words are shown and probably right
	early    *pass         // the latest early pass, which may serve as the final
	shown    string        // the latest partial's text
	shownAt  int64         // its Consumed
}

// Partials come quickly until there is something to read, and then no faster
// than keeps decoding to a share of the time: a slow machine gives fewer
// partials, not more lag.
const (
	firstPartial = 96 * time.Millisecond // of speech
	openingStep  = 64 * time.Millisecond
	opening      = 600 * time.Millisecond
	partialStep  = 320 * time.Millisecond
	openingShare = 0.8
	partialShare = 0.12
	sureWord     = 0.7 // a probability that ends the opening

	// With no longer a wait ahead, an early pass does not wait for the padding.
	shortNotice = 320 * time.Millisecond
	// A partial that missed no more than this has heard the last word.
	lastSyllable = 96 * time.Millisecond
)

// run is the stream's goroutine. It holds s.mu except while it waits or works.
func (s *Stream) run() {
	defer close(s.done)
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.ctx.Err() == nil {
		if err := s.untold; err != nil {
			s.untold = nil
			s.tell(asr.Note{Kind: NoteError, Text: "Speech may be missed, as " + err.Error() + "."})
		} else if p := s.next(); p == nil {
			s.changed.Wait()
		} else if p.kind == finalPass {
			s.finalize(p)
		} else if s.decode(p) == nil {
			s.show(p)
		}
	}
}

func (s *Stream) unlocked(work func()) {
	s.mu.Unlock()
	defer s.mu.Lock()
	work()
}

func (s *Stream) tell(n asr.Note) { s.unlocked(func() { s.notify(n) }) }

// next returns the pass that is due, if any.
func (s *Stream) next() *pass {
	g := &s.audio
	u := g.open
	if len(g.ended) > 0 {
		u = g.ended[0]
	}
	if u == nil {
		return nil
	}
	if s.progress.of != u {
		s.progress = progress{of: u, due: u.speechStart + samples(firstPartial), shownAt: u.speechStart}
	}
	s.endIfFinished(u)
	switch at := &s.progress; {
	case u != g.open:
		return &pass{kind: finalPass, of: u, end: u.end, arrived: u.endedAt}
	case s.cfg.FinalsOnly || s.pace.economy >= noPartials:
		return nil
	case !g.lulled():
		if g.position >= at.due {
			return &pass{kind: partialPass, of: u}
		}
	case s.earlyIsDue(u):
		return &pass{kind: earlyPass, of: u, heard: *u, end: g.extent()}
	case !g.paused() && at.lull != u.speechEnd && !s.gate.crowded():
		return &pass{kind: lullPass, of: u}
	}
	return nil
}

// earlyIsDue says when, in a pause, to decode the whole utterance: once its
// padding is in, or at once if the endpoint may come before that is done.
func (s *Stream) earlyIsDue(u *utterance) bool {
	g, at := &s.audio, &s.progress
	soon := s.cfg.EndpointAuto && u.silenceNeeded(at.words) <= shortNotice
	if at.early.serves(u) {
		return g.paused() && !soon && at.early.end < g.extent()
	}
	// A lull pass would not be done by the time the padding is in.
	slow := s.cfg.EndpointAuto && at.cost > duration(g.tail) && !s.gate.crowded()
	return g.paused() || slow || (soon && at.consumed >= u.speechEnd-samples(lastSyllable))
}

// overtaken reports whether a more urgent pass should replace p, or speech has
// gone on beyond an early pass.
func (s *Stream) overtaken(p *pass) bool {
	switch u := p.of; {
	case p.kind == finalPass:
		return false
	case u != s.audio.open:
		return !p.serves(u)
	case p.kind == earlyPass:
		return !p.serves(u)
	case p.kind == partialPass && s.audio.lulled() && !s.gate.crowded():
		return true
	default:
		return s.audio.paused()
	}
}

// serves reports whether p is an early pass that heard all of an utterance's speech.
func (p *pass) serves(u *utterance) bool {
	return p != nil && p.kind == earlyPass && p.heard.speechEnd == u.speechEnd && u.reason != ReasonLength
}

// decode waits for a turn on the cores, and then fills in the pass.
func (s *Stream) decode(p *pass) (err error) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	p.cancel, s.running = cancel, p
	defer func() { s.running = nil }()

	asked := time.Now()
	s.unlocked(func() { err = s.gate.enter(ctx, p.kind) })
	if err != nil {
		return err
	}
	switch p.kind {
	case partialPass, lullPass: // they take all the audio there is by now
		p.heard, p.end, p.arrived = *p.of, s.audio.position, s.arrived
	case earlyPass:
		p.arrived = p.heard.arrival(p.end, s.arrived)
	default:
		p.heard = *p.of
	}
	p.rushed = p.kind != partialPass && !s.gate.crowded()
	s.unlocked(func() {
		defer s.gate.leave()
		p.began = time.Now()
		p.outcome, err = s.transcribe(ctx, p)
		p.compute = time.Since(p.began)
	})
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err != nil { // the final will say so if it fails too
		s.log.Debug().Err(err).Msg("pass failed")
		p.failure, p.words, p.language = err, s.progress.words, s.progress.language
		return nil
	}
	if s.partialDecoder == nil || p.kind >= earlyPass { // the pace is that of the finals' model
		s.pace.add(p.compute, p.audio)
	}
	s.adapt(0)
	s.log.Trace().Int("kind", int(p.kind)).Dur("audio_ms", p.audio).Dur("wait_ms", p.began.Sub(asked)).
		Dur("compute_ms", p.compute).Int("steps", p.steps).Str("text", model.Text(p.words)).Msg("pass")
	p.spent = time.Since(asked)
	s.passes = append(s.passes, micros(cmp.Or(p.consumed, p.end)))
	return nil
}

func (s *Stream) result(p *pass, words []model.Word) asr.Result {
	return asr.Result{
		Utterance: s.number,
		Text:      s.language.write(words, p.language),
		Language:  p.language,
		Start:     new(max(duration(p.of.Start), s.covered)),
		End:       new(duration(p.end)),
		Consumed:  new(duration(p.end)),
		Queue:     new(max(0, p.began.Sub(p.arrived))),
		Compute:   new(p.compute),
	}
}

// send emits a result, with the passes that led to it.
func (s *Stream) send(r asr.Result) {
	r.Passes = new(append(ledger.Positions{}, s.passes...))
	s.passes = s.passes[:0]
	s.unlocked(func() { s.emit(r) })
}

// show emits a partial, unless it says nothing new, and plans the next.
func (s *Stream) show(p *pass) {
	at := &s.progress
	waited := min(at.due, p.end) - at.shownAt
	previous, words := at.words, p.words
	at.words, at.language, at.consumed = p.words, p.language, p.end
	if p.kind == lullPass {
		at.lull = p.heard.speechEnd
	}
	if p.kind == earlyPass {
		waited = p.end - at.shownAt
		if at.early = p; p.failure != nil {
			return
		}
	} else {
		words, at.cost = likely(s.history.words, previous, words, p.end), p.compute
	}

	r := s.result(p, words)
	if p.kind != earlyPass { // Whisper closes whatever it is given
		r.Text = strings.TrimRight(r.Text, ".。")
	}
	r.Window = new(duration(max(0, waited)))
	fresh := r.Text != "" && r.Text != at.shown
	if fresh {
		at.shown, at.shownAt = r.Text, p.end
	}
	step, share := partialStep, partialShare
	speech := duration(p.end - p.of.speechStart)
	at.opened = at.opened || speech >= 2*opening || (at.shown != "" && speech >= opening) ||
		slices.ContainsFunc(words, func(w model.Word) bool { return w.Probability >= sureWord && w.Last < p.end-samples(openingStep) })
	if !at.opened {
		step, share = openingStep, openingShare
	}
	if p.kind == earlyPass { // dearer than a partial, but no reason for a long gap
		share = openingShare
	}
	at.due = p.end + samples(max(step, time.Duration(float64(p.spent)/share)))
	if fresh {
		s.send(r)
	}
}

// finalize settles the oldest ended utterance.
func (s *Stream) finalize(p *pass) {
	u := p.of
	if early := s.progress.early; early.serves(u) && early.failure == nil {
		p = early
	} else if s.shed(u) {
		return
	} else if s.decode(p) != nil {
		return // closed
	}

	r := s.result(p, p.words)
	r.Final, r.Reason, r.Endpoint = true, u.reason, new(duration(u.endpoint))
	r.Queue = new(max(0, p.began.Sub(u.endedAt)))
	r.Hidden = new(min(max(0, u.endedAt.Sub(p.began)), p.compute))
	if p.failure != nil {
		if s.failure == nil {
			s.failure = p.failure
		}
		s.history = history{}
		s.tell(asr.Note{Kind: NoteError, Text: "Some speech could not be decoded: " + p.failure.Error() + ".",
			Start: *r.Start, End: *r.End})
	} else {
		r.Consumed = new(duration(p.consumed))
		r.Words = timeWords(r.Text, p.words, samples(*r.Start), p.end)
		s.remember(p)
	}
	s.pace.economy-- // by one step for each final, if adapt agrees
	lag := time.Since(u.endedAt)
	if duration(u.Start) < s.keepUntil {
		lag = 0
	}
	s.adapt(lag)
	s.settle(r)
}

// settle emits the oldest ended utterance's final, and forgets the utterance.
func (s *Stream) settle(r asr.Result) {
	if r.Text != "" || s.progress.shown != "" {
		s.number++
		s.send(r)
	}
	s.progress, s.covered, s.passes = progress{}, *r.End, nil
	s.audio.ended[0] = nil
	s.audio.ended = s.audio.ended[1:]
	s.changed.Broadcast()
}

// remember keeps what a final teaches about the speech to come.
func (s *Stream) remember(p *pass) {
	if len(p.words) == 0 {
		return
	}
	s.history, s.belief = p.history, p.belief
	if b := s.belief; s.language.code == "" && b.firm() && b.code != s.announced {
		text := "Heard " + languageName(b.code) + " (" + b.code + "); set --language if that is wrong."
		if s.announced != "" {
			text = "The language changed to " + languageName(b.code) + " (" + b.code + ")."
		}
		s.announced = b.code
		s.tell(asr.Note{Kind: NoteLanguage, Text: text})
	}
}
