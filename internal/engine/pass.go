package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"captions/internal/engine/model"
)

// An outcome is what a pass found. Nothing of it binds the stream until the
// pass becomes a final, since speech may resume after an early one.
type outcome struct {
	words    []model.Word // the whole utterance's
	language string
	consumed int64
	belief   belief
	history  history
	failure  error

	audio time.Duration // decoded, in all attempts
	steps int           // of the decoder, likewise
	spent time.Duration // the wait for the cores included
}

// transcribe runs without the stream's lock, on the pass's copy of the utterance.
func (s *Stream) transcribe(ctx context.Context, p *pass) (outcome, error) {
	if p.kind < earlyPass {
		return s.transcribeTail(ctx, p)
	}
	return s.transcribeWhole(ctx, p)
}

// request asks for the utterance between two positions.
func (s *Stream) request(p *pass, start, end int64) model.Request {
	u, pause := &p.heard, longestPause
	if s.pace.economy == speechOnly {
		pause = shortestPause
	}
	draft := s.progress.words
	if draft == nil && u.continues {
		draft = s.history.ahead
	}
	return model.Request{
		Clips: u.clips(start, end, pause), Draft: draft, Rushed: p.rushed,
		Language: cmp.Or(s.language.code, s.belief.code),
	}
}

// withHistory puts the end of the last utterance in front, if that can help.
func (s *Stream) withHistory(r model.Request) model.Request {
	if s.pace.economy < speechOnly && s.history.language == r.Language {
		r.Clips, r.Said = slices.Concat(s.history.clips, r.Clips), s.history.words
	}
	return r
}

// transcribeTail decodes only the words that have not settled, so that its
// cost does not grow with the utterance.
func (s *Stream) transcribeTail(ctx context.Context, p *pass) (outcome, error) {
	u, last := &p.heard, s.progress
	horizon := last.consumed - samples(settleAfter)
	settled := last.words[:before(last.words, horizon)]
	first, start := u.lastWords(settled, horizon-samples(runUp))

	r := s.request(p, start, p.end)
	r.Open, r.Draft = true, r.Draft[len(settled):]
	if len(settled) > 0 || last.early != nil { // it may know of a new language
		r.Language = cmp.Or(last.language, r.Language)
	}
	if r.Said = settled[first:]; len(settled) == 0 {
		r = s.withHistory(r)
	}
	t, err := cmp.Or(s.partialDecoder, s.decoder).Transcribe(ctx, r)
	o := outcome{words: slices.Concat(settled, t.Words), language: t.Language, audio: length(r.Clips), steps: t.Steps}
	if r.Language == "" && t.Certainty < 0.5 && o.audio < strongSpeech {
		o.words = nil // better none than some in the wrong language
	}
	return o, err
}

// rethink is how many doubtful words a final may reconsider. More gain little.
const rethink = 3

// transcribeWhole decodes the utterance afresh, with the partials as its draft.
func (s *Stream) transcribeWhole(ctx context.Context, p *pass) (outcome, error) {
	u := &p.heard
	o := outcome{consumed: p.end, belief: s.belief}
	cut := u.reason == ReasonLength && s.pace.economy < speechOnly
	if cut { // hearing on shows which side of the cut each word is on
		o.consumed = min(u.End(), p.end+samples(lookAhead))
	}
	var t model.Transcript
	attempt := func(r model.Request) (err error) {
		if r.Open = cut; s.pace.economy < speechOnly {
			r.Rethink = rethink
		}
		t, err = s.decoder.Transcribe(ctx, r)
		o.audio, o.steps = o.audio+length(r.Clips), o.steps+t.Steps
		return err
	}

	auto := s.language.code == ""
	alone := s.request(p, u.Start, o.consumed)
	r, speech := alone, duration(u.speechEnd-u.speechStart)
	if u.continues || speech <= standsAlone {
		r = s.withHistory(alone)
	} else if duration(u.Start)-s.covered < sameThought && s.history.language == r.Language {
		r.Before = s.history.words
	}
	// Listening costs a step. Long speech is no noise, so it needs that only for its language.
	alone.Listen, r.Listen = true, auto || (len(r.Said) == 0 && speech < strongSpeech)
	err := attempt(r)
	// History can make Whisper stop where it ends, and can hide a new language.
	otherLanguage := auto && (t.Heard != t.Language || t.Certainty < 0.5)
	if err == nil && ((len(r.Said) > 0 && otherLanguage) || (len(t.Words) == 0 && len(r.Said)+len(r.Before) > 0)) {
		err = attempt(alone)
	}
	if err == nil && auto {
		o.belief = s.belief.after(t, speech)
		if code := o.belief.choose(t, speech); code != t.Language {
			alone.Language, alone.Draft = code, nil
			err = attempt(alone)
		}
	}
	if err != nil || invented(t) {
		return o, err
	}

	kept := len(t.Words)
	if cut {
		kept = before(t.Words, p.end)
	}
	o.words, o.language = t.Words[:kept], t.Language
	o.history = s.history.then(u.recording, p.end, o.words, t.Language)
	o.history.ahead = t.Words[kept:]
	return o, nil
}

// invented reports text made up for a noise that passed the voice detector.
func invented(t model.Transcript) bool {
	var sum float32
	for _, w := range t.Words {
		sum += w.Probability
	}
	return t.NoSpeech > 0.6 && sum < 0.4*float32(len(t.Words))
}
