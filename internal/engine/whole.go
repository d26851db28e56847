package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"captions/internal/engine/model"
)

const (
	// rethink is how many doubtful words a final may reconsider. More gain little.
	rethink = 3
	// A pause this long may part two sentences, speakers or languages.
	sentencePause = 256 * time.Millisecond
	// A word may go on this long after the detector has lost it.
	fading = 576 * time.Millisecond
)

// A wholePass decodes an utterance for a final, in as many attempts as account for all of its speech.
type wholePass struct {
	*Stream
	outcome
	ctx     context.Context
	pass    *pass
	decoder model.Decoder
	open    bool // speech goes on past consumed
	alone   bool // the words were made from the utterance's audio only
	err     error
}

// transcribeWhole decodes the utterance afresh, with the partials as its draft.
func (s *Stream) transcribeWhole(ctx context.Context, p *pass, decoder model.Decoder) (outcome, error) {
	u := &p.heard
	w := &wholePass{Stream: s, ctx: ctx, pass: p, decoder: decoder, open: p.kind == phrasePass}
	if early := s.progress.early; p.kind == earlyPass && early.serves(u) && early.failure == nil && early.end == p.end {
		w.outcome = early.outcome // only silence has come since
		w.decoded, w.steps, w.overran = 0, 0, false
		w.words = w.hearOut(w.words)
		return w.outcome, w.err
	}
	w.consumed = p.end
	cut := u.reason == ReasonLength && s.pace.economy < speechOnly
	if cut { // hearing on shows which side of the cut each word is on
		w.consumed, w.open = min(u.End(), p.end+samples(lookAhead)), true
	}
	t := w.first()
	if w.err != nil || invented(t) {
		return w.outcome, w.err
	}
	w.words, w.language = t.Words, t.Language
	if s.pace.economy < speechOnly {
		w.words = w.untranslated(w.hearOut(w.words))
	}
	w.words = w.recount(w.fillGaps(w.words, u.Start, w.consumed, deepestGap))
	if cut {
		kept := before(w.words, p.end)
		w.words, w.ahead = w.words[:kept], w.words[kept:]
	}
	return w.outcome, w.err
}

// attempt decodes once. After a failure it does nothing.
func (w *wholePass) attempt(r model.Request) (t model.Transcript) {
	if w.err != nil {
		return t
	}
	if w.pace.economy < speechOnly {
		r.Rethink = rethink
	}
	t, w.err = w.decoder.Transcribe(w.ctx, r)
	w.decoded, w.steps = w.decoded+length(r.Clips), w.steps+t.Steps
	return t
}

// first decodes the utterance with what came before it, and settles its language.
func (w *wholePass) first() model.Transcript {
	u, auto := &w.pass.heard, w.choice.code == ""
	alone := w.request(w.pass, u.Start, w.consumed)
	alone.Open = w.open
	r, speech := alone, duration(u.speechEnd-u.speechStart)
	inSentence := u.continues && !w.history.finished
	if inSentence {
		r.Language = cmp.Or(w.history.language, r.Language)
	}
	switch {
	case inSentence && speech < longHistory*2:
		r = w.withHistory(r, longHistory)
	case inSentence || speech <= standsAlone:
		r = w.withHistory(r, shortHistory)
	}
	// Doubtful text before it does more harm than none.
	text := w.history.text[:max(0, len(w.history.text)-len(r.Said))]
	if w.pace.economy < speechOnly && w.history.language == r.Language && confidence(text) >= strongCertainty {
		r.Before = text
	}
	// Listening costs a step. Long speech is no noise, so it needs that only for its language.
	alone.Listen, r.Listen = true, auto || (len(r.Said) == 0 && speech < strongSpeech)
	t := w.attempt(r)
	w.alone = len(r.Said) == 0
	if len(r.Before) > 0 && w.progress.consumed >= u.speechEnd-samples(lastSyllable) {
		keepEnding(t.Words, w.progress.words)
	}
	// What came before can make the model stop at once, or repeat it, and can hide a new language.
	otherLanguage := auto && (t.Heard != t.Language || t.Certainty < 0.5)
	misled := len(t.Words) == 0 || (t.NoSpeech > 0.5 && confidence(t.Words) < 0.6) || guessedStock(t.Words)
	if (len(r.Said) > 0 && otherLanguage) || (misled && len(r.Said)+len(r.Before) > 0) {
		t, w.alone = w.attempt(alone), true
	}
	w.outcome.belief, w.certainty = w.Stream.belief, t.Certainty
	if !auto {
		return t
	}
	w.outcome.belief = w.Stream.belief.after(t, speech)
	alone.Draft = nil
	if soundsForeign(t, speech) {
		alone.Language = t.Heard
		if other := w.attempt(alone); t.Heard == w.outcome.belief.code || convincing(other.Words, t.Words) {
			return other
		}
	}
	code := w.outcome.belief.choose(t, speech, w.choice)
	if code != t.Language && (t.Heard != t.Language || (!inSentence && t.Certainty < strongCertainty)) {
		alone.Language = code
		t = w.attempt(alone)
	}
	return t
}

