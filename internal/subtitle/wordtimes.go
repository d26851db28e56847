package subtitle

import (
	"math"
	"slices"
	"time"
	"unicode"

	"captions/ledger"
)

const (
	// columnTime is a slow speaker's pace, for text in which no speech was detected.
	columnTime = 100 * time.Millisecond
	// punctuationReach is how far from its estimated place a pause is still taken to follow punctuation.
	punctuationReach = time.Second
	// longestTail is how much detected speech after a word's given end may still be that word.
	longestTail = time.Second
	// endDoubt is how much later than its given end a word may really end, in sound too faint for the detector.
	endDoubt = 250 * time.Millisecond
)

type span struct{ start, end time.Duration }

func (s span) length() time.Duration { return s.end - s.start }

// A spokenWord is a word with its place in the audio, as given or as estimated.
type spokenWord struct {
	word
	span
	// doubt is how long the word should stay past its end, if there is room.
	doubt     time.Duration
	utterance *ledger.Utterance
	endsFinal bool
	// speaker is the last voice that had a label. mark stands before the first word of a turn.
	speaker, mark string
}

func joinSpoken(said []spokenWord) string {
	all := make([]word, len(said))
	for i, w := range said {
		all[i] = w.word
	}
	return join(all)
}

// appendSpeech adds the spans in which u was said. Those that touch become one.
func appendSpeech(speech []ledger.Span, u *ledger.Utterance) []ledger.Span {
	said := spokenWords(u, math.MaxInt)
	for i, w := range said {
		s := ledger.Span{Start: ledger.ToMicros(w.start).Millis(), End: ledger.ToMicros(w.end).Millis()}
		if i+1 == len(said) {
			s.End += ledger.ToMicros(w.doubt).Millis()
		}
		if n := len(speech); n > 0 && (s.Start-speech[n-1].End).Duration() < breath {
			speech[n-1].End = max(speech[n-1].End, s.End)
		} else {
			speech = append(speech, s)
		}
	}
	return speech
}

// spokenWords places every word of an utterance, in order.
func spokenWords(u *ledger.Utterance, columns int) []spokenWord {
	var all []spokenWord
	for _, w := range fitted(u.Text, columns) {
		all = append(all, spokenWord{word: w, utterance: u})
	}
	if len(all) == 0 {
		return nil
	}
	all[len(all)-1].endsFinal = true
	var speech []span
	for _, s := range u.Speech {
		if s.End > s.Start {
			speech = append(speech, span{s.Start.Duration(), s.End.Duration()})
		}
	}
	placed := takeTimes(all, u.Words)
	for from := 0; from < len(all); from++ {
		to := from
		for to < len(all) && !placed[to] {
			to++
		}
		if to > from {
			estimate(all[from:to], roomFor(all, from, to, speech, u.Audio))
		}
		from = to
	}
	fitToPauses(all, speech)
	if slices.Contains(u.Marks, ledger.MarkFlushed) {
		all[len(all)-1].doubt = 0 // the audio ends here
	}
	return all
}

// takeTimes copies the ledger's times, and reports which words got one. The two
// divide text differently ("well-known", "3.5万"), so they are matched letter by letter.
func takeTimes(all []spokenWord, given []ledger.TimedWord) (placed []bool) {
	var letters []*span
	for _, w := range given {
		n := countLetters(w.Text)
		for i := range n {
			if w.Audio == nil {
				letters = append(letters, nil)
				continue
			}
			start, length := w.Audio.Start.Duration(), max(0, w.Audio.End-w.Audio.Start).Duration()
			at := func(i int) time.Duration { return start + length*time.Duration(i)/time.Duration(n) }
			letters = append(letters, &span{at(i), at(i + 1)})
		}
	}
	placed = make([]bool, len(all))
	var reached time.Duration
	for i := range all {
		n := countLetters(all[i].text)
		switch {
		case n > len(letters):
			return placed
		case n == 0 && i > 0 && placed[i-1]:
			all[i].span, placed[i] = span{reached, reached}, true
		case n > 0 && letters[0] != nil && letters[n-1] != nil:
			start := max(reached, letters[0].start)
			reached = max(start, letters[n-1].end)
			all[i].span, all[i].doubt, placed[i] = span{start, reached}, endDoubt, true
		}
		letters = letters[n:]
	}
	return placed
}

