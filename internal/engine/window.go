package engine

import (
	"math"
	"slices"
	"time"

	"captions/internal/engine/model"
)

// history is the end of the last utterance. Put in front of the next, with its
// words given, it keeps short utterances from looping and carries a sentence
// across a cut.
type history struct {
	clips    []model.Clip
	words    []model.Word
	language string
	ahead    []model.Word // heard beyond a cut for length: a draft of what follows
}

const (
	historyLength  = 1200 * time.Millisecond
	longestHistory = 5 * time.Second // it reaches back to a gap between words
	// Longer speech gains nothing from history, and may copy its mistakes.
	standsAlone = 1200 * time.Millisecond
	// After a gap shorter than this, a sentence may well be going on.
	sameThought = 600 * time.Millisecond
	// A word this far from the end of a pass is not decoded again before the final.
	settleAfter = 900 * time.Millisecond
	// A partial hears this much of the settled speech.
	runUp = 600 * time.Millisecond
	// A final cut for length hears this much beyond the cut.
	lookAhead = 1500 * time.Millisecond
	// Longer pauses are shortened, as Whisper stops at them.
	longestPause  = 640 * time.Millisecond
	shortestPause = 128 * time.Millisecond
)

// clips returns the audio between two positions, less the middle of each pause
// longer than pause.
func (r recording) clips(start, end int64, pause time.Duration) []model.Clip {
	var clips []model.Clip
	take := func(to int64) {
		if to > start {
			clips = append(clips, model.Clip{Start: start, PCM: r.PCM[start-r.Start : to-r.Start]})
		}
	}
	margin := samples(pause / 2)
	quietFrom := start
	for i, f := range r.frames {
		at := r.firstFrame + int64(i)*frameSize
		if at >= end {
			break
		}
		if !f.speech {
			continue
		}
		if from, to := alignDown(quietFrom+margin), alignDown(at-margin); to > from {
			take(from)
			start = to
		}
		quietFrom = max(quietFrom, at+frameSize)
	}
	take(min(end, quietFrom+margin))
	return clips
}

// lastWords finds where the words from a position on begin: the number of the
// first, and the quietest moment between it and the word before.
func (r recording) lastWords(words []model.Word, position int64) (first int, start int64) {
	for first = len(words) - 1; first > 0; first-- {
		from, to := words[first-1].Last, words[first].First
		if to <= position && from >= r.Start && from < to {
			return first, r.quietest(from, to)
		}
	}
	return 0, r.Start
}

func (r recording) quietest(from, to int64) int64 {
	best, least := alignDown(from), float32(math.MaxFloat32)
	for at := best; at < to && at+model.Step <= r.End(); at += model.Step {
		var energy float32
		for _, v := range r.PCM[at-r.Start:][:model.Step] {
			energy += v * v
		}
		if energy < least {
			best, least = at, energy
		}
	}
	return best
}

// then returns the history after an utterance's words, which end at end.
func (h history) then(r recording, end int64, words []model.Word, language string) history {
	first, start := r.lastWords(words, end-samples(historyLength))
	if start >= end || duration(end-start) > longestHistory {
		return history{}
	}
	next := history{words: words[first:], language: language}
	for _, clip := range r.clips(start, end, longestPause) {
		next.clips = append(next.clips, model.Clip{Start: clip.Start, PCM: slices.Clone(clip.PCM)})
	}
	return next
}

func length(clips []model.Clip) time.Duration {
	var total int64
	for _, clip := range clips {
		total += int64(len(clip.PCM))
	}
	return duration(total)
}

// before counts the words that come before a position. It goes by the last
// that does, since a word's place can be misjudged.
func before(words []model.Word, position int64) int {
	n := len(words)
	for n > 0 && words[n-1].First >= position {
		n--
	}
	return n
}

// Near the end of a partial Whisper guesses, most readily at a word it has
// just written.
const (
	guessing                 = 500 * time.Millisecond
	likelyWord, likelyRepeat = 0.35, 0.7
	likelyAgain              = 0.15 // for a word that the pass before had too
)

// likely leaves out the guesses from the words of a partial that ends at end.
// It is given the history's words, and those of the pass before.
func likely(earlier, previous, words []model.Word, end int64) []model.Word {
	for i, w := range words {
		if w.Last <= end-samples(guessing) {
			continue
		}
		needed := float32(likelyWord)
		if i < len(previous) && w.Sounds(previous[i]) {
			needed = likelyAgain
		}
		if slices.ContainsFunc(earlier, w.Sounds) || slices.ContainsFunc(words[:i], w.Sounds) {
			needed *= likelyRepeat / likelyWord
		}
		if w.Probability < needed {
			return words[:i]
		}
	}
	return words
}
