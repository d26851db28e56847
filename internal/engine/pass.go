package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"captions/internal/engine/model"
	"captions/internal/finetime"
)

// An outcome is what a pass found. Nothing of it binds the stream until the
// pass becomes a final, since speech may resume after an early one.
type outcome struct {
	words     []model.Word // the whole utterance's
	language  string
	consumed  int64
	belief    belief
	ahead     []model.Word // heard beyond the end
	mixed     bool         // some words are in another language
	certainty float32      // of the language heard
	overran   bool         // the smaller model had to make it
	failure   error

	decoded time.Duration // in all attempts
	steps   int           // of the decoder, likewise
	spent   time.Duration // the wait for the cores included
}

// transcribe runs without the stream's lock, on the pass's copy of the utterance.
func (s *Stream) transcribe(ctx context.Context, p *pass) (outcome, error) {
	defer s.account(p, finetime.Now())
	if s.translates {
		return s.translate(ctx, p)
	}
	if p.kind < phrasePass {
		return s.transcribeTail(ctx, p)
	}
	if p.spare == nil {
		return s.transcribeWhole(ctx, p, s.decoder)
	}
	// A model that holds up the text for too long gives way to the smaller one.
	limited, cancel := context.WithTimeout(ctx, s.cfg.MaxLag/2)
	defer cancel()
	o, err := s.transcribeWhole(limited, p, s.decoder)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		o, err = s.transcribeWhole(ctx, p, p.spare)
		o.overran = true
	}
	return o, err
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
		Clips: u.clips(start, end, pause), Lead: u.lead(start), Draft: draft, Rushed: p.rushed,
		Language: cmp.Or(s.choice.code, s.belief.code), Among: s.choice.among,
	}
}

// withHistory puts the end of the last utterance in front, if that can help.
func (s *Stream) withHistory(r model.Request, least time.Duration) model.Request {
	if s.pace.economy < speechOnly && s.history.language == r.Language {
		h := s.history.last(least)
		r.Clips, r.Said = slices.Concat(h.clips, r.Clips), slices.Concat(h.words, r.Said)
		if len(h.clips) > 0 {
			r.Lead = 0
		}
	}
	return r
}

// transcribeTail decodes only the words that have not settled, so that its
// cost does not grow with the utterance.
func (s *Stream) transcribeTail(ctx context.Context, p *pass) (outcome, error) {
	u, last := &p.heard, s.progress
	horizon := max(last.consumed-samples(settleAfter), last.decided)
	settled := last.words[:before(last.words, horizon)]
	first, start := u.lastWords(settled, horizon-samples(runUp))

	r := s.request(p, start, p.end)
	r.Open, r.Draft = true, r.Draft[len(settled):]
	if len(settled) > 0 || last.early != nil || u.continues { // it may know of a new language
		r.Language = cmp.Or(last.language, r.Language)
	}
	r.Said = settled[first:]
	if len(settled) == 0 || (first == 0 && u.continues && duration(horizon-start) < runUp) {
		r = s.withHistory(r, shortHistory)
	}
	t, err := cmp.Or(s.partialDecoder, s.decoder).Transcribe(ctx, r)
	o := outcome{
		words:    slices.Concat(settled, withoutRestart(r.Said, t.Words, u.Start)),
		language: t.Language, decoded: length(r.Clips), steps: t.Steps,
	}
	if r.Language == "" && t.Certainty < 0.5 && o.decoded < strongSpeech {
		o.words = nil // better none than some in the wrong language
	}
	return o, err
}
