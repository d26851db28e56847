package engine

import (
	"cmp"
	"context"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/internal/finetime"
)

// A passKind says why a window is decoded. The more urgent comes later.
type passKind int

const (
	noPass      passKind = iota
	partialPass          // the last few seconds of speech that goes on
	lullPass             // the same as soon as it stops: the last word, and whether it reads as an end
	phrasePass           // the whole utterance so far, to close the start of it
	earlyPass            // the whole utterance, in a pause that may turn out to be its end
	finalPass            // the whole utterance, after its end
)

// A pass is one decode of an utterance.
type pass struct {
	kind    passKind
	of      *utterance
	heard   utterance     // a copy of it as the pass began
	end     int64         // of the audio that the text is to cover
	arrived time.Time     // when that audio did
	rushed  bool          // someone waits for it, and the cores are free
	spare   model.Decoder // takes over if the finals' model is too slow; may be nil
	cancel  context.CancelFunc

	began   time.Time
	compute time.Duration
	outcome
}

// progress is what has been made of the utterance at hand.
type progress struct {
	of        *utterance
	words     []model.Word  // the latest hypothesis
	language  string        // that they are in
	consumed  int64         // the audio they were made from
	due       int64         // the audio that the next partial waits for
	lull      int64         // the end of speech that the latest lull pass heard
	cost      time.Duration // of the latest partial
	opened    bool          // the first words are shown and probably right
	early     *pass         // the latest early pass, which may serve as the final
	decided   int64         // a whole pass wrote the words before it, and partials leave them
	phraseDue int64         // the audio that the next phrase pass waits for
	wordless  []stretch     // gaps in which no words were found
	native    []stretch     // doubtful speech that proved to be in the language of the rest
	visible   []model.Word  // the latest partial's words
	shown     string        // the latest partial's text
	shownAt   int64         // its Consumed
}

// Partials come quickly until there is something to read, and then no faster
// than keeps decoding to a share of the time: a slow machine gives fewer
// partials, not more lag.
const (
	firstPartial = 96 * time.Millisecond // of speech
	openingStep  = 64 * time.Millisecond
	opening      = 600 * time.Millisecond
	partialStep  = 256 * time.Millisecond
	partialShare = 0.25
	openingShare = 0.8
	crowdedShare = 0.12 // the least, while many streams compete
	sureWord     = 0.7  // a probability that ends the opening

	// With no longer a wait ahead, an early pass does not wait for the padding.
	shortNotice = 320 * time.Millisecond
	// A partial that missed no more than this has heard the last word.
	lastSyllable = 96 * time.Millisecond
)

// partialGap returns the audio to let pass after p, before the next partial.
func (s *Stream) partialGap(p *pass) time.Duration {
	at := &s.progress
	spaced := func(step, cost time.Duration, share float64) time.Duration {
		return max(step, time.Duration(float64(cost)/share))
	}
	switch crowded := s.gate.crowded(); {
	// The gate's queue already spaces passes that compete. To count the wait again would leave the cores idle.
	case crowded && at.opened:
		return spaced(partialStep, at.cost, s.gate.partialShare(s))
	case crowded:
		return partialStep
	case !at.opened:
		return spaced(openingStep, p.spent, openingShare)
	case p.kind >= phrasePass: // dearer than a partial, but no reason for a long gap
		return spaced(partialStep, p.spent, openingShare)
	}
	return spaced(partialStep, p.spent, partialShare)
}

// run is the stream's goroutine. It holds s.mu except while it waits or works.
func (s *Stream) run() {
	defer close(s.done)
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.ctx.Err() == nil {
		if err := s.untold; err != nil {
			s.untold = nil
			s.tell(asr.Note{Kind: NoteError, Text: "Speech may be missed, as " + err.Error() + "."})
		} else if s.announce() {
			continue
		} else if p := s.next(); p == nil {
			s.changed.Wait()
		} else if p.kind == finalPass {
			s.finalize(p)
		} else if s.decode(p) == nil {
			// A pause that will soon end the utterance needs no phrase closed before it.
			goesOn := p.kind == earlyPass && s.closesPhrases() && p.of.silenceNeeded(p.words) > shortNotice
			if p.kind == phrasePass || goesOn {
				s.closePhrase(p)
			}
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
	u := g.oldest()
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
	case s.cfg.FinalsOnly || !s.affordsPartials():
		return nil
	case !g.lulled() && s.phraseIsDue():
		return &pass{kind: phrasePass, of: u}
	case !g.lulled():
		if g.position >= at.due {
			return &pass{kind: partialPass, of: u}
		}
	case s.pace.economy < noPartials && s.earlyIsDue(u):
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
		faded := u.speechEnd + samples(fading)
		hearOut := u.endsInDoubt(at.early.words) && at.early.heard.End() < faded && g.position >= faded
		return hearOut || (g.paused() && !soon && at.early.end < g.extent())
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

	asked := finetime.Now()
	ctx, leave, err := s.takeTurn(ctx, p.kind)
	if err != nil {
		return err
	}
	switch p.kind {
	case partialPass, lullPass, phrasePass: // they take all the audio there is by now
		p.heard, p.end, p.arrived = *p.of, s.audio.position, s.arrived
	case earlyPass:
		p.arrived = p.heard.arrival(p.end, s.arrived)
	default:
		p.heard = *p.of
	}
	p.spare = s.standIn()
	p.rushed = p.kind != partialPass && !s.gate.crowded() && s.turns == nil
	s.unlocked(func() {
		defer leave()
		p.began = finetime.Now()
		p.outcome, err = s.transcribe(ctx, p)
		p.compute = finetime.Since(p.began)
	})
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err != nil { // the final will say so if it fails too
		s.log.Debug().Err(err).Msg("pass failed")
		p.failure, p.words, p.language = err, s.progress.words, s.progress.language
		return nil
	}
	if s.partialDecoder == nil || p.kind >= phrasePass { // the pace is that of the finals' model
		s.pace.add(p.compute, p.decoded)
	}
	if p.kind >= phrasePass {
		s.countOverrun(p.overran)
	}
	s.adapt(0)
	s.log.Trace().Int("kind", int(p.kind)).Dur("audio_ms", p.decoded).Dur("wait_ms", p.began.Sub(asked)).
		Dur("compute_ms", p.compute).Int("steps", p.steps).Str("text", model.Text(p.words)).Msg("pass")
	p.spent = finetime.Since(asked)
	s.passes = append(s.passes, micros(cmp.Or(p.consumed, p.end)))
	return nil
}
