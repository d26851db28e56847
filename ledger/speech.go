package ledger

import "slices"

const (
	// edgeTolerance is how far a span may stick out of the audio that a server
	// names before its edge is taken to belong to other sound.
	edgeTolerance = 600_000
	// assumedSilence stands in for an endpoint silence that is not declared.
	assumedSilence = 500_000
	// onsetGrace is how much new speech a server may not have noticed when
	// its endpoint fired.
	onsetGrace = 300_000
	// longestNoise is the longest cough or knock that passes for speech.
	longestNoise = 700_000
)

// speech is what the client's detector heard within one utterance's audio.
type speech struct {
	spans []span
	// start and end are nil where the utterance has no edge of speech.
	start, end *Micros
	// from and to bound the utterance in the audio, edge or not.
	from, to Micros
}

// A speechMatcher hands the detector's spans out to utterances, in order.
type speechMatcher struct {
	// claimed is where the last utterance's audio ended.
	claimed Micros
	// shown is the position up to which speech has already had text. It is
	// past claimed after a cut, which the server makes in hindsight.
	shown Micros
}

// match claims the speech that u's final covers.
func (m *speechMatcher) match(t *timeline, u *turn) speech {
	final := u.final.Text
	limit := u.final.audioLimit(t)
	s := speech{from: max(m.claimed, valueOr(final.Start, 0)), to: min(limit, valueOr(final.End, limit))}
	s.from = min(s.from, s.to)
	for _, candidate := range t.spans {
		if candidate.end > s.from && candidate.start < s.to {
			s.spans = append(s.spans, candidate)
		}
	}
	silence := valueOr(u.connection.Silence, assumedSilence)
	if final.End == nil {
		s.spans = withoutNextUtterance(s.spans, final, limit, silence)
	}
	if final.Start == nil && u.first.Text != nil {
		s.spans = withoutEarlierSounds(s.spans, u.first.audioLimit(t), silence)
	}
	// After a cut there was no wait for an endpoint, and the speech that follows has had its first text.
	cut := final.Reason == EndedByLength || final.Reason == EndedBySpeaker
	if len(s.spans) > 0 {
		first, last := s.spans[0], s.spans[len(s.spans)-1]
		if first.start >= m.shown && first.start >= s.from-edgeTolerance {
			s.start = &first.start
		}
		if !cut && last.end <= min(limit, s.to+edgeTolerance) {
			s.end = &last.end
		}
		s.from = valueOr(s.start, max(s.from, first.start))
		s.to = valueOr(s.end, min(s.to, last.end))
	}
	m.claimed = max(m.claimed, s.to)
	m.shown = m.claimed
	if cut {
		m.shown = max(m.shown, limit)
	}
	return s
}

// skip gives up the audio of a blank final, where the server names it.
func (m *speechMatcher) skip(final *Text) {
	m.claimed = max(m.claimed, valueOr(final.End, valueOr(final.Endpoint, 0)))
	m.shown = max(m.shown, m.claimed)
}

// withoutNextUtterance drops speech that began after the pause which ended the
// utterance. With no such pause it drops nothing.
func withoutNextUtterance(spans []span, final *Text, limit, silence Micros) []span {
	if final.Reason == EndedByFlush || final.Reason == EndedByLength {
		return spans
	}
	positioned := final.Endpoint != nil || final.Consumed != nil
	// The two detectors disagree a little about where a pause starts and ends.
	enough := max(silence, 250_000) * 3 / 4
	next := limit
	for i, s := range slices.Backward(spans) {
		if s.end <= next-enough {
			return spans[:i+1]
		}
		if positioned && s.start < limit-onsetGrace {
			break
		}
		next = s.start
	}
	return spans
}

// withoutEarlierSounds drops brief sounds that the server evidently ignored: they
// gave no text, though a pause long enough to end an utterance followed them.
// Longer ones stay, since a slow server may put several sentences into one final.
func withoutEarlierSounds(spans []span, firstTextLimit, silence Micros) []span {
	first := 0
	for i := 1; i < len(spans) && spans[i].start < firstTextLimit && spans[i-1].end-spans[first].start <= longestNoise; i++ {
		if spans[i].start-spans[i-1].end > silence+edgeTolerance {
			first = i
		}
	}
	return spans[first:]
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}