// keepEnding takes a partial's odds that the sentence is finished, if they are better. After a prompt
// Whisper expects the text to run on, and the final would wait for that.
func keepEnding(words, partial []model.Word) {
	if len(words) == 0 || len(partial) == 0 {
		return
	}
	last, heard := &words[len(words)-1], partial[len(partial)-1]
	if last.Sounds(heard) {
		last.Finished = max(last.Finished, heard.Finished)
	}
}

// part asks for a stretch of the utterance by itself.
func (w *wholePass) part(from, to int64) model.Request {
	r := w.request(w.pass, max(alignDown(from), w.pass.heard.Start), min(to, w.consumed))
	r.Draft, r.Language, r.Listen, r.Open = nil, w.language, true, w.open && to >= w.consumed
	return r
}

// hearOut decodes a doubtful last word again, with what the detector took for silence after it.
// In noise, the detector stops before a voice has faded.
func (w *wholePass) hearOut(words []model.Word) []model.Word {
	u, last := &w.pass.heard, len(words)-1
	end := u.speechEnd + samples(fading)
	if w.open || u.End() < end || !u.endsInDoubt(words) {
		return words
	}
	r := w.part(u.Start, w.consumed)
	r.Listen, r.Said = false, words[:last]
	clip := &r.Clips[len(r.Clips)-1]
	clip.PCM = u.PCM[clip.Start-u.Start : end-u.Start]
	again := w.attempt(r).Words
	if len(again) == 0 || confidence(again) < likelyWord {
		return words
	}
	w.consumed = max(w.consumed, end)
	return slices.Concat(words[:last], again)
}

// endsInDoubt reports whether the last word is unlikely, and lasts to the end of the speech.
func (u *utterance) endsInDoubt(words []model.Word) bool {
	if len(words) < 2 {
		return false
	}
	last := words[len(words)-1]
	return last.Probability < doubtfulWord && duration(u.speechEnd-last.End) < shortWord
}

// untranslated listens again to each doubtful stretch between pauses. Whisper writes a window in one
// language, and translates what is said in another.
func (w *wholePass) untranslated(words []model.Word) []model.Word {
	u, doubtful := &w.pass.heard, float32(0.6)
	if w.unhurried() {
		doubtful = 0.85
	}
	stretches := u.stretches(w.consumed)
	if w.choice.code != "" || (len(stretches) < 2 && w.alone) {
		return words
	}
	for _, s := range stretches {
		from, to := s.from-samples(sentencePause/2), s.to+samples(sentencePause/2)
		first, last, speech := before(words, from), before(words, to), duration(s.to-s.from)
		if first >= last || speech < leastForeign || confidence(words[first:last]) > doubtful {
			continue
		}
		if u.mostlyIn(w.progress.native, s) {
			continue
		}
		r := w.part(from, to)
		r.Language, r.Unless = "", w.language
		t := w.attempt(r)
		if t.Heard == w.language && t.Certainty >= strongCertainty {
			w.progress.native = append(w.progress.native, s)
		}
		t.Language = w.language
		if soundsForeign(t, speech) && convincing(t.Words, words[first:last]) {
			words, w.mixed = splice(words, first, last, t.Words), true
		}
	}
	return words
}

// splice puts words from another attempt in the place of some, with a space at either seam.
func splice(words []model.Word, from, to int, others []model.Word) []model.Word {
	if len(others) == 0 {
		return words
	}
	words = slices.Concat(words[:from], others, words[to:])
	for _, seam := range []int{from, from + len(others)} {
		if seam < len(words) && !strings.HasPrefix(words[seam].Text, " ") {
			words[seam].Text = " " + words[seam].Text
		}
	}
	return words
}

// confidence is the mean probability of words.
func confidence(words []model.Word) float32 {
	var sum float32
	for _, w := range words {
		sum += w.Probability
	}
	return sum / float32(max(1, len(words)))
}

// convincing reports whether words in the language heard should replace those written in another.
func convincing(heard, written []model.Word) bool {
	return len(heard) > 0 && confidence(heard) >= min(confidence(written), 0.6)
}

// invented reports text made up for a noise that passed the voice detector.
func invented(t model.Transcript) bool {
	return t.NoSpeech > 0.6 && (confidence(t.Words) < 0.4 || guessedStock(t.Words))
}

// guessedStock reports a stock phrase that begins doubtfully. The rest of one is certain whatever was heard.
func guessedStock(words []model.Word) bool { return isStock(words) && words[0].Probability < sureWord }