func countLetters(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			n++
		}
	}
	return n
}

// roomFor returns the speech in which all[from:to] was said: what its neighbours leave.
func roomFor(all []spokenWord, from, to int, speech []span, audio ledger.Span) []span {
	var room []span
	for _, s := range speech {
		if from > 0 {
			s.start = max(s.start, all[from-1].end)
		}
		if to < len(all) {
			s.end = min(s.end, all[to].start)
		}
		if s.end > s.start {
			room = append(room, s)
		}
	}
	needed := time.Duration(advance(all[from:to])) * columnTime
	switch {
	case room != nil:
		return room
	case from > 0 && to < len(all):
		return []span{{all[from-1].end, min(all[from-1].end+needed, all[to].start)}}
	case from > 0:
		return []span{{all[from-1].end, all[from-1].end + needed}}
	case to < len(all):
		return []span{{max(0, all[to].start-needed), all[to].start}}
	}
	start, end := audio.Start.Duration(), audio.End.Duration()
	return []span{{max(start, end-time.Second-needed), max(start, end)}}
}

// estimate spreads words over spans of speech by their width. Speakers pause at
// punctuation, so each pause, the longest first, is drawn to it. A sound too short for a word gets none.
func estimate(all []spokenWord, speech []span) {
	if len(all) == 0 {
		return
	}
	total, columns := spoken(speech), max(1, advance(all))
	share := func(used int) time.Duration { return time.Duration(int64(total) * int64(used) / int64(columns)) }
	if len(speech) == 1 {
		used := 0
		for i := range all {
			all[i].start = speech[0].start + share(used)
			used += all[i].advance()
			all[i].end = speech[0].start + share(used)
		}
		return
	}
	longest := 1
	for i := range speech[1:] {
		if speech[i+1].start-speech[i].end > speech[longest].start-speech[longest-1].end {
			longest = i + 1
		}
	}
	target := spoken(speech[:longest])
	reach := min(punctuationReach, target/2, (total-target)/2)
	best, least, used := 0, target, 0
	for i, w := range all {
		used += w.advance()
		miss := (share(used) - target).Abs()
		if i+1 < len(all) {
			miss -= time.Duration(closure(w.text) * float64(reach))
		}
		if miss < least {
			best, least = i+1, miss
		}
	}
	estimate(all[:best], speech[:longest])
	estimate(all[best:], speech[longest:])
}

// fitToPauses gives the words on either side of a pause the edges of their
// sound. Servers often start the one in the silence, and end the other early.
func fitToPauses(all []spokenWord, speech []span) {
	for i := range all {
		w := &all[i]
		for len(speech) > 0 && speech[0].end <= w.start {
			speech = speech[1:]
		}
		if len(speech) == 0 || speech[0].start >= w.end {
			continue
		}
		w.start = max(w.start, speech[0].start)
		last := 0
		for last+1 < len(speech) && speech[last+1].start < w.end {
			last++
		}
		if end := speech[last].end; end > w.end && (i+1 == len(all) || all[i+1].start >= end) {
			tail := min(end-w.end, longestTail)
			w.end, w.doubt = w.end+tail, max(0, w.doubt-tail)
		}
	}
}

func spoken(spans []span) (sum time.Duration) {
	for _, s := range spans {
		sum += s.length()
	}
	return sum
}

func advance(all []spokenWord) (sum int) {
	for _, w := range all {
		sum += w.advance()
	}
	return sum
}
