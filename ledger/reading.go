package ledger

import (
	"cmp"
	"slices"
)

// Reading returns the run's erasure, stalls and uncaptioned speech so far.
func (a *Analysis) Reading() Reading {
	r := a.readingFigures()
	r.Stalls, r.Uncaptioned = a.stalls.stalls(), a.coverage.uncaptionedAfter(0)
	return r
}

// readingFigures is Reading without its lists, and cheap enough for every event.
func (a *Analysis) readingFigures() Reading {
	words := a.table.words
	for _, u := range a.latest(1) {
		words.add(&u)
	}
	r := Reading{
		Words: words.all, TimedWords: words.timed, WordTimes: words.times,
		UncaptionedSpeech: a.coverage.uncaptionedSpeech().Millis(), UncaptionedBy: a.coverage.timing(),
	}
	if !a.header.RealTime {
		return r
	}
	r.ErasedWords = a.screen.erasedWords
	if r.Words > 0 {
		r.Erasure = new(float64(r.ErasedWords) / float64(r.Words))
	}
	if longest := a.stalls.longest.Speech; longest > 0 {
		r.LongestStall = &longest
	}
	return r
}

// wordCounts counts the words of utterances.
type wordCounts struct {
	all, timed int
	times      Timing
}

func (c *wordCounts) add(u *Utterance) {
	c.all += len(u.Words)
	if u.WordTimes != "" {
		c.times = u.WordTimes
	}
	for i := range u.Words {
		if u.Valid && u.Words[i].Shown != nil {
			c.timed++
		}
	}
}

// placeWords times the words of u's final, and accounts for the speech that they cover.
func (a *Analysis) placeWords(out *Utterance, u *turn, s speech, reopened bool) {
	final, keys, limit := u.final.Text, keysOf(u.tokens), u.final.audioLimit(&a.timeline)
	own, referred := serverPlaces(final, keys), a.reference.place(final, keys, limit, reopened)
	places := own
	switch {
	case referred != nil:
		places, out.WordTimes = slices.Clone(referred), TimedByReference
		for i := range own { // for words that the reference lacks
			places[i] = cmp.Or(places[i], own[i])
		}
	case own != nil:
		out.WordTimes = TimedByServer
	}
	out.Erased = u.erased
	a.timeline.timeWords(out, u, places, a.header.RealTime)

	// A server's own times hold however much it mishears.
	covered, timing := coveredBy(keys, own), TimedByServer
	if covered == nil {
		covered, timing = coveredBy(keys, referred), TimedByReference
	}
	if covered == nil {
		covered, timing = []span{{s.from, s.to}}, TimedByBounds
	}
	// A time far beyond the audio must not excuse the speech to come.
	limit = min(limit, a.timeline.heard())
	for i, s := range covered {
		covered[i] = span{min(s.start, limit), min(s.end, limit)}
	}
	a.coverage.addFinal(covered, timing, reopened)
	// After a cut in mid-speech, the next final may yet cover the rest.
	if final.Reason == EndedBySilence && final.End != nil {
		a.coverage.miss(min(*final.End, limit))
	}
}
