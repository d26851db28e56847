package engine

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/internal/finetime"
)

// An economy is how much a stream has given up in order to keep up.
type economy int

const (
	noEconomy  economy = iota
	noPartials         // nor early passes; but see affordsPartials
	speechOnly         // nor any audio but the speech itself
)

const (
	// An utterance is cut no shorter than this, however slow the decoder.
	shortestCut = time.Second
	// A stream's first passes are short, and mostly fixed cost. Until this much
	// audio has been decoded, only a very slow pace stops the partials.
	fairSample = 1500 * time.Millisecond
	// Audio fed faster than real time piles up sooner than it grows old.
	largestBurst = 2 * time.Minute
)

// pace follows the speed of decoding.
type pace struct {
	compute, audio float64 // seconds in recent passes, the older discounted
	economy        economy
}

func (p *pace) add(compute, audio time.Duration) {
	const memory = 0.7
	p.compute = memory*p.compute + compute.Seconds()
	p.audio = memory*p.audio + audio.Seconds()
}

// rate is the decoding time for a second of audio, or 0 before any pass.
func (p *pace) rate() float64 { return p.compute / max(p.audio, frameLength.Seconds()) }

// Lag is the age of the oldest speech that is neither decoded nor deliberately
// deferred. Speech is deferred until its utterance ends, so this is how long
// the oldest final has been due.
func (s *Stream) Lag() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lag()
}

func (s *Stream) lag() time.Duration {
	if len(s.audio.ended) == 0 {
		return 0
	}
	return finetime.Since(s.audio.ended[0].endedAt)
}

// backlog is the audio that waits behind the oldest ended utterance.
func (s *Stream) backlog() time.Duration {
	var total int64
	for _, u := range s.audio.ended[min(1, len(s.audio.ended)):] {
		total += u.end - u.Start
	}
	return duration(total)
}

// holdBack makes Feed wait at the limit, if the stream is set to. Otherwise it
// waits only when audio is poured in far faster than anyone speaks.
func (s *Stream) holdBack() {
	full := func() bool {
		if s.cfg.Wait {
			return s.lag() >= s.cfg.MaxLag || s.backlog() >= s.cfg.MaxLag
		}
		return s.backlog() >= largestBurst+s.cfg.MaxLag
	}
	for full() && s.ctx.Err() == nil {
		s.wake()
		s.changed.Wait()
	}
}

// KeepUntil says that the audio up to a position was held up on its way. It is late
// through no fault of the decoder's, so none of it is dropped or decoded more cheaply.
func (s *Stream) KeepUntil(position time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepUntil = max(s.keepUntil, position)
}

// unhurried is true of a file being transcribed, where only accuracy counts.
func (s *Stream) unhurried() bool { return s.cfg.Wait && s.cfg.FinalsOnly }

// adapt sets the economy and the longest utterance from the decoder's pace and
// the lag of the final just made, if any.
func (s *Stream) adapt(lag time.Duration) {
	if s.unhurried() {
		return
	}
	rate, limit := s.pace.rate(), s.cfg.MaxLag
	needed := noEconomy
	switch {
	case rate > 0.7 || lag > limit*2/3:
		needed = speechOnly
	case rate > 0.4 && s.pace.audio >= fairSample.Seconds() || lag > limit/2:
		needed = noPartials
	}
	s.pace.economy = max(s.pace.economy, needed)
	if needed == speechOnly {
		s.loadSpare()
	}

	// A final may have to wait for another, so each gets under half the limit.
	longest := min(0.45*limit.Seconds()/max(rate, 0.001), longestUtterance.Seconds())
	s.audio.longest = samples(max(time.Duration(longest*float64(time.Second)), shortestCut))
}

// shed is the last resort when the oldest ended utterance would be too late
// and others wait behind it: a smaller model or, failing that, dropping it.
// It reports whether the utterance was dropped.
func (s *Stream) shed(u *utterance) bool {
	expected := s.lag() + time.Duration(s.pace.rate()*float64(duration(u.end-u.Start)))
	if s.unhurried() || duration(u.Start) < s.keepUntil || expected <= s.cfg.MaxLag*3/4 {
		return false
	}
	if s.pace.economy == speechOnly && s.stepDown() {
		return false
	}
	s.pace.economy = speechOnly
	s.loadSpare()
	if expected <= s.cfg.MaxLag || len(s.audio.ended) == 1 || s.cfg.Wait || s.flushing > 0 {
		return false
	}

	start, end := max(duration(u.Start), s.covered), duration(u.end)
	s.history = history{}
	s.tell(asr.Note{Kind: asr.NoteDropped, Start: start, End: end, Text: fmt.Sprintf(
		"Dropped %.1f s of speech, as recognition cannot keep up; try a smaller --model or --on-lag wait.",
		(end - start).Seconds())})
	s.settle(asr.Result{Utterance: s.number, Final: true, Reason: u.reason,
		Start: &start, End: &end, Consumed: &end, Endpoint: new(duration(u.endpoint)),
		Queue: new(s.lag()), Compute: new(time.Duration), Hidden: new(time.Duration)}, nil)
	return true
}

// affordsPartials is true under any economy if they come from a model that is quick, as it is after a passing stall.
func (s *Stream) affordsPartials() bool {
	const quick = 0.2
	return s.pace.economy < noPartials || s.partialDecoder != nil || s.pace.rate() < quick
}

// catchUp gives back one step of economy for a final, if adapt agrees.
func (s *Stream) catchUp(lag time.Duration) {
	s.pace.economy = max(noEconomy, s.pace.economy-1)
	s.adapt(lag)
}

// A spare is the next smaller model, loaded beside the stream once it may be needed.
type spare struct {
	loading  sync.WaitGroup
	asked    bool
	decoder  model.Decoder
	name     string
	overruns int // recent passes that it had to take over
}

// loadSpare does not hold up the stream, which is already behind.
func (s *Stream) loadSpare() {
	if s.spare.asked || s.partialDecoder != nil {
		return
	}
	s.spare.asked = true
	s.spare.loading.Go(func() {
		decoder, name := s.smaller()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.spare.decoder, s.spare.name = decoder, name
	})
}

// standIn returns a smaller model that is ready to take over a pass, or nil.
func (s *Stream) standIn() model.Decoder {
	if s.cfg.Wait {
		return nil
	}
	return cmp.Or(s.partialDecoder, s.spare.decoder)
}

// countOverrun steps down once the smaller model has to make most of the finals anyway.
func (s *Stream) countOverrun(overran bool) {
	const mostOverruns = 3
	if !overran {
		s.spare.overruns = max(0, s.spare.overruns-1)
		return
	}
	s.spare.overruns++
	if s.spare.overruns >= mostOverruns {
		s.stepDown()
	}
}

// stepDown moves for good to a smaller model, if one is loaded.
func (s *Stream) stepDown() bool {
	smaller, name, economy := s.spare.decoder, s.spare.name, speechOnly
	if s.partialDecoder != nil {
		smaller, name, economy = s.partialDecoder, s.partialName, noEconomy // it has kept up so far
	}
	if smaller == nil {
		return false
	}
	s.decoder, s.partialDecoder, s.pace = smaller, nil, pace{economy: economy}
	s.spare.asked, s.spare.decoder, s.spare.overruns = false, nil, 0
	text := "Recognition cannot keep up, so it moved to the smaller model " + name + "."
	s.tell(asr.Note{Kind: NoteModel, Text: text})
	return true
}
