package engine

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"captions/internal/engine/model"
	"captions/internal/spacing"
)

// In running speech a phrase gets its final once enough has been heard after it.
const (
	heardAfter      = 500 * time.Millisecond
	heardAfterDoubt = 2 * time.Second         // for a doubtful word, which the next ones may put right
	shortestPhrase  = 900 * time.Millisecond  // at a mark or a pause
	longestPhrase   = 2200 * time.Millisecond // from here on, after any word
)

// phraseLength returns how many of the words, which were made from the audio up to heard, can be closed.
// If anywhere is set, they need not end at a mark or a pause.
func phraseLength(words []model.Word, heard int64, anywhere bool) int {
	undecided := func(w model.Word) bool {
		return w.Probability < sureWord && duration(heard-w.End) < heardAfterDoubt
	}
	var unmarked int
	for n := len(words) - 1; n > 0; n-- {
		w, next := words[n-1], words[n]
		span := duration(w.End - words[0].Start)
		if duration(heard-w.End) < heardAfter || duration(heard-next.First) < heardAfter/2 || next.First <= w.Last {
			continue
		}
		if span < 2*longestPhrase && slices.ContainsFunc(words[:n], undecided) {
			continue
		}
		last, _ := utf8.DecodeLastRuneInString(w.Text)
		if unicode.In(last, unicode.Ps, unicode.Pi) {
			continue
		}
		if span >= shortestPhrase && (endsClause(w) || duration(next.Start-w.End) >= sentencePause) {
			return n
		}
		long := span >= longestPhrase || (anywhere && span >= shortestPhrase)
		if spacing.Unspaced(last) { // a cut between characters may halve a word
			long = span >= 2*longestPhrase
		}
		if unmarked == 0 && long {
			unmarked = n
		}
	}
	return unmarked
}

func endsClause(w model.Word) bool {
	return strings.TrimRight(w.Text, model.ClosingMarks) != w.Text
}

func endsSentence(w model.Word) bool {
	return strings.TrimRight(w.Text, ".?!。？！") != w.Text && !strings.HasSuffix(w.Text, "..")
}

// closesPhrases is false under a fixed silence wait, by which the user has said what an utterance is,
// unless there is a watcher, which joins the phrases of one utterance.
func (s *Stream) closesPhrases() bool { return s.cfg.EndpointAuto || s.watcher != nil }

func (s *Stream) phraseIsDue() bool {
	at := &s.progress
	return s.closesPhrases() && s.audio.position >= at.phraseDue && phraseLength(at.words, at.consumed, false) > 0
}

// closePhrase emits the settled start of a whole pass as a final. The utterance and the pass go on with the rest.
func (s *Stream) closePhrase(p *pass) {
	u, at := p.of, &s.progress
	at.phraseDue = s.audio.position + samples(max(p.spent, heardAfter))
	n := phraseLength(p.words, p.end, p.kind == phrasePass)
	languageKnown := s.choice.code != "" || s.belief.firm() || p.certainty >= strongCertainty ||
		duration(p.end-u.speechStart) >= 2*strongSpeech
	if n == 0 || p.failure != nil || u != s.audio.open || !languageKnown {
		return
	}
	last, next := p.words[n-1], p.words[n]
	cut := u.quietest(max(u.Start, last.End-2*model.Step), max(last.End, next.Start)+1)
	if cut <= u.Start || cut >= u.speechEnd {
		return
	}

	phrase := *p
	phrase.words, phrase.ahead, phrase.end = p.words[:n], p.words[n:], cut
	r := s.final(&phrase, ReasonLength)
	r.Endpoint, r.Hidden = r.Consumed, new(time.Duration)
	s.audio.drop(cut)
	p.words, p.heard.recording = p.words[n:], u.recording
	at.words = at.words[before(at.words, cut):]
	at.visible = at.visible[before(at.visible, cut):]
	at.shown, at.shownAt = "", p.end
	s.remember(&phrase, true)
	s.catchUp(0)
	s.number, s.covered = s.number+1, *r.End
	s.send(r, phrase.spoken())
}
