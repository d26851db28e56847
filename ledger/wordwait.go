package ledger

import "slices"

// A word's wait is split like an utterance's (see segments.go). Its anchor holds
// the end of the word, and capture counts from that very sample. The deciding
// chunk is that of the text which ends the wait. Recognition is then:
//
//	part           from                               to
//	next_pass      anchor t_capture_end               the first pass to hear the word's end has its audio
//	unsure_passes  there                              deciding t_capture_end
//	server_queue   deciding t_first_resp              as long as the server says that it queued
//	decoding       there                              the text
//
// For a word guessed before its end, the deciding chunk comes before the anchor,
// so next_pass is negative and the parts still sum.

// timeWords gives out the words of u's final, which were said at the given places.
func (t *timeline) timeWords(out *Utterance, u *turn, places []*span, timed bool) {
	out.Words = make([]TimedWord, len(u.tokens))
	for i, token := range u.tokens {
		word, history := &out.Words[i], u.words[i]
		*word = TimedWord{Text: token.text, Joined: token.joined, Replaced: history.replaced}
		if places == nil || places[i] == nil {
			continue
		}
		said := *places[i]
		word.Audio = &Span{said.start.Millis(), said.end.Millis()}
		if !timed {
			continue
		}
		first, last := t.firstShowing(history.showings, said), history.showings[len(history.showings)-1]
		// Waits that one text ends are one value.
		word.Final = t.wordWait(out, said.end, u.drawn)
		word.Stable = word.Final
		if last != u.drawn {
			word.Stable = t.wordWait(out, said.end, last)
		}
		word.Shown = word.Stable
		if first != last {
			word.Shown = t.wordWait(out, said.end, first)
		}
	}
}

// firstShowing passes over a guess that was taken back and had heard nothing
// of the word: that was another word, misheard.
func (t *timeline) firstShowing(showings []*showing, said span) *showing {
	last := len(showings) - 1
	for _, s := range showings[:last] {
		if s.audioLimit(t) > said.start {
			return s
		}
	}
	return showings[last]
}

// wordWait returns nil where a stamp is missing, or only the end of input brought the text.
func (t *timeline) wordWait(out *Utterance, end Micros, by *showing) *WordWait {
	anchor := t.ending(end)
	if anchor == nil || by.Reason == EndedByFlush || by.Error != "" {
		return nil
	}
	w, err := t.splitAt(anchor, t.decidingFor(anchor, by), by.arrival, by.connection.Basis)
	if err != nil {
		return nil
	}
	if w.resent {
		out.mark(MarkResent)
	}
	if w.basis == BasisReply {
		out.Basis = BasisReply
	}
	ended := anchor.produced(end)
	var held Micros
	if by.connection.Batch { // the client keeps audio back until the speech ends
		held = t.captureBetween(anchor, out.Audio.End.micros(), w.hold)
	}
	hold := w.hold - held
	wait := &WordWait{
		Total:   (by.at - ended).Millis(),
		Capture: (anchor.captureEnd - ended + held).Millis(),
		Queue:   w.queue.Millis(), Transport: (w.queue + w.response).Millis(),
		Recognition: (hold + w.rest).Millis(),
	}
	if by.decidedAt() == nil {
		return wait
	}
	wait.Hold = new(hold.Millis())
	if by.Passes != nil {
		next := hold
		if pass, ok := firstFrom(t.passes, end); ok {
			next = t.captureBetween(anchor, pass, hold)
		}
		wait.NextPass, wait.UnsurePasses = new(next.Millis()), new((hold - next).Millis())
	}
	switch {
	case by.Queue != nil && by.Compute != nil:
		queue := max(0, min(*by.Queue, w.rest))
		wait.ServerQueue, wait.Decoding = new(queue.Millis()), new((w.rest - queue).Millis())
	case by.Compute != nil:
		wait.Decoding = new(max(0, min(*by.Compute-valueOr(by.Hidden, 0), w.rest)).Millis())
	}
	return wait
}

// decidingFor returns the deciding chunk. Where the server gives no position it
// is the anchor, unless the text came before the server had that: then it is
// the last chunk that it had.
func (t *timeline) decidingFor(anchor *chunk, by *showing) *chunk {
	if position := by.decidedAt(); position != nil {
		return t.ending(*position)
	}
	for c := anchor; c != nil; c = t.numbered(c.seq - 1) {
		sent, ok := c.answeredSend(by.at)
		if !ok {
			continue
		}
		if responded, _, ok := t.firstResponse(c, sent, by.connection.Basis); !ok || responded <= by.at {
			return c
		}
	}
	return nil
}

// captureBetween returns how long after the anchor the audio up to pos was complete, up to a limit.
func (t *timeline) captureBetween(anchor *chunk, pos, limit Micros) Micros {
	c := t.ending(pos)
	if c == nil {
		return limit
	}
	return min(max(0, c.captureEnd-anchor.captureEnd), limit)
}

// addPasses keeps the positions in order; resent audio brings earlier ones.
func (t *timeline) addPasses(passes *Positions) {
	for _, pos := range valueOr(passes, nil) {
		if i, found := slices.BinarySearch(t.passes, pos); !found {
			t.passes = slices.Insert(t.passes, i, pos)
		}
	}
}
