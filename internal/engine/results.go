package engine

import (
	"cmp"
	"slices"
	"strings"

	"captions/asr"
	"captions/internal/engine/hanzi"
	"captions/internal/engine/model"
	"captions/internal/finetime"
	"captions/ledger"
)

func (s *Stream) result(p *pass, words []model.Word) asr.Result {
	return asr.Result{
		Utterance: s.number,
		Text:      s.choice.write(words, p.language),
		Language:  p.language,
		Start:     new(max(duration(p.of.Start), s.covered)),
		End:       new(duration(p.end)),
		Consumed:  new(duration(p.end)),
		Queue:     new(max(0, p.began.Sub(p.arrived))),
		Compute:   new(p.compute),
	}
}

// send emits a result, with the passes that led to it.
func (s *Stream) send(r asr.Result, words []model.Word) {
	r.Passes = new(append(ledger.Positions{}, s.passes...))
	s.passes = s.passes[:0]
	s.unlocked(func() { s.emit(r) })
	s.report(r, words)
}

// show emits a partial, unless it says nothing new, and plans the next.
func (s *Stream) show(p *pass) {
	at := &s.progress
	waited := min(at.due, p.end) - at.shownAt
	previous, words := at.words, withoutFillers(p.words, p.language)
	at.words, at.language, at.consumed = p.words, p.language, p.end
	if p.kind == lullPass {
		at.lull = p.heard.speechEnd
	}
	if p.kind == earlyPass {
		waited = p.end - at.shownAt
		at.early = p
		if p.failure != nil {
			return
		}
	}
	// In a pause that is likely to be a hesitation, the last words may be halves.
	hesitates := s.cfg.EndpointAuto && len(at.visible) > 0 && p.of.silenceNeeded(p.words) > evenWait
	if p.kind != earlyPass || hesitates {
		words = steady(at.visible, likely(s.history.words, previous, words, p.end, !p.of.continues))
	}
	switch p.kind {
	case phrasePass:
		at.decided = p.end - samples(heardAfter)
	case earlyPass:
		at.decided = p.heard.speechEnd - samples(sentencePause)
	default:
		at.cost = p.compute
	}

	r := s.result(p, words)
	if p.kind != earlyPass { // Whisper closes whatever it is given
		r.Text = strings.TrimRight(r.Text, ".。")
	}
	r.Window = new(duration(max(0, waited)))
	fresh := r.Text != "" && r.Text != at.shown
	if fresh {
		at.shown, at.visible, at.shownAt = r.Text, words, p.end
	}
	speech := duration(p.end - p.of.speechStart)
	sure := func(w model.Word) bool { return w.Probability >= sureWord && w.Last < p.end-samples(openingStep) }
	at.opened = at.opened || speech >= 2*opening || (at.shown != "" && speech >= opening) ||
		slices.ContainsFunc(words, sure)
	at.due = p.end + samples(s.partialGap(p))
	if fresh {
		s.send(r, words)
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

	r := s.final(p, u.reason)
	r.Endpoint = new(duration(u.endpoint))
	r.Queue = new(max(0, p.began.Sub(u.endedAt)))
	r.Hidden = new(min(max(0, u.endedAt.Sub(p.began)), p.compute))
	if p.failure != nil {
		s.failure, s.history = cmp.Or(s.failure, p.failure), history{}
		text := "Some speech could not be decoded: " + p.failure.Error() + "."
		s.tell(asr.Note{Kind: NoteError, Text: text, Start: *r.Start, End: *r.End})
	} else {
		s.remember(p, u.reason == ReasonLength)
	}
	lag := finetime.Since(u.endedAt)
	if duration(u.Start) < s.keepUntil {
		lag = 0
	}
	s.catchUp(lag)
	s.settle(r, p.spoken())
}

// spoken returns a pass's words without fillers, unless it has nothing else.
func (p *pass) spoken() []model.Word {
	if words := withoutFillers(p.words, p.language); len(words) > 0 {
		return words
	}
	return p.words
}

// final makes a pass's words a final.
func (s *Stream) final(p *pass, reason string) asr.Result {
	words := p.spoken()
	r := s.result(p, words)
	if reason != ReasonLength && p.language != "ja" {
		r.Text = hanzi.Close(r.Text)
	}
	r.Final, r.Reason, r.Consumed = true, reason, new(duration(cmp.Or(p.consumed, p.end)))
	r.Words = timeWords(r.Text, p.heard.withoutLeads(words), samples(*r.Start), p.end)
	return r
}

// settle emits the oldest ended utterance's final, and forgets the utterance.
func (s *Stream) settle(r asr.Result, words []model.Word) {
	if r.Text != "" || s.progress.shown != "" {
		s.number++
		s.send(r, words)
	} else {
		s.report(r, nil)
	}
	s.progress, s.covered, s.passes = progress{}, *r.End, nil
	s.audio.ended[0] = nil
	s.audio.ended = s.audio.ended[1:]
	s.changed.Broadcast()
}

// remember keeps what a final teaches about the speech to come.
func (s *Stream) remember(p *pass, cut bool) {
	if len(p.words) == 0 {
		return
	}
	s.history, s.belief = s.history.then(&p.heard, p.end, p.words, p.language), p.belief
	last := p.words[len(p.words)-1]
	s.history.ahead, s.history.finished = p.ahead, !cut || endsSentence(last)
	if p.mixed {
		s.history = history{}
	}
	if b := s.belief; s.choice.code == "" && b.firm() && b.code != s.announced {
		text := "Heard " + LanguageName(b.code) + " (" + b.code + "); set --language if that is wrong."
		if s.announced != "" {
			text = "The language changed to " + LanguageName(b.code) + " (" + b.code + ")."
		}
		s.announced = b.code
		s.tell(asr.Note{Kind: NoteLanguage, Text: text})
	}
}
